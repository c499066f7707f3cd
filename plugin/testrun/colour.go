package testrun

import "strings"

const escape = "\x1b"

// StripColour removes ANSI escape sequences: colours, cursor movements,
// titles and links. No escape character is left, even of a broken sequence.
func StripColour(text string) string {
	if !strings.Contains(text, escape) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for {
		plain, rest, found := strings.Cut(text, escape)
		out.WriteString(plain)
		if !found {
			return out.String()
		}
		text = rest[sequenceLength(rest):]
	}
}

// sequenceLength measures the sequence that follows an escape character.
func sequenceLength(s string) int {
	if strings.HasPrefix(s, "]") {
		// A title or link ends at a bell or at the next sequence. If broken, it costs one line.
		end := strings.IndexAny(s, "\a\n"+escape)
		if end < 0 {
			return len(s)
		}
		if s[end] == '\a' {
			end++
		}
		return end
	}
	i, lastParameter := 0, byte('/')
	if strings.HasPrefix(s, "[") {
		i, lastParameter = 1, '?'
	}
	for i < len(s) && ' ' <= s[i] && s[i] <= lastParameter {
		i++
	}
	if i < len(s) && lastParameter < s[i] && s[i] <= '~' {
		i++
	}
	return i
}
