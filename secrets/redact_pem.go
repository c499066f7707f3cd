package secrets

import "strings"

// findPrivateKeys finds the bodies of PEM private keys. The BEGIN and END
// lines stay, to show what was there. Either may have been cut off.
func findPrivateKeys(text string) []span {
	const label = "PRIVATE KEY"
	var found []span
	bodyStart := -1 // of the block that is open
	floor := 0      // the end of the last marker
	for at := indexFrom(text, label, 0); at >= 0; at = indexFrom(text, label, at+len(label)) {
		marker, begins, ok := keyMarker(text, span{at, at + len(label)})
		if !ok || marker.start < floor {
			continue
		}
		switch {
		case begins && bodyStart >= 0:
			found = appendKeyBody(found, text, span{bodyStart, keyBodyEnd(text[:marker.start], bodyStart)})
		case !begins && bodyStart >= 0:
			found = appendKeyBody(found, text, span{bodyStart, marker.start})
		case !begins:
			found = appendKeyBody(found, text, span{floor + keyBodyStart(text[floor:marker.start]), marker.start})
		}
		bodyStart, floor = -1, marker.end
		if begins {
			bodyStart = marker.end
		}
	}
	if bodyStart >= 0 {
		found = appendKeyBody(found, text, span{bodyStart, keyBodyEnd(text, bodyStart)})
	}
	return found
}

// keyMarker widens the words "PRIVATE KEY" to the BEGIN or END marker they are in.
func keyMarker(text string, label span) (marker span, begins, ok bool) {
	from := max(0, label.start-len("-----BEGIN SSH2 ENCRYPTED "))
	dashes := strings.LastIndex(text[from:label.start], "-----")
	rest, closed := strings.CutPrefix(strings.TrimPrefix(text[label.end:], " BLOCK"), "-----")
	if dashes < 0 || !closed {
		return span{}, false, false
	}
	marker = span{from + dashes, len(text) - len(rest)}
	begins = strings.HasPrefix(marker.of(text), "-----BEGIN ")
	return marker, begins, begins || strings.HasPrefix(marker.of(text), "-----END ")
}

// appendKeyBody adds body, less the space around it, if it holds key material.
func appendKeyBody(found []span, text string, body span) []span {
	isSpace := func(c byte) bool { return !isVisible(c) }
	body.start = skip(text[:body.end], body.start, isSpace)
	body.end = max(body.start, skipBack(text, body.end, isSpace))
	inside := body.of(text)
	if hasKeyMaterial(inside) || inside != "" && allBytes(inside, isBase64) {
		return append(found, body)
	}
	return found
}

// hasKeyMaterial looks for a run of base64 too long and mixed to be a word.
func hasKeyMaterial(s string) bool {
	for i := 0; i < len(s); i++ {
		end := skip(s, i, isBase64)
		if end-i >= 20 && anyByte(s[i:end], isUpper) {
			return true
		}
		i = end
	}
	return false
}

// isKeyLine accepts a full line of a key, even behind a line number or a diff sign.
func isKeyLine(line string) bool {
	return hasKeyMaterial(line) || strings.HasPrefix(line, "Proc-Type:") || strings.HasPrefix(line, "Version:")
}

// isKeyFragment accepts the short line with which a key ends, or was cut.
func isKeyFragment(line string) bool { return allBytes(strings.TrimSpace(line), isBase64) }

// keyBodyEnd returns where the key that starts at start stops, lacking an END marker.
func keyBodyEnd(text string, start int) int {
	end := start
	for line := range strings.Lines(text[start:]) {
		if !isKeyLine(line) && strings.TrimSpace(line) != "" {
			if isKeyFragment(line) {
				end += len(line)
			}
			break
		}
		end += len(line)
	}
	return end
}

// keyBodyStart returns where the key that ends with text starts, lacking a BEGIN marker.
func keyBodyStart(text string) int {
	start := len(text)
	for fromEnd := 0; start > 0; fromEnd++ {
		lineStart := strings.LastIndexByte(text[:start-1], '\n') + 1
		line := text[lineStart:start]
		// Short lines belong at the edges: the key's last, and the one that was cut.
		atEdge := fromEnd < 2 || lineStart == 0
		isPadded := strings.HasSuffix(strings.TrimSpace(line), "=")
		isMargin := fromEnd == 0 && !strings.HasSuffix(line, "\n") && len(line) < 12
		belongs := isKeyLine(line) || isMargin || atEdge && (isKeyFragment(line) || isPadded)
		if !belongs {
			break
		}
		start = lineStart
	}
	return start
}
