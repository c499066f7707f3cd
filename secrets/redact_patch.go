package secrets

import "strings"

// RedactPatch is Redact for the hunks of a unified diff. It reads them without the sign that starts
// each line, which would hide an assignment or the lines of a key.
func RedactPatch(patch string) string {
	lines := strings.Split(patch, "\n")
	bare := make([]string, len(lines))
	for i, line := range lines {
		bare[i] = line[min(1, len(line)):]
	}
	redacted := strings.Split(Redact(strings.Join(bare, "\n")), "\n")
	// A secret of several lines becomes one, so what follows it is found again by its text.
	for i, j := 0, 0; i < len(lines); i++ {
		sign := lines[i][:min(1, len(lines[i]))]
		switch swallowed := len(lines) - i - (len(redacted) - j); {
		case j > 0 && swallowed > 0 && strings.Contains(redacted[j-1], Redacted) && (j == len(redacted) || redacted[j] != bare[i] && !alike(redacted[j], bare[i])):
			lines[i] = sign + Redacted
		case j < len(redacted):
			lines[i], j = sign+redacted[j], j+1
		}
	}
	return strings.Join(lines, "\n")
}

// alike reports whether a redacted line starts as the original does.
func alike(redacted, original string) bool {
	start, _, found := strings.Cut(redacted, Redacted)
	return found && start != "" && strings.HasPrefix(original, start)
}
