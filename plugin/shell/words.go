package shell

import (
	"iter"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const operators = ";&|()<>"

// Words splits a line into its words, without their quotes. It reports false if the
// line holds an operator, which a shell would not pass on as a word.
//
// The line may be one that is still being typed: a quote can be open, and "#" starts no comment.
func Words(line string) (words []string, ok bool) {
	s := source{text: strings.TrimSpace(line), escapesAll: true}
	readings := []map[byte]byte{quotesOnly('#')}
	if strings.Contains(line, "$(") { // Inside a substitution, operators are part of the word.
		readings = append(readings, map[byte]byte{'#': '_', '<': ' ', '>': ' '})
	}
	for _, masks := range readings {
		words, ok = nil, true
		for gap, word := range s.split(masks) {
			ok = strings.Trim(strings.ReplaceAll(gap, "\\\n", ""), " \t\r\n") == ""
			if !ok || word == nil {
				break
			}
			words = append(words, s.unquote(word))
		}
		if ok {
			return words, true
		}
	}
	return nil, false
}

// quotesOnly masks all that can make a syntax error, and the other bytes given. Quotes and backslashes are left.
func quotesOnly(others ...byte) map[byte]byte {
	masks := map[byte]byte{'$': '_', '`': '_', '[': '_'}
	for _, operator := range []byte(operators) {
		masks[operator] = ' '
	}
	for _, other := range others {
		masks[other] = '_'
	}
	return masks
}

// split yields each word with the text before it, back to the previous word. Last it yields the remaining text,
// with a nil word.
func (s source) split(masks map[byte]byte) iter.Seq2[string, *syntax.Word] {
	return func(yield func(string, *syntax.Word) bool) {
		end := 0
		parser := syntax.NewParser(syntax.RecoverErrors(1)) // The one error allowed is an open quote.
		for word, err := range parser.WordsSeq(masked(s.text, masks)) {
			if err != nil {
				break
			}
			if !yield(s.text[end:max(end, s.offset(word.Pos()))], word) {
				return
			}
			end = s.offset(word.End())
		}
		yield(s.text[end:], nil)
	}
}

// guess lists the commands of a text that is not Bash: one that was cut short, redacted, or meant for another shell.
// It stops where a here-document starts, so as not to take its lines for commands.
func (l *lister) guess(text string) {
	keywords := []string{"{", "}", "!", "if", "then", "elif", "else", "fi", "do", "done"}
	s := source{text: text}
	var command Command
	hereDocument := false
	for gap, node := range s.split(quotesOnly()) {
		gap = strings.ReplaceAll(gap, "\\\n", "")
		if node == nil || hereDocument && strings.Contains(gap, "\n") {
			break
		}
		separator, redirection := cutRedirection(gap)
		stream := "1"
		if n := len(command.Words) - 1; n >= 0 && redirection != "" && gap[0] == redirection[0] &&
			len(command.Words[n]) == 1 && isDescriptor(command.Words[n]) {
			stream, command.Words = command.Words[n], command.Words[:n]
		}
		if separator != "" {
			l.add(command)
			command = Command{}
			if slices.Contains([]string{"|", "|&"}, strings.TrimRight(separator, "\n")) {
				l.pipe()
			} else {
				l.endPipeline()
			}
		}
		switch word := s.unquote(node); {
		case redirection == "" && (len(command.Words) > 0 || !slices.Contains(keywords, word)):
			command.Words = append(command.Words, word)
		case redirection == "<<":
			hereDocument = true
		case strings.Contains(redirection, ">") && (redirection != ">&" || !isDescriptor(word)):
			command.Outputs = append(command.Outputs, word)
			command.Redirected = command.Redirected || stream == "1"
		}
	}
	l.add(command)
	l.endPipeline()
}

// cutRedirection splits the operators between two words into those that end a command, and a redirection after
// them.
func cutRedirection(gap string) (separator, redirection string) {
	gap = strings.Map(func(r rune) rune {
		if r != '\n' && !strings.ContainsRune(operators, r) {
			return -1
		}
		return r
	}, gap)
	for _, operator := range []string{"&>>", "<<<", "&>", ">>", ">|", ">&", "<<", "<&", ">", "<"} {
		if before, found := strings.CutSuffix(gap, operator); found {
			return before, operator
		}
	}
	return gap, ""
}
