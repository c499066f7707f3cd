package launcher

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var errSourceChanged = errors.New("the source has changed")

// checkStamp fails unless the source is what the binary was built from.
func (p plugin) checkStamp() error {
	stamp, err := os.ReadFile(p.path("stamp"))
	if err != nil {
		return err
	}
	sum, _, err := fingerprint(p.root)
	if err == nil && sum != string(stamp) {
		return errSourceChanged
	}
	return err
}

// writeStamp records the source of the build that has just ended. If any of it was written since the build began,
// the binary may lack that change. Then there is no stamp, and the next session builds again.
func (p plugin) writeStamp() error {
	began, err := os.Stat(p.path("began"))
	if err != nil {
		return err
	}
	sum, written, err := fingerprint(p.root)
	if err != nil {
		return err
	}
	// A date in the future is from another machine's clock, and would have every session build.
	now := time.Now()
	if slices.ContainsFunc(written, func(t time.Time) bool { return t.After(began.ModTime()) && !t.After(now) }) {
		return errSourceChanged
	}
	return os.WriteFile(p.path("stamp"), []byte(sum), 0o666)
}

// fingerprint sums up the source's names and contents. It also gives the dates of its files and folders.
func fingerprint(root string) (sum string, written []time.Time, err error) {
	digest := sha256.New()
	err = walkSource(root, func(name string, entry fs.DirEntry) {
		// What cannot be read cannot be built from either, and counts as empty.
		if entry.Type().IsRegular() {
			content, _ := os.ReadFile(filepath.Join(root, name))
			_, _ = fmt.Fprintf(digest, "%q %x\n", name, sha256.Sum256(content))
		}
		if info, err := entry.Info(); err == nil {
			written = append(written, info.ModTime())
		}
	})
	return fmt.Sprintf("%x\n", digest.Sum(nil)), written, err
}

// walkSource visits the files and folders that a build may read, in order, by their names from the root.
// Any file in a source folder may be embedded, so all but tests count.
func walkSource(root string, visit func(name string, entry fs.DirEntry)) error {
	top, err := os.ReadDir(root)
	for _, start := range top {
		// Starting at each name of the root follows it if it is a link.
		_ = fs.WalkDir(os.DirFS(root), start.Name(), func(name string, entry fs.DirEntry, err error) error {
			if err == nil && isSource(name, entry) {
				visit(name, entry)
			} else if err == nil && entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
	return err
}

func isSource(name string, entry fs.DirEntry) bool {
	switch name {
	case "go.mod", "go.sum", ".claude-plugin", ".claude-plugin/manifest.go", ".claude-plugin/plugin.json":
		return true
	}
	switch {
	case name[0] == '.':
		return false
	case entry.IsDir():
		return entry.Name() != "node_modules" && entry.Name() != "testdata"
	}
	return strings.Contains(name, "/") && !strings.HasSuffix(name, "_test.go")
}
