package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"

	"timemachine/plugin/store"
)

// eachLine visits the lines from an offset on, without their endings. A line is valid
// only during its visit. A file that is not there has no lines.
func eachLine(path string, offset int64, visit func(line []byte, offset int64, whole bool)) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	return scanLines(file, maxLineBytes, func(line []byte, start int64, whole bool) {
		visit(line, offset+start, whole)
	})
}

// maxLineBytes has room for a step that changes millions of files.
const maxLineBytes = 1 << 30

// scanLines visits each line. A line over the limit is passed as an empty one, which no caller takes for a record.
func scanLines(r io.Reader, limit int, visit func(line []byte, offset int64, whole bool)) error {
	in := bufio.NewReaderSize(r, 64<<10)
	var long []byte
	for start, end := int64(0), int64(0); ; {
		line, err := in.ReadSlice('\n')
		end += int64(len(line))
		partial := errors.Is(err, bufio.ErrBufferFull)
		if end-start > int64(limit) {
			long, line = nil, nil
		} else if partial || len(long) > 0 {
			long = append(long, line...)
			line = long
		}
		if partial {
			continue
		} else if err != nil && err != io.EOF {
			return err
		} else if end > start {
			visit(bytes.TrimSuffix(line, []byte("\n")), start, err == nil)
		}
		if err != nil {
			return nil
		}
		start, long = end, long[:0]
	}
}

// Stored is a record as it was read, without its output.
type Stored struct {
	Record
	// OutputAt is where ReadOutput finds the output, counted from 1, or 0 if there is none.
	OutputAt int64
}

// Inside a JSON string a quote is escaped, so this can only be the key itself.
var outputKey = []byte(`,"output":"`)

// batch is a run of lines that one goroutine decodes.
type batch struct {
	text    []byte
	ends    []int
	records []Stored
	decoded sync.WaitGroup
}

func (b *batch) add(line []byte, offset int64) {
	var record Stored
	if statedHash(line) != "" { // Cut the hash off. Record has no field for it, and the decoder is slow to learn that.
		b.text, line = append(b.text, '{'), line[bodyStart:]
	}
	if head, _, found := bytes.Cut(line, outputKey); found && bytes.HasSuffix(line, []byte(`"}`)) {
		b.text, record.OutputAt = append(append(b.text, head...), '}'), offset+1
	} else {
		b.text = append(b.text, line...)
	}
	b.ends, b.records = append(b.ends, len(b.text)), append(b.records, record)
}

func (b *batch) decode() {
	start := 0
	for i, end := range b.ends {
		if json.Unmarshal(b.text[start:end], &b.records[i].Record) != nil {
			b.records[i].Type = ""
		}
		start = end
	}
}

// ReadAll visits a session's records in order, passing over lines that are not records.
// A record is valid only during its visit. Decoding is most of the cost of a long timeline,
// so it is spread over the processors.
func ReadAll(s *store.Store, key Key, visit func(*Stored)) error {
	const batchLines = 256
	var queue []*batch
	next := &batch{}
	finishOldest := func() *batch {
		b := queue[0]
		queue = queue[1:]
		b.decoded.Wait()
		for i := range b.records {
			if b.records[i].Type != "" {
				visit(&b.records[i])
			}
		}
		b.text, b.ends, b.records = b.text[:0], b.ends[:0], b.records[:0]
		return b
	}
	send := func() {
		next.decoded.Go(next.decode)
		queue = append(queue, next)
		next = &batch{}
		if len(queue) > 2*runtime.GOMAXPROCS(0) {
			next = finishOldest()
		}
	}
	err := eachLine(Path(s, key), 0, func(line []byte, offset int64, _ bool) {
		next.add(line, offset)
		if len(next.ends) == batchLines {
			send()
		}
	})
	send()
	for len(queue) > 0 {
		finishOldest()
	}
	return err
}

// ReadOutput returns the output of the record at an offset that ReadAll gave.
func ReadOutput(s *store.Store, key Key, at int64) (string, error) {
	if at == 0 {
		return "", nil
	}
	file, err := os.Open(Path(s, key))
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(at-1, io.SeekStart); err != nil {
		return "", err
	}
	var record Record
	err = json.NewDecoder(file).Decode(&record)
	return record.Output, err
}
