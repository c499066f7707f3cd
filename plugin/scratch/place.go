package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"timemachine/gitexec/proc"
)

const (
	placePrefix = "tm-check-"
	guardFlag   = "--guard-checkout"
)

// place is a temporary folder. All who use it share a lock on it, and a guard removes it once the last has gone.
type place struct {
	dir  string
	lock *flock.Flock
}

// isPlace reports whether newPlace could have made that name. A user's own "tm-check-notes" is none.
func isPlace(name string) bool {
	number, ok := strings.CutPrefix(name, placePrefix)
	_, err := strconv.ParseUint(number, 10, 32)
	return ok && err == nil
}

func lockOf(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

func newPlace() (*place, error) {
	removeAbandoned()
	dir, err := os.MkdirTemp("", placePrefix)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	p := &place{dir: dir, lock: lockOf(dir)}
	if err = p.lock.RLock(); err == nil {
		err = proc.DetachSelf(guardFlag, dir)
	}
	if err != nil {
		p.remove()
		return nil, err
	}
	return p, nil
}

func (p *place) remove() {
	_ = removeAll(p.dir) // The guard tries again.
	_ = p.lock.Unlock()
}

func guard(dir string) {
	if isPlace(filepath.Base(dir)) && lockOf(dir).Lock() == nil {
		_ = removeAll(dir)
	}
}

// removeAbandoned clears away the places whose guards died too, as when the power fails.
func removeAbandoned() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !isPlace(entry.Name()) || !entry.IsDir() {
			continue
		}
		dir := filepath.Join(os.TempDir(), entry.Name())
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
			lock := lockOf(dir)
			if free, _ := lock.TryLock(); free {
				(&place{dir: dir, lock: lock}).remove()
			}
		}
	}
}

// removeAll also removes folders that were made read-only, as Go's module cache is.
func removeAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
