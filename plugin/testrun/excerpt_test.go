package testrun

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestStripColour(t *testing.T) {
	for text, want := range map[string]string{
		"plain é":                                   "plain é",
		"\x1b[1;31mred\x1b[0m":                      "red",
		"\x1b[32mok\x1b(B\x1b[m.":                   "ok.",
		"\x1b[?25l\x1b[2Kline\x1b7":                 "line",
		"\x1b]0;title\atext":                        "text",
		"\x1b]8;;file:///a\x1b\\a.go\x1b]8;;\x1b\\": "a.go",
		"\x1b]broken\nFAIL":                         "\nFAIL",
		"cut\x1b[3":                                 "cut",
		"\x1b\x1b":                                  "",
	} {
		if got := StripColour(text); got != want {
			t.Errorf("StripColour(%q) = %q, want %q", text, got, want)
		}
	}
}

func checkExcerpt(t *testing.T, output string, limit int) string {
	t.Helper()
	got := Excerpt(output, limit)
	if len(got) > max(limit, 0) || !utf8.ValidString(got) || strings.Contains(got, "\x1b") {
		t.Fatalf("limit %d gave %d bytes: %q", limit, len(got), got)
	}
	return got
}

func TestExcerptKeepsItsLimit(t *testing.T) {
	outputs := []string{strings.Repeat("é", 900), strings.Repeat("\xff\n", 900), strings.Repeat("\n", 900)}
	for name := range recordedRuns() {
		outputs = append(outputs, fixture(t, name))
	}
	for _, output := range outputs {
		for limit := -1; limit < 1500; limit += 41 {
			checkExcerpt(t, output, limit)
		}
	}
}

func TestExcerptIsWholeIfItFits(t *testing.T) {
	if got := Excerpt("\x1b[32mok\x1b[0m\n", 3); got != "ok\n" {
		t.Errorf("got %q", got)
	}
}

func TestExcerptKeepsWhatExplainsAFailure(t *testing.T) {
	noise := strings.Repeat("a line of no interest\n", 300)
	for name, wanted := range map[string][]string{
		"pytest-fail-colour": {"E       assert -1 == 3", "calc.py:6: ZeroDivisionError", "FAILED tests/test_calc.py::test_add"},
		"jest-fail":          {"● calc › adds", "Received: -1", "src/calc.js:5:"},
		"go-panic":           {"--- FAIL: TestDiv", "panic: runtime error", "/home/user/project/calc/calc.go:6"},
		"cargo-load":         {"error[E0425]", "src/lib.rs:2:9"},
		"node-fail-tap":      {"not ok 1 - adds", "src/calc.js:5:17"},
	} {
		got := checkExcerpt(t, "first\n"+noise+fixture(t, name)+noise+"last\n", 1200)
		for _, part := range append(wanted, "first\n", "\n[...]\n", "\nlast\n") {
			if !strings.Contains(got, part) {
				t.Errorf("%s lacks %q:\n%s", name, part, got)
			}
		}
	}
}
