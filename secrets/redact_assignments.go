package secrets

import "strings"

const maxNameLength = 80

// assignment is a name, "=" or ":", and a value: a variable, a key of JSON,
// YAML or INI, a header, a --flag=value or a field of a URL's query.
type assignment struct {
	name     span
	kind     nameKind
	operator string
	tight    bool // NAME=value, which prose does not write
	value    value
}

// findAssignments finds the values whose name says that they are secret.
func findAssignments(text string) []span {
	var found []span
	for i := 0; i < len(text); i++ {
		if text[i] != '=' && text[i] != ':' {
			continue
		}
		a, ok := readAssignment(text, i)
		if !ok {
			continue
		}
		if secret, ok := a.secret(text); ok {
			found = append(found, secret)
			i = secret.end - 1
		}
	}
	return found
}

// readAssignment reads around the operator at i. It fails for a plain name.
func readAssignment(text string, i int) (assignment, bool) {
	a := assignment{operator: text[i : i+1]}
	switch pair := text[i:min(len(text), i+2)]; pair {
	case "==", "::":
		return a, false
	case ":=", "=>":
		a.operator = pair
	}
	a.name.end = skipBack(text, skipBack(text, i, isBlank), func(c byte) bool { return isQuote(c) || c == '\\' })
	if byteAt(text, a.name.end-1) == ']' && isQuote(byteAt(text, a.name.end-2)) { // env["TOKEN"] = …
		a.name.end -= 2
	}
	a.name.start = skipBack(text, a.name.end, isDottedByte)
	if length := a.name.end - a.name.start; length < 2 || length > maxNameLength {
		return a, false
	}
	if a.kind = classifyName(a.name.of(text)); a.kind == plainName {
		return a, false
	}
	valueStart := skip(text, i+len(a.operator), isBlank)
	if a.operator == "=" && a.name.end == i {
		a.tight, valueStart = true, i+1
	}
	a.value = readValue(text, valueStart)
	return a, !a.isLabel(text)
}

// isLabel recognises what stands before a colon in a report: a verdict, the
// name of a test, a path.
func (a assignment) isLabel(text string) bool {
	if a.operator != ":" {
		return false
	}
	name := a.name.of(text)
	isTest := strings.HasPrefix(name, "Test") || strings.HasPrefix(name, "test_")
	return name == "PASS" || isTest && !isQuote(byteAt(text, a.name.end)) || byteAt(text, a.name.start-1) == '/'
}

func (a assignment) secret(text string) (span, bool) {
	switch a.kind {
	case authorizationName:
		return a.credential(text)
	case cookieName:
		return a.cookies(text)
	}
	if !a.isSecret(text) {
		return span{}, false
	}
	return a.value.whole(text), true
}

func (a assignment) isSecret(text string) bool {
	name, s := a.name.of(text), a.value.of(text)
	inQuery := a.tight && isAnyOf(byteAt(text, a.name.start-1), "?&")
	switch {
	case isInert(s, a.kind):
		return false
	case a.kind == vagueName:
		return isVagueSecret(name, s, inQuery)
	case a.value.quoted, inQuery, a.tight && !anyByte(name, isLower):
		return true
	case isCode(s), s == name, len(a.operator) > 1:
		return false
	case a.tight:
		return true
	case isHeaderName(name) || a.fillsLine(text):
		return !isLocation(s)
	case a.kind == passwordName:
		return looksGenerated(s, 6)
	}
	return looksGenerated(s, 8)
}

// isVagueSecret wants more of the value, since "key" names many harmless things.
func isVagueSecret(name, s string, inQuery bool) bool {
	if inQuery {
		return looksGenerated(s, 8)
	}
	isVariable := !anyByte(name, isLower)
	isMixed := anyByte(s, isUpper) && anyByte(s, isLower)
	return looksGenerated(s, 16) && allBytes(s, isDataByte) && (isVariable || isMixed)
}

func isHeaderName(name string) bool {
	return strings.HasPrefix(name, "X-") || strings.HasPrefix(name, "x-") || strings.EqualFold(name, "private-token")
}

// fillsLine reports whether the assignment has its line to itself, as in YAML
// or INI. A list dash, a diff sign, a line number or a comment may share it.
func (a assignment) fillsLine(text string) bool {
	isMargin := func(c byte) bool { return isBlank(c) || isDigit(c) || isAnyOf(c, `-+<>"'`) }
	before := skipBack(text, a.name.start, isMargin)
	after := skip(text, a.value.end, isBlank)
	startsLine := isLineEnd(byteAt(text, before-1)) || byteAt(text, before-1) == ':' && isDigit(byteAt(text, before-2))
	wasCut := a.value.end-a.value.start == valuePrefixLength
	endsLine := isLineEnd(byteAt(text, after)) || byteAt(text, after) == '#' || wasCut
	return startsLine && endsLine
}

// credential finds what follows the scheme of an Authorization header.
func (a assignment) credential(text string) (span, bool) {
	schemeEnd := skip(text, a.value.start, isTokenByte)
	scheme := strings.ToLower(text[a.value.start:schemeEnd])
	start := skip(text, schemeEnd, isBlank)
	if start == schemeEnd || !isOneOf(scheme, "bearer basic token apikey api-key bot negotiate ntlm digest oauth") {
		s := a.value.of(text)
		if isReference(s) || !looksGenerated(s, 8) {
			return span{}, false
		}
		return a.value.whole(text), true
	}
	v := readValue(text, start)
	if isReference(v.of(text)) {
		return span{}, false
	}
	if scheme == "digest" || scheme == "oauth" { // a list of quoted fields
		return span{start, skip(text, start, func(c byte) bool { return !isLineEnd(c) && c != '\'' })}, true
	}
	return v.whole(text), true
}

// cookies finds every name=value pair of a Cookie header, as one span.
func (a assignment) cookies(text string) (span, bool) {
	s := a.value.of(text)
	_, first, isPair := strings.Cut(s, "=")
	switch {
	case isReference(s), isPair && isReference(first), !isPair && !looksGenerated(s, 16):
		return span{}, false
	case a.value.quoted, a.tight:
		return a.value.whole(text), true
	}
	end := skip(text, a.value.start, func(c byte) bool { return !isLineEnd(c) && !isQuote(c) && c != '\\' })
	return span{a.value.start, max(end, a.value.end)}, true
}
