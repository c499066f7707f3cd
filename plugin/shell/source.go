package shell

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// masked is what the parser reads in place of a text. NUL and bytes that are not UTF-8, which it would drop or refuse,
// become underscores, and each byte in masks becomes its value. Offsets stay the same.
func masked(text string, masks map[byte]byte) io.Reader {
	copied := []byte(text)
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			copied[i] = '_'
		} else if mask, ok := masks[text[i]]; ok {
			copied[i] = mask
		}
	}
	if len(copied) < oneRead {
		return bytes.NewReader(copied)
	}
	return shallowReader{bytes.NewReader(copied)}
}

// oneRead is how much the parser reads at a time.
const oneRead = 1 << 10

// shallowReader fails when it is read from deep in a recursion. The parser's own limit on nesting lets a line of "("
// take over 32 MiB of stack.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(buffer []byte) (int, error) {
	const mostFrames = 1000
	if _, _, _, deeper := runtime.Caller(mostFrames); deeper {
		return 0, errors.New("nested too deeply")
	}
	return r.Reader.Read(buffer)
}

// source is the text as it was given. Words are cut from it, so that masks never show.
type source struct {
	text string
	// escapesAll makes a backslash escape any character, inside double quotes too.
	escapesAll bool
}

// offset converts a position to an offset in the text. A missing closing quote counts as being at the end.
func (s source) offset(pos syntax.Pos) int {
	if pos.IsRecovered() {
		return len(s.text)
	}
	offset := min(int(pos.Offset()), len(s.text))
	if offset > 0 && strings.HasPrefix(s.text[offset-1:], "\r\n") { // The parser takes the two for one.
		return offset - 1
	}
	return offset
}

func (s source) between(from, to syntax.Pos) string {
	return s.text[s.offset(from):max(s.offset(from), s.offset(to))]
}

// unquote removes a word's quotes and backslashes, and expands nothing.
func (s source) unquote(word *syntax.Word) string {
	var out strings.Builder
	s.writeParts(&out, word.Parts, false)
	return out.String()
}

func (s source) writeParts(out *strings.Builder, parts []syntax.WordPart, inQuotes bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(unescape(s.between(part.Pos(), part.End()), !inQuotes || s.escapesAll))
		case *syntax.SglQuoted:
			_, text, _ := strings.Cut(s.between(part.Left, part.Right), "'")
			if part.Dollar {
				text = decodeEscapes(text)
			}
			out.WriteString(text)
		case *syntax.DblQuoted:
			s.writeParts(out, part.Parts, true)
		case *syntax.ProcSubst: // Its commands are listed by themselves.
			out.WriteString(part.Op.String() + ")")
		default:
			out.WriteString(s.between(part.Pos(), part.End()))
		}
	}
}

// unescape removes each backslash that escapes a character. If all is false, only those count that escape inside
// double quotes.
func unescape(text string, all bool) string {
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(text, `\`)
		if after == "" {
			return out.String() + text
		}
		out.WriteString(before)
		text = after[1:]
		switch {
		case after[0] == '\n':
		case strings.HasPrefix(after, "\r\n"):
			text = after[2:]
		case all || strings.Contains("$`\"\\", after[:1]):
			out.WriteByte(after[0])
		default:
			out.WriteString(`\` + after[:1])
		}
	}
}

// decodeEscapes reads the inside of $'…'. An escape that C does not have stays as it is.
func decodeEscapes(text string) string {
	var out []byte
	for text != "" {
		r, wide, rest, err := strconv.UnquoteChar(text, '\'')
		switch {
		case text[0] != '\\' || err != nil:
			out, rest = append(out, text[0]), text[1:]
		case wide:
			out = utf8.AppendRune(out, r)
		default:
			out = append(out, byte(r))
		}
		text = rest
	}
	return string(out)
}
