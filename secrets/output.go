package secrets

import (
	"path"
	"strings"
)

// A command such as `git diff` or `grep -r` prints secret-shaped files without naming them. Its output does name them.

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
			withholding = withholding || p.names(word) || len(word) > 2 && word[1] == '/' && p.names(word[2:]) // Git's a/ and b/.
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

// endOfName is the place after a secret-shaped path and the sign that follows it, or 0:
// a colon for a match, and a dash for a line around one. Git grep may put a commit first.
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
			// The dash may be inside a name, so the part before it must not be secret only for a word in it.
			if line[i-1] != '-' && p.names(name) && (path.Ext(name) != "" || !p.names(name+"x") || strings.HasSuffix(name, "/credentials")) {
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
