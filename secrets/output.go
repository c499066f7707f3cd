package secrets

import (
	"path"
	"strings"
)

// A command such as `git diff` or `grep -r` can print secret-shaped files that its command line does not name. Its
// output does name them.

// WithholdSections removes what follows a heading that names a secret-shaped path, as diff, head and tail print them.
func (p Paths) WithholdSections(output string) string {
	var kept strings.Builder
	withholding := false
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "diff -") && !strings.HasPrefix(line, "==> ") {
			if !withholding {
				kept.WriteString(line)
			}
			continue
		}
		kept.WriteString(line)
		withholding = false
		for word := range strings.FieldsSeq(line) {
			hasGitPrefix := len(word) > 2 && word[1] == '/' // As in a/ and b/.
			withholding = withholding || p.names(word) || hasGitPrefix && p.names(word[2:])
		}
		if withholding {
			kept.WriteString(Redacted + "\n")
		}
	}
	return kept.String()
}

// WithholdMatches removes the rest of each line that starts with a secret-shaped path, as grep prints them.
// It is slow on long output.
func (p Paths) WithholdMatches(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		if end := p.endOfName(line); end > 0 {
			line = line[:end] + Redacted + line[len(strings.TrimRight(line, "\r\n")):]
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// endOfName returns the offset after a leading secret-shaped path and its separator, or 0. Grep's separator is a
// colon for a match, and a dash for a line of context. Git grep may put a commit first.
func (p Paths) endOfName(line string) int {
	start := 0
	for i := 1; i < len(line); i++ {
		switch name := line[start:i]; line[i] {
		case ':':
			if p.names(name) {
				return i + 1
			} else if start > 0 {
				return 0
			}
			start = i + 1
		case '-':
			if line[i-1] == '-' || !p.names(name) {
				continue
			}
			// The dash may be inside a longer name. So a name that is secret only for a word in it does not count.
			if path.Ext(name) != "" || !p.names(name+"x") || strings.HasSuffix(name, "/credentials") {
				return i + 1
			}
		}
	}
	return 0
}

func (p Paths) names(word string) bool {
	_, secret := p.Match(strings.TrimLeft(strings.TrimPrefix(strings.Trim(word, `"'`), "./"), "/"), true)
	return secret
}
