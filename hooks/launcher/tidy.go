package launcher

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// markAge is how long a session's notes and marks, and a dead process's pipe, are kept.
const markAge = 8 * 24 * time.Hour

// tidy removes old sessions' marks, and the builds of roots that are gone: each plugin update has a new root.
func (p plugin) tidy() error {
	for _, name := range []string{"notes", "told", "pipes"} {
		removeOld(p.path(name))
	}
	return filepath.WalkDir(p.builds, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == p.builds || !entry.IsDir() || entry.Name() != buildFolder {
			return nil
		}
		root := strings.TrimPrefix(filepath.Dir(path), p.builds)
		if _, err := os.Stat(root); root != "" && errors.Is(err, fs.ErrNotExist) {
			_ = os.RemoveAll(path) // The next session tries again.
		}
		return fs.SkipDir
	})
}

// removeOld removes what is older than markAge in a folder, but no folder that still holds something.
func removeOld(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := entry.Info() // Emptying a folder would change its date.
		if entry.IsDir() {
			removeOld(path)
		}
		if err == nil && time.Since(info.ModTime()) > markAge {
			_ = os.Remove(path)
		}
	}
}
