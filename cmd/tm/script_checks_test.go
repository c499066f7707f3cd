package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"mvdan.cc/sh/v3/syntax"
)

// The ways in which a script's line passes although what it checks is wrong, or never ran.
const (
	ignoredNot  = `sh -e goes on after a failed "! command": give the check a line of its own`
	ignoredAnd  = `sh -e goes on after a failure before "&&": use ";"`
	negatedPipe = `a negated pipeline passes when its first command fails: write to a file, and search that`
	emptyPipe   = `a failure early in the pipeline gives no output either: write to a file, and filter that`
	emptyValue  = `a failed $(command) is empty too: assign it to a variable first`
	unexpanded  = `a variable in single quotes is not expanded, so this never matches`
)

func TestEveryCheckInAScriptCanFail(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatal("there are no scripts", err)
	}
	for _, script := range scripts {
		archive, err := txtar.ParseFile(script)
		if err != nil {
			t.Fatal(err)
		}
		for _, flaw := range scriptFlaws(string(archive.Comment)) {
			t.Errorf("%s:%s", script, flaw)
		}
		for _, file := range archive.Files {
			for _, flaw := range fileFlaws(string(archive.Comment), file) {
				t.Errorf("%s, in %s: %s", script, file.Name, flaw)
			}
		}
	}
}

func TestScriptFlawsAreFound(t *testing.T) {
	for script, want := range map[string]string{
		`sh '! grep x f; true'`:                              ignoredNot,
		`[linux] sh 'for f in *; do ! grep x $f; done'`:      ignoredNot,
		`capture v '(! grep x f; echo ''1'')'`:               ignoredNot,
		`sh 'test -e f && test -e g; true'`:                  ignoredAnd,
		`! sh 'git log | grep x'`:                            negatedPipe,
		`sh '! git log | grep x'`:                            negatedPipe,
		"sh 'git log | grep x || true'\n! stdout .":          emptyPipe,
		`sh 'for f in $(git ls-files); do test -e $f; done'`: emptyValue,
		"sh 'git log | sort'\n# None.\n! stdout x":           emptyPipe,
		"sh 'git log | sort'\nholds stdout ''":               emptyPipe,
		`sh 'test -z "$(git log)"'`:                          emptyValue,
		`sh '[ "$(git log)" = "$(git log x)" ]'`:             emptyValue,
		`sh 'test "$(git log)" != x'`:                        emptyValue,
		`sh 'test $(git log | wc -l) = 0'`:                   emptyValue,
		`! stdout 'at $WORK'`:                                unexpanded,

		`! sh 'grep x f'`:                               "",
		`sh 'for i in $(seq 3); do :; done'`:            "",
		`sh 'true; ! grep x f'`:                         "",
		`sh 'while ! test -e f && true; do :; done; :'`: "",
		`sh 'test -e f && break; ! true || exit 1; :'`:  "",
		"sh 'git log | sort'\nstdout y\n! stdout x":     "",
		"sh 'git log >f; sort f'\n! stdout x":           "",
		"sh 'git log | sort'\nexec git log\n! stdout x": "",
		`sh 'v=$(git log); test -z "$v"'`:               "",
		`sh 'test "$(git log)" = x'`:                    "",
		`! stdout 'at '$WORK'$'`:                        "",
	} {
		got := scriptFlaws(script)
		if want == "" && len(got) > 0 || want != "" && !slices.Equal(got, []string{"1: " + want}) {
			t.Errorf("%s gives %q, want %q", script, got, want)
		}
	}
}

func TestFlawsAreFoundInFilesThatShRuns(t *testing.T) {
	file := txtar.File{Name: "leaks", Data: []byte("! git log | grep x\n")}
	if got := fileFlaws("sh 'sh ../leaks'\n", file); !slices.Equal(got, []string{negatedPipe}) {
		t.Errorf("a file that is run gives %q", got)
	}
	if got := fileFlaws("cmp stdout ../leaks\n", file); got != nil {
		t.Errorf("a file that is only read gives %q", got)
	}
}

// scriptLine is a command of a script, without its conditions. Its words keep their quotes.
type scriptLine struct {
	number  int
	negated bool
	words   []string
}

var (
	scriptWord     = regexp.MustCompile(`(?:'[^']*'|[^\s'])+`)
	quotedPart     = regexp.MustCompile(`'(?:[^']|'')*'`)
	scriptVariable = regexp.MustCompile(`(^|[^\\])\$[{A-Za-z_]`)
)

func scriptLines(script string) (lines []scriptLine) {
	for i, text := range strings.Split(script, "\n") {
		line := scriptLine{number: i + 1, words: scriptWord.FindAllString(text, -1)}
		for len(line.words) > 0 && (line.words[0] == "!" || line.words[0][0] == '[') {
			line.negated, line.words = line.words[0] == "!", line.words[1:]
		}
		if len(line.words) > 0 && line.words[0][0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// shellCode is what the line hands to sh, or "".
func (l scriptLine) shellCode() string {
	start, runsShell := map[string]int{"sh": 1, "await": 1, "capture": 2}[l.words[0]]
	if !runsShell {
		return ""
	}
	return quotedPart.ReplaceAllStringFunc(strings.Join(l.words[start:], " "), func(part string) string {
		return strings.ReplaceAll(part[1:len(part)-1], "''", "'")
	})
}

// scriptFlaws lists a script's flaws, each after its line's number.
func scriptFlaws(script string) (flaws []string) {
	lines := scriptLines(script)
	for i, line := range lines {
		for _, flaw := range line.flaws(lines[i+1:]) {
			flaws = append(flaws, fmt.Sprintf("%d: %s", line.number, flaw))
		}
	}
	return flaws
}

func (l scriptLine) flaws(following []scriptLine) []string {
	if l.negated && slices.Contains([]string{"stdout", "stderr", "grep"}, l.words[0]) &&
		slices.ContainsFunc(quotedPart.FindAllString(l.words[1], -1), scriptVariable.MatchString) {
		return []string{unexpanded}
	}
	code, err := syntax.NewParser().Parse(strings.NewReader(l.shellCode()), "")
	if err != nil {
		return []string{err.Error()}
	}
	flaws := append(ignoredFailures(code.Stmts, true), hiddenFailures(code)...)
	if l.negated && slices.ContainsFunc(code.Stmts, isPipeline) {
		flaws = append(flaws, negatedPipe)
	} else if wantsOnlyAbsence(following) && slices.ContainsFunc(code.Stmts, isPipeline) {
		flaws = append(flaws, emptyPipe)
	}
	return flaws
}

// fileFlaws lists the flaws of a file in a script's archive, if the script runs it with sh.
func fileFlaws(script string, file txtar.File) []string {
	if !regexp.MustCompile(`\bsh \S*/` + regexp.QuoteMeta(file.Name) + `[\s'";]`).MatchString(script) {
		return nil
	}
	code, err := syntax.NewParser().Parse(bytes.NewReader(file.Data), "")
	if err != nil {
		return []string{err.Error()}
	}
	return append(ignoredFailures(code.Stmts, true), hiddenFailures(code)...)
}

// hiddenFailures finds the places where a command that failed looks like one that found nothing.
func hiddenFailures(code *syntax.File) (flaws []string) {
	for node := range syntax.Preorder(code) {
		switch node := node.(type) {
		case *syntax.Stmt:
			if node.Negated && isPipeline(node) {
				flaws = append(flaws, negatedPipe)
			}
		case *syntax.CallExpr:
			if passesOnEmptyValue(node) {
				flaws = append(flaws, emptyValue)
			}
		case *syntax.WordIter:
			if slices.ContainsFunc(node.Items, substitutes) {
				flaws = append(flaws, emptyValue)
			}
		}
	}
	return flaws
}

// ignoredFailures finds the failures at which sh -e does not stop. They do count in the last statement.
func ignoredFailures(statements []*syntax.Stmt, endCode bool) (flaws []string) {
	for i, statement := range statements {
		last := endCode && i == len(statements)-1
		if statement.Negated && !last {
			flaws = append(flaws, ignoredNot)
		}
		switch node := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			if node.Op == syntax.AndStmt && !last && !isJump(node.Y) {
				flaws = append(flaws, ignoredAnd)
			}
		case *syntax.Block:
			flaws = append(flaws, ignoredFailures(node.Stmts, last)...)
		case *syntax.Subshell:
			flaws = append(flaws, ignoredFailures(node.Stmts, true)...)
		case *syntax.ForClause:
			flaws = append(flaws, ignoredFailures(node.Do, false)...)
		case *syntax.WhileClause:
			flaws = append(flaws, ignoredFailures(node.Do, false)...)
		case *syntax.CaseClause:
			for _, item := range node.Items {
				flaws = append(flaws, ignoredFailures(item.Stmts, last)...)
			}
		case *syntax.IfClause:
			for branch := node; branch != nil; branch = branch.Else {
				flaws = append(flaws, ignoredFailures(branch.Then, last)...)
			}
		}
	}
	return flaws
}

// isJump reports whether a statement leaves a loop or the code, which makes what precedes it a condition.
func isJump(statement *syntax.Stmt) bool {
	return calls(statement, "break", "continue", "return", "exit")
}

// isPipeline reports whether a statement is, or joins, a pipeline whose first command can fail.
func isPipeline(statement *syntax.Stmt) bool {
	pair, ok := statement.Cmd.(*syntax.BinaryCmd)
	if ok && pair.Op != syntax.Pipe {
		return isPipeline(pair.X) || isPipeline(pair.Y)
	}
	return ok && canFail(pair.X)
}

func canFail(statement *syntax.Stmt) bool { return !calls(statement, "echo", "printf", "seq") }

func calls(statement *syntax.Stmt, programs ...string) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && slices.Contains(programs, call.Args[0].Lit())
}

// wantsOnlyAbsence reports whether the next lines check stdout, and would all pass if it were empty.
func wantsOnlyAbsence(following []scriptLine) (checked bool) {
	for _, line := range following {
		switch {
		case line.words[0] == "stdout" && line.negated, slices.Equal(line.words, []string{"holds", "stdout", "''"}):
			checked = true
		case slices.Contains(line.words, "stdout"):
			return false
		case line.words[0] != "stderr":
			return checked
		}
	}
	return checked
}

// passesOnEmptyValue reports whether a call is a test that holds when its substitutions fail.
func passesOnEmptyValue(call *syntax.CallExpr) bool {
	if len(call.Args) < 3 || call.Args[0].Lit() != "test" && call.Args[0].Lit() != "[" {
		return false
	}
	operands := call.Args[1:]
	if operands[0].Lit() == "-z" || len(operands) < 3 {
		return operands[0].Lit() == "-z" && substitutes(operands[1])
	}
	left, right := substitutes(operands[0]), substitutes(operands[2])
	switch operands[1].Lit() {
	case "!=", "-ne":
		return left || right
	case "=", "-eq":
		return left && (right || operands[2].Lit() == "0")
	}
	return false
}

// substitutes reports whether a word has the output of a command that can fail.
func substitutes(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		if inner, ok := node.(*syntax.CmdSubst); ok && slices.ContainsFunc(inner.Stmts, canFail) {
			return true
		}
	}
	return false
}
