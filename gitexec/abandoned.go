package gitexec

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A git that is killed in a transaction leaves locks that all refs share, which would stop the user's git too.
// They do not name their owner. One counts as ours if it was taken just after a transaction began that
// never ended, and has been held for far longer than git holds any.
const (
	takenWithin    = 10 * time.Second
	abandonedAfter = 30 * time.Second
)

// noteTransaction clears away the locks of an earlier one, and marks the start of this one. end removes the mark.
func (r *Repo) noteTransaction() (end func()) {
	mark := filepath.Join(r.Vault, "timemachine", "transaction.lock")
	if info, err := os.Lstat(mark); err == nil && !r.clearAbandoned(info.ModTime()) {
		return func() {} // The earlier mark is still needed.
	}
	_ = os.WriteFile(mark, nil, 0o600) // Without it, git tells the user which lock to remove.
	return func() { _ = os.Remove(mark) }
}

// clearAbandoned reports whether no lock of the transaction that began then is left.
func (r *Repo) clearAbandoned(began time.Time) (cleared bool) {
	tables, _ := fs.Glob(os.DirFS(r.Vault), "reftable/*.lock")
	cleared = true
	for _, name := range append(tables, "packed-refs.new", "packed-refs.lock") {
		path := filepath.Join(r.Vault, name)
		if info, err := os.Lstat(path); err == nil && !info.ModTime().Before(began) && info.ModTime().Sub(began) < takenWithin {
			cleared = time.Since(info.ModTime()) > abandonedAfter && os.Remove(path) == nil && cleared
		}
	}
	return cleared
}

// longestRefLock is the age at which a lock on one of tm's own refs counts as abandoned. A younger one may be that
// of a git gc, which would go on to delete what tm wrote in the meantime.
const longestRefLock = 2 * time.Second

func isAbandonedRefLock(lock fs.FileInfo) bool { return time.Since(lock.ModTime()) > longestRefLock }

// awaitRefLocks waits for the locks that are now on tm's own refs among the updates, and removes those that stay too long.
func (r *Repo) awaitRefLocks(updates []RefUpdate) {
	locks := map[string]fs.FileInfo{}
	for _, update := range updates {
		path := filepath.Join(r.Vault, update.Name+".lock")
		if lock, err := os.Lstat(path); err == nil && strings.HasPrefix(update.Name, "refs/timemachine") {
			locks[path] = lock
		}
	}
	for began := time.Now(); len(locks) > 0; time.Sleep(5 * time.Millisecond) {
		for path, lock := range locks {
			if now, err := os.Lstat(path); err != nil || !now.ModTime().Equal(lock.ModTime()) {
				delete(locks, path)
			} else if isAbandonedRefLock(lock) || time.Since(began) > longestRefLock { // The clock may have gone back.
				_ = os.Remove(path) // Otherwise git names it.
				delete(locks, path)
			}
		}
	}
}
