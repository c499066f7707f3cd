package secrets

import "strings"

// proseSecret finds the secret in "my password is hunter2", "the API key for
// staging is …" or "log in with password hunter2". The rest of the sentence
// after noun starts at next.
func proseSecret(text, noun, previous string, next int) (span, bool) {
	kind := classifyName(noun)
	if kind == vagueName && strings.EqualFold(noun, "key") && len(previous) <= maxNameLength {
		kind = classifyName(previous + " key")
	}
	isTest := strings.HasPrefix(noun, "Test") || strings.HasPrefix(noun, "test_")
	if kind != passwordName && kind != tokenName || isTest {
		return span{}, false
	}
	start, linked := skipLinkingWords(text, next)
	v := readValue(text, start)
	s := v.of(text)
	if !v.quoted {
		s = strings.TrimRight(s, ".?:")
	}
	var isSecret bool
	switch {
	case isInert(s, kind), isCode(s), !v.quoted && strings.ContainsAny(s, "=:") && !linked:
	case kind == tokenName:
		isSecret = linked && looksGenerated(s, 8) || looksGenerated(s, 20) && allBytes(s, isDataByte)
	case !linked:
		isSecret = looksGenerated(s, 6) || v.quoted && noun == "PASSWORD" // SQL
	default:
		hasSymbol := strings.ContainsAny(strings.TrimRight(s, "!"), "!@#$%^&*")
		isOwned := strings.EqualFold(previous, "my") || strings.EqualFold(previous, "our")
		isSecret = v.quoted || hasSymbol || anyByte(s, isDigit) && len(s) >= 4 && !isLocation(s) ||
			isOwned && endsClause(text, v.start+len(s)) && !describesPassword(s)
	}
	if !isSecret {
		return span{}, false
	}
	secret := v.whole(text)
	if !v.quoted {
		secret.end = secret.start + len(strings.TrimRight(secret.of(text), ".?"))
	}
	return secret, true
}

// skipLinkingWords passes over "is", "to" or "for the server is", if one is at i.
func skipLinkingWords(text string, i int) (next int, linked bool) {
	const maxWords = 5
	near := text[:min(len(text), i+valuePrefixLength)]
	next = i
	for n := range maxWords {
		end := skip(near, next, isVisible)
		word := near[next:end]
		next = skip(near, end, isBlank)
		if isOneOf(word, "is is: was") || n == 0 && word == "to" {
			return next, true
		}
		if n == 0 && word != "for" {
			break
		}
	}
	return i, false
}

func endsClause(text string, i int) bool {
	return isAnyOf(byteAt(text, i), "\r\n.,;") || strings.HasPrefix(text[i:], " and ")
}

// describesPassword recognises the word in "my password is wrong".
func describesPassword(word string) bool {
	word = strings.ToLower(word)
	return strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing") ||
		isOneOf(word, "wrong right correct incorrect valid invalid empty blank weak strong long short "+
			"lost gone set safe secure secret fine ok visible hidden different there here")
}
