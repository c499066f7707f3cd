package testrun

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const digits = "0123456789"

// splitLines returns at least one line. A carriage return ends a line too,
// so a progress line that was drawn over cannot hide what follows it.
func splitLines(text string) []string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.Split(strings.TrimRight(text, "\n"), "\n")
}

// clip shortens s to at most limit bytes, between two characters.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

// parseCount reads a number small enough that sums of them cannot overflow.
func parseCount(s string) (int, bool) {
	if len(s) > 9 || !consistsOf(s, digits) {
		return 0, false
	}
	n, err := strconv.Atoi(s)
	return n, err == nil
}

// isDuration recognises "0.04s" and "15ms".
func isDuration(s string) bool {
	number, ok := strings.CutSuffix(s, "s")
	return ok && consistsOf(strings.TrimSuffix(number, "m"), digits+".")
}

// cutDuration removes a final " (8 ms)", " (3.9ms)" or " 15ms".
func cutDuration(s string) (string, bool) {
	if i := strings.LastIndex(s, " ("); i >= 0 && strings.HasSuffix(s, ")") {
		if isDuration(strings.ReplaceAll(s[i+2:len(s)-1], " ", "")) {
			return s[:i], true
		}
	}
	if i := strings.LastIndexByte(s, ' '); i >= 0 && isDuration(s[i+1:]) {
		return s[:i], true
	}
	return s, false
}

// consistsOf reports whether s has at least one character, and only those of set.
func consistsOf(s, set string) bool { return s != "" && strings.Trim(s, set) == "" }

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(s, p) })
}

func isOneOf(s string, choices ...string) bool { return slices.Contains(choices, s) }

// after is what follows the first separator in s.
func after(s, separator string) string {
	_, rest, _ := strings.Cut(s, separator)
	return rest
}

// before is what precedes the first separator in s, or all of s.
func before(s, separator string) string {
	start, _, _ := strings.Cut(s, separator)
	return start
}
