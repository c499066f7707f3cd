package shell

// Expand returns the absolute paths that one word may name in dir: itself, and what its last part matches as a glob.
func Expand(dir, word string) []string { return expand(dir, word) }
