package predecode

import (
	"os"
	"strings"
	"testing"
)

func TestReadGivesWhatTheFileHoldsNow(t *testing.T) {
	path, decoded := t.TempDir()+"/cache", 0
	d := Decoder[string]{Decode: func(content []byte) *string {
		decoded++
		return new(string(content))
	}}
	write := func(content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(when, want string, decodings int) {
		t.Helper()
		decoded = 0
		got := d.Read(path)
		if *got != want || decoded != decodings {
			t.Errorf("%s: read %.9q with %d decodings, want %.9q with %d", when, *got, decoded, want, decodings)
		}
		*got = "changed by the caller"
	}
	write("one")
	d.Prepare(path, 1)
	expect("prepared", "one", 0)
	expect("again", "one", 1)

	d.Prepare(path, 2)
	expect("the first of two", "one", 0)
	expect("the second of two", "one", 0)

	d.Prepare(path, 2)
	write("two")
	expect("rewritten", "two", 1)
	d.Prepare(path, 1)
	expect("prepared anew", "two", 0)

	d.Prepare(path, 1)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	expect("removed", "", 1)

	large := strings.Repeat("x", 2<<20)
	write(large)
	d.Prepare(path, 1)
	expect("large", large, 1)
}
