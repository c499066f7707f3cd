package secrets

import "strings"

// valuePrefixLength is how much of an unquoted value decides whether it is a
// secret. The bound keeps a run such as "token=$token=$…" linear.
const valuePrefixLength = 128

// value is what follows a name or flag.
type value struct {
	span
	quoted bool
}

// readValue reads the value at i: what is inside the quotes, or else the first valuePrefixLength bytes of a word.
// It is empty if there is none.
func readValue(text string, i int) value {
	switch c := byteAt(text, i); {
	case isQuote(c):
		return readQuoted(text, i+1, text[i:i+1])
	case c == '\\' && isQuote(byteAt(text, i+1)): // JSON inside a string
		return readQuoted(text, i+2, text[i:i+2])
	}
	return value{span: span{i, bareValueEnd(text, i, min(len(text), i+valuePrefixLength))}}
}

func readQuoted(text string, start int, quote string) value {
	// In `grep "password=" file` the quote closes a string and opens none.
	if c := byteAt(text, start); !isVisible(c) || isAnyOf(c, ",;)") {
		return value{span: span{start, start}}
	}
	end := start
	for end < len(text) && !isLineEnd(text[end]) && !strings.HasPrefix(text[end:], quote) {
		if text[end] == '\\' && !isLineEnd(byteAt(text, end+1)) {
			end++
		}
		end++
	}
	return value{span{start, end}, true}
}

// whole is the span to mask: all of v, however long it is.
func (v value) whole(text string) span {
	if v.quoted {
		return v.span
	}
	return span{v.start, bareValueEnd(text, v.start, len(text))}
}

// bareValueEnd stops at a space, a quote, the next field or the next command,
// and leaves out closing punctuation.
func bareValueEnd(text string, start, limit int) int {
	end := start
	for end < limit && isVisible(text[end]) && !isQuote(text[end]) && !endsField(text, end) {
		end++
	}
	return start + len(strings.TrimRight(text[start:end], `,;)}\`))
}

func endsField(text string, i int) bool {
	switch text[i] {
	case '\\':
		return byteAt(text, i+1) == 'n'
	case '&', ';', ',':
		nameEnd := skip(text, i+1, isDottedByte)
		return byteAt(text, i+1) == '&' || nameEnd > i+1 && byteAt(text, nameEnd) == '='
	}
	return false
}

// isReference reports whether s only points at a secret or stands in for one:
// $VAR, ${VAR}, $(cmd), {{ template }}, <your-key>, %s, ****.
func isReference(s string) bool {
	if s == "" || strings.HasPrefix(s, Redacted) || strings.Trim(s, "*.…") == "" {
		return true
	}
	switch s[0] {
	case '$':
		name := s[1:skip(s, 1, isTokenByte)]
		isMixed := anyByte(name, isLower) && anyByte(name, isDigit) // $ecret123, or a $2b$ hash
		return !isMixed
	case '{', '<':
		return len(s) < 3 || s[1] == '{' || !looksGenerated(s, 8) || isAnyOf(s[len(s)-1], "}>")
	case '%':
		return len(s) == 2 || strings.HasSuffix(s, "%")
	}
	return false
}

// isInert reports whether s, given for a name of this kind, is still no secret.
func isInert(s string, kind nameKind) bool {
	if isReference(s) || isPath(s) {
		return true
	}
	if allBytes(s, isDigit) {
		return len(s) < 4 || len(s) < 10 && kind != passwordName
	}
	return len(s) < 12 && isOneOf(strings.ToLower(s),
		"true false yes no on off none null nil undefined string str int bool boolean number any bytes "+
			"required optional read write include omit same-origin inherit | |- > >- [ [] -")
}

func isPath(s string) bool {
	if strings.HasPrefix(s, "./") || strings.HasPrefix(s, "../") || strings.HasPrefix(s, "~/") {
		return true
	}
	// Base64 can start with a slash too, but it has no dot and mixes all it has.
	isBase64Like := allBytes(s, isBase64) && anyByte(s, isUpper) && anyByte(s, isDigit)
	return strings.HasPrefix(s, "/") && !isBase64Like
}

// isCode recognises a call, an index or a field access: getToken(), env["X"], self.token.
func isCode(s string) bool {
	end := skip(s, 0, func(c byte) bool { return isAlnum(c) || c == '_' || c == '.' })
	if end == 0 || anyByte(s[:end], isDigit) {
		return false
	}
	return isAnyOf(byteAt(s, end), "([<") || end == len(s) && strings.Contains(strings.Trim(s, "."), ".")
}

// looksGenerated reports whether s is long enough, and mixed enough, to be no word.
func looksGenerated(s string, minLength int) bool {
	return len(s) >= minLength && anyByte(s, isLetter) && anyByte(s, isDigit) && !isLocation(s)
}

// isLocation recognises a file name with a short extension, with or without :line.
func isLocation(s string) bool {
	s = strings.TrimRight(s, "0123456789:")
	dot := skipBack(s, len(s), isLower) - 1
	return dot > 0 && s[dot] == '.' && len(s)-dot <= len(".json") && len(s)-dot > 1
}
