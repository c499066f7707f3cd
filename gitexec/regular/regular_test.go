//go:build unix

package regular_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"timemachine/gitexec/regular"
)

func TestOnlyARegularFileOpens(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(os.WriteFile("file", []byte("text"), 0o600), os.Symlink("file", "link"),
		syscall.Mkfifo("pipe", 0o600), os.Symlink("pipe", "link to a pipe"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{
		"file": nil, "link": nil, "missing": fs.ErrNotExist,
		"pipe": regular.ErrIrregular, "link to a pipe": regular.ErrIrregular, ".": regular.ErrIrregular,
	} {
		content, err := regular.Read(name, 1)
		if !errors.Is(err, want) || want == nil && string(content) != "text" {
			t.Errorf("%s gives %q and %v, want the error %v", name, content, err, want)
		}
	}
}

func TestReadStopsOneBytePastItsLimit(t *testing.T) {
	path := t.TempDir() + "/file"
	for _, c := range []struct {
		size, limitKiB int64
		want           string
	}{
		{1024, 1, "1024 <nil>"},
		{1025, 1, "0 it is larger than 1 KiB"},
		{1<<20 + 1, regular.MiB, "0 it is larger than 1 MiB"},
	} {
		if err := os.WriteFile(path, make([]byte, c.size), 0o600); err != nil {
			t.Fatal(err)
		}
		content, err := regular.Read(path, c.limitKiB)
		if got := fmt.Sprint(len(content), " ", err); got != c.want {
			t.Errorf("%d bytes give %s, want %s", c.size, got, c.want)
		}
	}
}
