package snapshot

import "strings"

// TemporaryPrefix starts the name of a file that a restore is about to move into place.
const TemporaryPrefix = ".tm-restore-"

const digits, hexDigits = "0123456789", "0123456789abcdef"

func consistsOf(s, characters string) bool { return s != "" && strings.Trim(s, characters) == "" }

// IsRestoreTemporary reports whether a restore could have given a file that name: TemporaryPrefix, a process id and a
// number.
func IsRestoreTemporary(name string) bool {
	rest, ours := strings.CutPrefix(name, TemporaryPrefix)
	pid, number, _ := strings.Cut(rest, "-")
	return ours && consistsOf(pid, digits) && consistsOf(number, digits)
}

// isTemporary reports whether a file is about to be renamed over another, by a restore or by Claude Code's edit
// tools. Those tools add ".tmp.<pid>." and the time or twelve random hex digits, or ".tmp." and eight random hex
// digits.
func isTemporary(name string) bool {
	const shortestRandom, aloneRandom = 6, 8
	at := strings.LastIndex(name, ".tmp.")
	if at <= 0 {
		return IsRestoreTemporary(name)
	}
	first, random, hasPID := strings.Cut(name[at+len(".tmp."):], ".")
	if !hasPID { // Eight digits with no letter are more likely a date.
		return len(first) == aloneRandom && consistsOf(first, hexDigits) && !consistsOf(first, digits)
	}
	return consistsOf(first, digits) && len(random) >= shortestRandom && consistsOf(random, hexDigits)
}
