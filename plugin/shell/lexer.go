// Package shell reads shell commands well enough to see what they run and name. It runs nothing.
package shell

import (
	"slices"
	"strings"
)

// Command is one program call.
type Command struct {
	// Words are without quotes or redirections.
	Words []string
	// Outputs are the files that it is redirected to; with Redirected, its standard output is.
	Outputs    []string
	Redirected bool
}

// Pipeline is commands joined by "|". In `(a; b) | tail` and `done | tail`,
// the first has no words and stands for the group that came before.
type Pipeline []Command

// lexer knows enough of the shell to tell programs from their arguments.
// It expands nothing and accepts any input.
type lexer struct {
	rest      string
	pipelines []Pipeline
	pipeline  Pipeline
	command   Command
	hereEnds  []string // the delimiters of here-documents that start on the next line
}

// Parse splits a script into its pipelines.
func Parse(script string) []Pipeline {
	l := lexer{rest: script}
	for l.rest != "" {
		l.next()
	}
	l.endPipeline()
	return l.pipelines
}

func (l *lexer) next() {
	switch {
	case l.take(" "), l.take("\t"), l.take("\r"), l.take("\\\n"):
	case l.take("#"):
		comment, _, _ := strings.Cut(l.rest, "\n")
		l.rest = l.rest[len(comment):]
	case l.take("\n"):
		l.skipHereDocuments()
		if len(l.command.Words) > 0 || len(l.pipeline) == 0 { // a line may end in "|"
			l.endPipeline()
		}
	case l.redirection():
	case l.take("&&"), l.take("||"), l.take(";"), l.take("&"), l.take("("), l.take(")"):
		l.endPipeline()
	case l.take("|&"), l.take("|"):
		l.pipeline, l.command = append(l.pipeline, l.command), Command{}
	default:
		word := l.word()
		isKeyword := slices.Contains([]string{"{", "}", "!", "if", "then", "elif", "else", "fi", "do", "done"}, word)
		if !isKeyword || len(l.command.Words) > 0 {
			l.command.Words = append(l.command.Words, word)
		}
	}
}

func (l *lexer) take(prefix string) (found bool) {
	l.rest, found = strings.CutPrefix(l.rest, prefix)
	return found
}

func (l *lexer) endPipeline() {
	if len(l.command.Words) > 0 || l.command.Redirected {
		l.pipeline = append(l.pipeline, l.command)
	}
	if len(l.pipeline) > 0 {
		l.pipelines = append(l.pipelines, l.pipeline)
	}
	l.pipeline, l.command = nil, Command{}
}

// redirection takes one redirection with its target, if one is next.
func (l *lexer) redirection() bool {
	stream := byte('1')
	if len(l.rest) > 1 && strings.IndexByte("0123456789&", l.rest[0]) >= 0 && l.rest[1] == '>' {
		stream, l.rest = l.rest[0], l.rest[1:]
	}
	switch {
	case l.take("<<<"):
		l.target()
	case l.take("<<-"), l.take("<<"):
		l.hereEnds = append(l.hereEnds, l.target())
	case l.take("<"), l.take(">&"):
		l.target()
	case l.take(">>"), l.take(">|"), l.take(">"):
		l.command.Outputs = append(l.command.Outputs, l.target())
		l.command.Redirected = l.command.Redirected || stream == '1' || stream == '&'
	default:
		return false
	}
	return true
}

func (l *lexer) target() string {
	l.rest = strings.TrimLeft(l.rest, " \t")
	return l.word()
}

func (l *lexer) skipHereDocuments() {
	for _, end := range l.hereEnds {
		for l.rest != "" {
			var line string
			line, l.rest, _ = strings.Cut(l.rest, "\n")
			if strings.TrimSpace(line) == end {
				break
			}
		}
	}
	l.hereEnds = nil
}

// word takes one word. A $(substitution) stays in it as text.
func (l *lexer) word() string {
	var word strings.Builder
	var quote byte
	depth, i := 0, 0
	for ; i < len(l.rest); i++ {
		c := l.rest[i]
		switch {
		case c == '\\' && quote != '\'' && i+1 < len(l.rest):
			i++
			word.WriteByte(l.rest[i])
			continue
		case quote != 0 && c == quote:
			quote = 0
			continue
		case quote != 0:
		case c == '\'' || c == '"' || c == '`':
			quote = c
			continue
		case c == '(' && (depth > 0 || i > 0 && l.rest[i-1] == '$'):
			depth++
		case c == ')' && depth > 0:
			depth--
		case depth == 0 && strings.IndexByte(" \t\r\n;&|()<>", c) >= 0:
			l.rest = l.rest[i:]
			return word.String()
		}
		word.WriteByte(c)
	}
	l.rest = ""
	return word.String()
}

// Words splits a line into its words, without their quotes. It reports false if the
// line holds an operator, which a shell would not pass on as a word.
func Words(line string) (words []string, ok bool) {
	l := lexer{rest: strings.TrimSpace(line)}
	for ; l.rest != ""; l.rest = strings.TrimLeft(l.rest, " \t\r\n") {
		before := l.rest
		if words = append(words, l.word()); l.rest == before {
			return nil, false
		}
	}
	return words, true
}
