package store_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"timemachine/plugin/store"
)

func TestARewrittenCacheHasJustItsLastContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "folder", "cache")
	refused := errors.New("refused")
	want := ""
	for _, content := range []string{"a long first content", "second", "3", "refused", "", "longer than all before it"} {
		err := store.RewriteCache(path, func(w io.Writer) error {
			if _, err := io.WriteString(w, content); content != "refused" {
				return err
			}
			return refused
		})
		if content != "refused" {
			want = content
		}
		got, readErr := os.ReadFile(path)
		if (content == "refused") != errors.Is(err, refused) || readErr != nil || string(got) != want {
			t.Errorf("after writing %q (%v), it holds %q (%v), want %q", content, err, got, readErr, want)
		}
	}
}
