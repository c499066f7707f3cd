// Package shell reads shell commands well enough to see what they run and name. It runs nothing.
package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is one program call.
type Command struct {
	// Words are without quotes or redirections. Variables, globs and $(substitutions) stay as their text.
	Words []string
	// Outputs are the files that it is redirected to. Redirected says that its standard output goes to one of them.
	Outputs    []string
	Redirected bool
}

// Pipeline is commands joined by "|". In `(a; b) | tail` and `done | tail`,
// the first has no words and stands for the group that came before.
type Pipeline []Command

// Parse lists the pipelines of a Bash script in order, with those inside loops, groups, conditionals, functions and
// process substitutions. A loop's head comes before its commands, as "for x in a b", "while" or "until".
//
// It accepts any input. From the first statement that is not valid Bash, it goes by quotes and operators alone.
func Parse(script string) []Pipeline {
	var statements []*syntax.Stmt
	failed := false
	for statement, err := range syntax.NewParser().StmtsSeq(masked(script, nil)) {
		if err != nil {
			failed = true
			break
		}
		statements = append(statements, statement)
	}
	l := lister{source: source{text: script}}
	l.list(statements) // Only now do they have their here-documents.
	if failed {
		if len(statements) > 0 {
			l.parsed = max(l.parsed, l.offset(statements[len(statements)-1].End()))
		}
		l.guess(script[l.parsed:])
	}
	return l.pipelines
}

// lister turns a syntax tree into pipelines.
type lister struct {
	source
	pipelines []Pipeline
	// open is the pipeline so far, and substituted are the statements of its process substitutions.
	open        Pipeline
	substituted []*syntax.Stmt
	// parsed is the offset at which the last here-document ends.
	parsed int
}

func (l *lister) list(statements []*syntax.Stmt) {
	for _, statement := range statements {
		l.statement(statement)
		l.endPipeline()
	}
}

func (l *lister) add(command Command) {
	if len(command.Words)+len(command.Outputs) > 0 {
		l.open = append(l.open, command)
	}
}

// pipe notes a "|". If a group came before it, a command without words stands for that.
func (l *lister) pipe() {
	if len(l.open) == 0 {
		l.open = Pipeline{{}}
	}
}

func (l *lister) endPipeline() {
	if len(l.open) > 0 {
		l.pipelines = append(l.pipelines, l.open)
	}
	substituted := l.substituted
	l.open, l.substituted = nil, nil
	l.list(substituted)
}

// statement leaves the pipeline open, since a "|" may follow.
func (l *lister) statement(s *syntax.Stmt) {
	if s == nil {
		return
	}
	var command Command
	switch node := s.Cmd.(type) {
	case *syntax.CallExpr:
		command.Words = append(l.assignments(node.Assigns), l.words(node.Args...)...)
	case *syntax.DeclClause:
		command.Words = append(l.assignments(node.Assigns), node.Variant.Value)
		command.Words = append(command.Words, l.assignments(node.Args)...)
	case *syntax.TestClause:
		command.Words = slices.Concat([]string{"[["}, l.operands(node), []string{"]]"})
	case *syntax.BinaryCmd:
		l.chain(node)
	default:
		l.compound(node)
	}
	for _, redirect := range s.Redirs {
		l.redirect(&command, redirect)
	}
	l.add(command)
}

// chain lists commands that are joined by "|", "&&" or "||". Their tree is as deep as the chain is long, so it loops.
func (l *lister) chain(last *syntax.BinaryCmd) {
	var links []*syntax.BinaryCmd
	for link, ok := last, true; ok; link, ok = link.X.Cmd.(*syntax.BinaryCmd) {
		links = append(links, link)
	}
	l.statement(links[len(links)-1].X)
	for _, link := range slices.Backward(links) {
		if link.Op == syntax.Pipe || link.Op == syntax.PipeAll {
			l.pipe()
		} else {
			l.endPipeline()
		}
		l.statement(link.Y)
	}
}

// compound lists the commands inside another.
func (l *lister) compound(node syntax.Command) {
	switch node := node.(type) {
	case *syntax.Block:
		l.list(node.Stmts)
	case *syntax.Subshell:
		l.list(node.Stmts)
	case *syntax.IfClause:
		for branch := node; branch != nil; branch = branch.Else {
			l.list(branch.Cond)
			l.list(branch.Then)
		}
	case *syntax.CaseClause:
		for _, item := range node.Items {
			l.list(item.Stmts)
		}
	case *syntax.WhileClause:
		keyword := "while"
		if node.Until {
			keyword = "until"
		}
		l.loop([]string{keyword}, slices.Concat(node.Cond, node.Do))
	case *syntax.ForClause:
		head := []string{"for"}
		if over, ok := node.Loop.(*syntax.WordIter); ok {
			head = append(head, over.Name.Value)
			if over.InPos.IsValid() {
				head = append(append(head, "in"), l.words(over.Items...)...)
			}
		}
		l.loop(head, node.Do)
	case *syntax.FuncDecl:
		l.statement(node.Body)
	case *syntax.TimeClause:
		l.statement(node.Stmt)
	case *syntax.CoprocClause:
		l.statement(node.Stmt)
	}
}

func (l *lister) loop(head []string, body []*syntax.Stmt) {
	l.add(Command{Words: head})
	l.endPipeline()
	l.list(body)
}

func (l *lister) redirect(command *Command, redirect *syntax.Redirect) {
	target, stream := l.words(redirect.Word)[0], "1"
	switch redirect.Op {
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
	case syntax.RdrInOut:
		stream = "0"
	case syntax.DplOut:
		if isDescriptor(target) {
			return
		}
	case syntax.Hdoc, syntax.DashHdoc:
		l.parsed = max(l.parsed, l.offset(redirect.End()))
		return
	default:
		return
	}
	if redirect.N != nil {
		stream = redirect.N.Value
	}
	command.Outputs = append(command.Outputs, target)
	command.Redirected = command.Redirected || stream == "1"
}

// isDescriptor reports whether the word after ">&" names an open stream, and not a file.
func isDescriptor(word string) bool {
	return strings.Trim(word, "0123456789-") == "" || word[0] == '$'
}

// words unquotes words, and has the commands of their process substitutions listed after the pipeline.
func (l *lister) words(words ...*syntax.Word) (texts []string) {
	for _, word := range words {
		texts = append(texts, l.unquote(word))
		for _, part := range word.Parts {
			if process, ok := part.(*syntax.ProcSubst); ok {
				l.substituted = append(l.substituted, process.Stmts...)
			}
		}
	}
	return texts
}

func (l *lister) assignments(assignments []*syntax.Assign) (texts []string) {
	for _, assignment := range assignments {
		if value := assignment.Value; value != nil {
			texts = append(texts, l.between(assignment.Pos(), value.Pos())+l.words(value)[0])
		} else {
			texts = append(texts, l.between(assignment.Pos(), assignment.End()))
		}
	}
	return texts
}

// operands are the words of a [[ test ]], without its operators.
func (l *lister) operands(test *syntax.TestClause) (texts []string) {
	syntax.Walk(test, func(node syntax.Node) bool {
		word, isWord := node.(*syntax.Word)
		if isWord {
			texts = append(texts, l.words(word)...)
		}
		return !isWord
	})
	return texts
}
