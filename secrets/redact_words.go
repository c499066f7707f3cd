package secrets

import (
	"encoding/base64"
	"strings"
)

// findInWords finds the secrets that an earlier word announces: a flag, the
// scheme of a header, or a word of prose.
func findInWords(text string) []span {
	var found []span
	program := ""  // the last one in this command whose short flags are known
	previous := "" // the word before this one
	for i := 0; i < len(text); {
		if !isVisible(text[i]) {
			if text[i] == '\n' && previous != `\` {
				program, previous = "", ""
			}
			i++
			continue
		}
		at := span{i, skip(text, i, isVisible)}
		word := at.of(text)
		var secret span
		var ok bool
		if word[0] == '-' {
			secret, ok = flagSecret(text, at, program)
			if program == "sshpass" { // later flags are those of ssh
				program = ""
			}
		} else {
			secret, ok = announcedSecret(text, at, previous)
			program = nextProgram(program, previous, word)
		}
		i, previous = at.end, word
		if ok {
			found = append(found, secret)
			i = max(i, secret.end)
		}
	}
	return found
}

// nextProgram follows which program the coming flags belong to.
func nextProgram(program, previous, word string) string {
	if word == "|" || word == "&&" || word == "||" || strings.HasSuffix(word, ";") {
		return ""
	}
	switch name := word[skipBack(word, len(word), isTokenByte):]; name {
	case "curl", "sshpass", "redis-cli":
		return name
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump":
		return "mysql"
	case "mongo", "mongosh", "mongodump", "mongorestore":
		return "login"
	case "login":
		if isOneOf(previous, "docker podman registry az oc cf") {
			return "login"
		}
	}
	return program
}

// flagSecret finds the secret value of the flag at flag. The form
// --password=value is an assignment and is found as one.
func flagSecret(text string, flag span, program string) (span, bool) {
	word := flag.of(text)
	next := skip(text, flag.end, isBlank)
	if len(word) < 2 {
		return span{}, false
	}
	short, attached := word[:2], flag.start+2
	if len(word) == 2 {
		attached = next
	}
	switch {
	case program == "curl":
		if secret, ok := curlPassword(text, flag, next); ok {
			return secret, true
		}
	case program == "mysql" && short == "-p": // "-p name" asks for the password and names a database
		return argument(text, flag.start+2)
	case short == "-p" && (program == "sshpass" || program == "login"), short == "-a" && program == "redis-cli":
		return argument(text, attached)
	}
	if len(word) > maxNameLength || !allBytes(word, isTokenByte) {
		return span{}, false
	}
	kind := classifyName(word)
	v := readValue(text, next)
	s := v.of(text)
	isProse := isOneOf(s, "flag option argument is was and or to in for with when must value")
	if kind != passwordName && kind != tokenName || isInert(s, kind) || isProse || s[0] == '-' {
		return span{}, false
	}
	return argument(text, next)
}

// argument is the shell word at i, unless it is a reference or an operator.
func argument(text string, i int) (span, bool) {
	v := readValue(text, i)
	if s := v.of(text); isReference(s) || !v.quoted && isAnyOf(s[0], "|&>") {
		return span{}, false
	}
	return v.whole(text), true
}

// curlPassword finds the password in "-u user:password" and its other spellings.
func curlPassword(text string, flag span, next int) (span, bool) {
	word := flag.of(text)
	switch {
	case word == "--user", word == "--proxy-user", strings.HasSuffix(word, "u") && allBytes(word[1:], isLetter):
	case strings.HasPrefix(word, "--user="):
		next = flag.start + len("--user=")
	case strings.HasPrefix(word, "-u"):
		next = flag.start + len("-u")
	default:
		return span{}, false
	}
	login := readValue(text, next).whole(text)
	user, password, _ := strings.Cut(login.of(text), ":")
	return span{login.start + len(user) + 1, login.end}, !isReference(password)
}

// announcedSecret finds the secret after "Bearer", "Basic", or a noun such as "password".
func announcedSecret(text string, word span, previous string) (span, bool) {
	start := skipBack(text, word.end, isTokenByte)
	length := word.end - start
	// The last letter rules most words out cheaply.
	if length < len("by") || length > maxNameLength || !isAnyOf(text[word.end-1]|0x20, "cdenrty") {
		return span{}, false
	}
	noun, next := text[start:word.end], skip(text, word.end, isBlank)
	switch noun {
	case "Bearer", "bearer":
		v := readValue(text, next)
		if s := v.of(text); !isReference(s) && (looksGenerated(s, 8) || len(s) >= 24) {
			return v.whole(text), true
		}
	case "Basic":
		v := readValue(text, next)
		login, err := base64.StdEncoding.DecodeString(v.of(text))
		isText := allBytes(string(login), func(c byte) bool { return ' ' <= c && c <= '~' })
		if err == nil && isText && strings.Contains(string(login), ":") {
			return v.whole(text), true
		}
	case "BY", "by": // SQL
		if strings.EqualFold(previous, "identified") && isQuote(byteAt(text, next)) {
			return argument(text, next)
		}
	default:
		return proseSecret(text, noun, previous, next)
	}
	return span{}, false
}
