package testrun

import "strings"

// simpleCommand is the words of one program call, without quotes or redirections.
type simpleCommand struct {
	words      []string
	redirected bool // its standard output goes to a file
}

// pipeline is commands joined by "|". In `(a; b) | tail` and `done | tail`,
// the first has no words and stands for the group that came before.
type pipeline []simpleCommand

// shellLexer knows enough of the shell to tell programs from their arguments.
// It expands nothing and accepts any input.
type shellLexer struct {
	rest      string
	pipelines []pipeline
	pipeline  pipeline
	command   simpleCommand
	hereEnds  []string // the delimiters of here-documents that start on the next line
}

func splitPipelines(script string) []pipeline {
	l := shellLexer{rest: script}
	for l.rest != "" {
		l.next()
	}
	l.endPipeline()
	return l.pipelines
}

func (l *shellLexer) next() {
	switch {
	case l.take(" "), l.take("\t"), l.take("\r"), l.take("\\\n"):
	case l.take("#"):
		l.rest = l.rest[len(before(l.rest, "\n")):]
	case l.take("\n"):
		l.skipHereDocuments()
		if len(l.command.words) > 0 || len(l.pipeline) == 0 { // a line may end in "|"
			l.endPipeline()
		}
	case l.redirection():
	case l.take("&&"), l.take("||"), l.take(";"), l.take("&"), l.take("("), l.take(")"):
		l.endPipeline()
	case l.take("|&"), l.take("|"):
		l.pipeline, l.command = append(l.pipeline, l.command), simpleCommand{}
	default:
		word := l.word()
		isKeyword := isOneOf(word, "{", "}", "!", "if", "then", "elif", "else", "fi", "do", "done")
		if !isKeyword || len(l.command.words) > 0 {
			l.command.words = append(l.command.words, word)
		}
	}
}

func (l *shellLexer) take(prefix string) (found bool) {
	l.rest, found = strings.CutPrefix(l.rest, prefix)
	return found
}

func (l *shellLexer) endPipeline() {
	if len(l.command.words) > 0 || l.command.redirected {
		l.pipeline = append(l.pipeline, l.command)
	}
	if len(l.pipeline) > 0 {
		l.pipelines = append(l.pipelines, l.pipeline)
	}
	l.pipeline, l.command = nil, simpleCommand{}
}

// redirection takes one redirection with its target, if one is next.
func (l *shellLexer) redirection() bool {
	stream := byte('1')
	if len(l.rest) > 1 && strings.IndexByte(digits+"&", l.rest[0]) >= 0 && l.rest[1] == '>' {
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
		l.target()
		l.command.redirected = l.command.redirected || stream == '1' || stream == '&'
	default:
		return false
	}
	return true
}

func (l *shellLexer) target() string {
	l.rest = strings.TrimLeft(l.rest, " \t")
	return l.word()
}

func (l *shellLexer) skipHereDocuments() {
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
func (l *shellLexer) word() string {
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
