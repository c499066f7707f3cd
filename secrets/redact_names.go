package secrets

import "strings"

// nameKind is what the name of a variable, key, header or flag says of its value.
type nameKind int

const (
	plainName         nameKind = iota
	passwordName               // chosen by a person, so it can look like any word
	tokenName                  // issued by a machine
	vagueName                  // "key", "auth": a secret only if the value looks like one
	authorizationName          // a scheme, then a credential
	cookieName
)

// classifyName goes by the last word, so DB_PASSWORD is a secret while
// PASSWORD_FILE, token_type and max_tokens are not.
func classifyName(name string) nameKind {
	rest, last := cutLastWord(name)
	for isQualifier(last) && rest != "" {
		rest, last = cutLastWord(rest)
	}
	_, previous := cutLastWord(rest)
	if isOneOf(previous, "no ask has is use show") {
		return plainName
	}
	switch last {
	case "authorization":
		return authorizationName
	case "cookie":
		return cookieName
	case "pass", "pwd", "pw":
		return classifyShortPassword(name, previous)
	case "key":
		if isOneOf(previous, "api secret private access auth signing encryption master license "+
			"account client app service subscription") {
			return tokenName
		}
		if isOneOf(previous, "public pub cache primary foreign sort partition idempotency") {
			return plainName
		}
		return vagueName
	case "auth", "sig", "signature", "pat", "sessionid", "jwt":
		return vagueName
	case "credential", "credentials", "apikey", "secretkey", "accesskey", "privatekey":
		return tokenName
	case "sshpass", "dbpass", "requirepass", "storepass", "keypass":
		return passwordName
	}
	switch {
	case strings.HasSuffix(last, "password"), strings.HasSuffix(last, "passwd"), strings.HasSuffix(last, "passphrase"):
		return passwordName
	case strings.HasSuffix(last, "token"), strings.HasSuffix(last, "secret"):
		return tokenName
	}
	return plainName
}

// classifyShortPassword keeps the shell's PWD and a test runner's PASS apart from DB_PASS.
func classifyShortPassword(name, previous string) nameKind {
	switch {
	case name == "PWD", previous == "old":
		return plainName
	case previous == "":
		return tokenName
	}
	return passwordName
}

// isQualifier reports whether word can follow the telling word, as in API_KEY_PROD.
func isQualifier(word string) bool {
	switch word {
	case "", "prod", "production", "dev", "staging", "live", "base", "value", "data":
		return true
	}
	return allBytes(word, isDigit)
}

// cutLastWord splits snake_case, kebab-case, dotted or camelCase, and returns
// the last word in lower case.
func cutLastWord(name string) (rest, word string) {
	end := skipBack(name, len(name), func(c byte) bool { return !isAlnum(c) })
	start := skipBack(name, end, isDigit)
	if start < end {
		return name[:start], name[start:end]
	}
	if isUpper(byteAt(name, start-1)) {
		start = skipBack(name, start, isUpper)
	} else if start = skipBack(name, start, isLower); isUpper(byteAt(name, start-1)) {
		start--
	}
	return name[:start], strings.ToLower(name[start:end])
}

// isOneOf reports whether word is in a list of words with a space between each.
func isOneOf(word, list string) bool {
	if word == "" {
		return false
	}
	for at := indexFrom(list, word, 0); at >= 0; at = indexFrom(list, word, at+1) {
		if !isVisible(byteAt(list, at-1)) && !isVisible(byteAt(list, at+len(word))) {
			return true
		}
	}
	return false
}
