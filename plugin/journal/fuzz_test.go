package journal

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"timemachine/plugin/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write adds records to the session "s", and returns its journal.
func write(t testing.TB, s *store.Store, records ...Record) []byte {
	log, err := Open(s, "s")
	must(t, err)
	for _, r := range records {
		log.Add(r)
	}
	must(t, log.Flush())
	content, err := os.ReadFile(Path(s, "s"))
	must(t, err)
	return content
}

func sample(t testing.TB, s *store.Store) []byte {
	return write(t, s, Record{Type: Header, Format: store.Format, Session: "s"}, Record{Type: Prompt, Text: "go"},
		Record{Type: Start, Step: 1, Call: "c", Mark: Mark{ID: 1}}, Record{Type: End, Step: 1, Status: Background, Output: "out"})
}

// Whatever a journal holds, the next record can be added and read, and a copy either is refused or has a sound chain.
func FuzzJournal(f *testing.F) {
	s := &store.Store{Dir: f.TempDir()}
	good := sample(f, s)
	f.Add(good)
	f.Add([]byte{})
	f.Add(good[:len(good)-9])
	f.Add([]byte(`{"seq":9223372036854775807,"type":"end"}` + "\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		must(t, Delete(s, "s"))
		must(t, os.WriteFile(Path(s, "s"), content, 0o600))
		if _, err := Open(s, "s"); err != nil {
			if !strings.Contains(err.Error(), "has format") {
				t.Fatal(err)
			}
			return
		}
		write(t, s, Record{Type: End, Text: "new", Output: "its output"})
		var last Stored
		must(t, ReadAll(s, "s", func(r *Stored) { last = *r }))
		if output, err := ReadOutput(s, "s", last.OutputAt); last.Text != "new" || last.Seq < 1 || output != "its output" {
			t.Fatalf("the last record is %+v, with the output %q, %v", last, output, err)
		}
		_, _, err := Verify(s, "s")
		must(t, err)
		copied, err := Rewrite(content, func(*Record) error { return nil })
		if err != nil {
			return
		}
		must(t, Delete(s, "s"))
		must(t, os.WriteFile(Path(s, "s"), copied, 0o600))
		if records, findings, err := Verify(s, "s"); err != nil || len(findings) > 0 || records != bytes.Count(copied, []byte("\n")) {
			t.Fatalf("the copy %s has %d records, %v, %v", copied, records, findings, err)
		}
	})
}

// No edit goes unnoticed.
func FuzzEditedJournal(f *testing.F) {
	f.Add(uint16(60), uint16(1), []byte("x"))
	f.Add(uint16(0), uint16(200), []byte{})
	s := &store.Store{Dir: f.TempDir()}
	good := sample(f, s)
	f.Fuzz(func(t *testing.T, at, length uint16, put []byte) {
		from := int(at) % len(good)
		edited := slices.Concat(good[:from], put, good[min(len(good), from+int(length)):])
		must(t, os.WriteFile(Path(s, "s"), edited, 0o600))
		_, findings, err := Verify(s, "s")
		must(t, err)
		// Records may be added: the chain is not signed.
		if whole := bytes.HasPrefix(append(edited, '\n'), good); !whole && len(findings) == 0 {
			t.Fatalf("nothing is found in %s", edited)
		}
	})
}

func TestALineOverTheLimitIsPassedOver(t *testing.T) {
	const limit = 100_000
	var got []string
	content := strings.Repeat("x", limit-1) + "\n" + strings.Repeat("y", 3*limit) + "\nend"
	must(t, scanLines(strings.NewReader(content), limit, func(line []byte, offset int64, whole bool) {
		got = append(got, fmt.Sprint(len(line), offset, whole))
	}))
	if want := []string{"99999 0 true", "0 100000 true", "3 400001 false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
