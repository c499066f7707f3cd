package chat

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"timemachine/plugin/advice"
	"timemachine/plugin/text"
)

// How much of each string in a line is read: enough for ids and a first line, or for a whole message.
const (
	shortStrings = 400
	wholeStrings = 1 << 20
)

// Limits on a conversation, since the offset of each line is held in memory.
const (
	largestTranscript = 16 << 30
	mostLines         = 5_000_000
)

func tooLarge(limit string) error {
	return advice.Errorf("Its files can still be taken back with: tm rewind",
		"the conversation has more than %s; nothing was changed", limit)
}

// lineShortener reduces a line of JSON of any length to a small one of the same shape, whose strings are cut.
type lineShortener struct {
	limit int
	out   []byte

	depth, kept      int
	inString, escape bool
	// valueAt is where in out the present top-level value starts. One that is still too large becomes null.
	valueAt  int
	dropping bool
}

func (s *lineShortener) write(chunk []byte) {
	const largestValue = 4 << 20
	for len(chunk) > 0 {
		if s.inString && !s.escape && s.kept > s.limit {
			if quote := bytes.IndexByte(chunk, '"'); quote != 0 {
				skip := len(chunk)
				if quote > 0 {
					skip = quote
				}
				backslashes := skip - len(bytes.TrimRight(chunk[:skip], `\`))
				s.escape = backslashes%2 == 1
				chunk = chunk[skip:]
				continue
			}
		}
		c, keep := chunk[0], true
		chunk = chunk[1:]
		switch {
		case s.inString:
			keep = s.takeInString(c)
		case c == '"':
			s.inString, s.kept = true, 0
		case c == '{' || c == '[':
			s.depth++
			if s.depth == 2 {
				s.valueAt = len(s.out)
			}
		case c == '}' || c == ']':
			s.depth--
			if s.depth == 1 && s.dropping {
				s.dropping, keep = false, false
			}
		}
		if keep && !s.dropping && len(s.out) < 2*largestValue {
			s.out = append(s.out, c)
		}
		if s.depth > 1 && !s.dropping && len(s.out)-s.valueAt > largestValue {
			s.out, s.dropping = append(s.out[:s.valueAt], "null"...), true
		}
	}
}

func (s *lineShortener) takeInString(c byte) (keep bool) {
	if c == '"' && !s.escape {
		s.inString = false
		return true
	}
	s.escape = c == '\\' && !s.escape
	s.kept++
	if s.kept == s.limit+1 && !s.dropping { // The cut must not fall inside an escape.
		const longestEscape = len(`\u0000`)
		tail := s.out[len(s.out)-longestEscape:]
		if i := bytes.IndexByte(tail, '\\'); i >= 0 {
			s.out = bytes.TrimRight(s.out[:len(s.out)-longestEscape+i], `\`)
		}
	}
	return s.kept <= s.limit
}

// errEnough stops eachLine early, and is no failure.
var errEnough = errors.New("enough")

// eachLine decodes every line into a new T, as far as it can, and visits it with the offset of its end.
func eachLine[T any](r io.Reader, limit int, visit func(line *T, end int64) error) error {
	in := bufio.NewReaderSize(r, 256<<10)
	s := lineShortener{limit: limit}
	for start, end, count := int64(0), int64(0), 0; ; {
		chunk, err := in.ReadSlice('\n')
		end += int64(len(chunk))
		s.write(chunk)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil && err != io.EOF {
			return err
		} else if end == start {
			return nil
		}
		count++
		if count > mostLines {
			return tooLarge(text.Count(mostLines, "line"))
		}
		var line T
		// A line that cannot be decoded is still visited.
		_ = json.Unmarshal(bytes.TrimPrefix(s.out, []byte("\ufeff")), &line)
		if err := visit(&line, end); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
		s, start = lineShortener{limit: limit, out: s.out[:0]}, end
	}
}

// copyLines copies lines, passing the start of each to keep. Keep returns what to write in place of that start, or
// nil to drop the line.
func copyLines(w io.Writer, r io.Reader, keep func(number int, start []byte) []byte) error {
	in := bufio.NewReaderSize(r, 256<<10)
	kept, atStart := true, true
	for number := 0; ; {
		chunk, err := in.ReadSlice('\n')
		if atStart && len(chunk) > 0 {
			chunk = keep(number, chunk)
			kept, number = chunk != nil, number+1
		}
		if kept {
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		}
		atStart = err == nil
		if err == io.EOF {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// renamer gives a session another id, wherever that is the whole value of a key such as sessionId or thread_id.
// Inside a message's text the quotes are escaped, so nothing there matches.
type renamer struct {
	w        io.Writer
	old      []string
	new      string
	heldBack []byte
}

func (r *renamer) Write(data []byte) (int, error) {
	const longestMatch = 100
	r.heldBack = append(r.heldBack, data...)
	for _, old := range r.old {
		for _, key := range []string{`d":"`, `d": "`} {
			if value := []byte(key + old + `"`); bytes.Contains(r.heldBack, value) {
				r.heldBack = bytes.ReplaceAll(r.heldBack, value, []byte(key+r.new+`"`))
			}
		}
	}
	ready := len(r.heldBack)
	if !bytes.HasSuffix(data, []byte("\n")) {
		ready = max(0, ready-longestMatch)
	}
	_, err := r.w.Write(r.heldBack[:ready])
	r.heldBack = append(r.heldBack[:0], r.heldBack[ready:]...)
	return len(data), err
}

// finish ends the last line if the source did not.
func (r *renamer) finish() (err error) {
	if len(r.heldBack) > 0 {
		_, err = r.Write([]byte("\n"))
	}
	return err
}
