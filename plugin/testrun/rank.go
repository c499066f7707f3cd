package testrun

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Suspect is a changed file, and how strongly a failure points at it.
type Suspect struct {
	Path    string
	Score   int      // 0 if nothing does; only the order of scores means anything
	Reasons []string // short phrases for the user
}

// What each kind of evidence is worth. A file gets each kind once.
const (
	scoreLocation       = 100
	scoreLikelyLocation = 80 // only the end of the path was printed
	scoreBesideTest     = 40
	scorePath           = 30
	scoreName           = 20
	scoreModule         = 10
	scoreFolder         = 5

	// maxMentions bounds the different places at which one name is looked at.
	maxMentions = 32
)

// Rank orders the changed files, given relative to the repository's root, by
// how strongly the failure's output and the names of the failing tests point
// at each. It returns all of them; equal scores keep their order.
func Rank(changed []string, failure string, failing []string) []Suspect {
	e := gatherEvidence(StripColour(failure) + "\n" + strings.Join(failing, "\n"))
	longestFit := map[mention]int{}
	for _, file := range changed {
		for _, m := range e.mentionsOf(file) {
			longestFit[m] = max(longestFit[m], m.fitTo(file).length)
		}
	}
	suspects := make([]Suspect, len(changed))
	for i, file := range changed {
		s := &suspects[i]
		s.Path = file
		s.add(e.byMention(file, longestFit))
		named := s.Score > 0
		s.add(e.byTestFile(file))
		if !named {
			s.add(e.byModule(file))
		}
		s.add(e.byGoPackage(file))
	}
	slices.SortStableFunc(suspects, func(a, b Suspect) int { return cmp.Compare(b.Score, a.Score) })
	return suspects
}

func (s *Suspect) add(score int, reason string) {
	if score > 0 {
		s.Score += score
		s.Reasons = append(s.Reasons, reason)
	}
}

// evidence indexes the lines of a failure, less those about what passed.
type evidence struct {
	mentions   map[string][]mention // by the last word of a name
	testFiles  map[string][]string  // printed paths, by the stem of the file they test
	words      map[string]bool      // in lower case, outside the names of source files
	goPackages map[string]bool      // that failed, and every tail of their import paths
}

func gatherEvidence(failure string) evidence {
	const maxLead = 400 // bytes kept before a name
	e := evidence{map[string][]mention{}, map[string][]string{}, map[string]bool{}, map[string]bool{}}
	for _, line := range splitLines(failure) {
		if isPassingLine(strings.TrimSpace(line)) {
			continue
		}
		if pkg, ok := strings.CutPrefix(line, "FAIL\t"); ok {
			for pkg = clip(first(strings.Fields(pkg)), maxLead); pkg != ""; pkg = after(pkg, "/") {
				e.goPackages[pkg] = true
			}
		}
		for name := range fileNames(line) {
			word := line[name.start:name.end]
			m := mention{line[max(0, name.start-maxLead):name.end], name.line}
			e.mentions[word] = appendFew(e.mentions[word], m)
			if stem := testedStem(word); stem != "" {
				e.testFiles[stem] = appendFew(e.testFiles[stem], m.printedPath())
			}
			if language(word) == "" && !strings.HasPrefix(line[name.end:], "/") {
				for part := range strings.SplitSeq(strings.ToLower(word), ".") {
					e.words[part] = true
				}
			}
		}
	}
	return e
}

func appendFew[T comparable](list []T, item T) []T {
	if len(list) >= maxMentions || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (e evidence) mentionsOf(file string) []mention {
	start := len(file)
	for start > 0 && isNameByte(file[start-1]) {
		start--
	}
	return e.mentions[file[start:]]
}

// byMention scores the best place that names file, unless it fits another changed file better.
func (e evidence) byMention(file string, longestFit map[mention]int) (best int, reason string) {
	for _, m := range e.mentionsOf(file) {
		f := m.fitTo(file)
		if f.length == 0 || f.length < longestFit[m] {
			continue
		}
		score, printed := scoreName, file[len(file)-f.length:]
		switch {
		case m.line != "" && f.certain:
			score, printed = scoreLocation, printed+":"+m.line
		case m.line != "":
			score, printed = scoreLikelyLocation, printed+":"+m.line
		case f.certain:
			score = scorePath
		}
		if score > best {
			best, reason = score, printed+" is in the failure"
		}
	}
	return best, reason
}

// byTestFile scores the source file that a test file in the failure is named after.
func (e evidence) byTestFile(file string) (int, string) {
	for _, test := range e.testFiles[moduleName(file)] {
		if language(test) == language(file) && couldTest(path.Dir(test), path.Dir(file)) {
			return scoreBesideTest, "its test " + path.Base(test) + " is in the failure"
		}
	}
	return 0, ""
}

// couldTest reports whether a test printed in testDir can belong to a source file in dir.
func couldTest(testDir, dir string) bool {
	testDir = "/" + strings.TrimSuffix(strings.TrimLeft(testDir, "./"), "/__tests__")
	dir = "/" + strings.TrimPrefix(dir, ".")
	return testDir == "/" || containsAny(testDir+"/", "/test/", "/tests/", "/spec/", "/__tests__/") ||
		strings.HasSuffix(dir, testDir) || strings.HasSuffix(testDir, dir)
}

func (e evidence) byModule(file string) (int, string) {
	name := moduleName(file)
	word := strings.ToLower(name)
	isCommon := isOneOf(word, "main", "lib", "src", "test", "tests", "error", "errors")
	isTelling := len(word) >= 3 && language(file) != "" && !isCommon
	if isTelling && (e.words[word] || e.words["test_"+word] || e.words["test"+strings.ReplaceAll(word, "_", "")]) {
		return scoreModule, "the failure mentions " + name
	}
	return 0, ""
}

func (e evidence) byGoPackage(file string) (int, string) {
	if path.Ext(file) == ".go" && e.goPackages[path.Dir(file)] {
		return scoreFolder, "its package failed"
	}
	return 0, ""
}

// moduleName is the name by which other code imports file.
func moduleName(file string) string {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if isOneOf(stem, "__init__", "index", "mod") && strings.Contains(file, "/") {
		return path.Base(path.Dir(file))
	}
	return stem
}

// language groups the extensions of files that can test each other.
func language(file string) string {
	switch extension := path.Ext(file); extension {
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return ".js"
	case ".go", ".py", ".rs", ".rb", ".java", ".kt", ".c", ".cc", ".cpp", ".cs", ".php", ".swift", ".ex", ".exs":
		return extension
	}
	return ""
}
