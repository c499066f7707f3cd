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

// markTransaction clears away the locks of an earlier one, and marks the start of this one. end removes the mark.
func (rs RefStore) markTransaction() (end func()) {
	mark := filepath.Join(rs.repo.Vault, "timemachine", "transaction.lock")
	if info, err := os.Lstat(mark); err == nil && !rs.clearAbandoned(info.ModTime()) {
		return func() {} // The earlier mark is still needed.
	}
	_ = os.WriteFile(mark, nil, 0o600) // Without it, git tells the user which lock to remove.
	return func() { _ = os.Remove(mark) }
}

// clearAbandoned reports whether no lock of the transaction that began then is left.
func (rs RefStore) clearAbandoned(began time.Time) (cleared bool) {
	tables, _ := fs.Glob(os.DirFS(rs.repo.Vault), "reftable/*.lock")
	cleared = true
	for _, name := range append(tables, "packed-refs.new", "packed-refs.lock") {
		path := filepath.Join(rs.repo.Vault, name)
		if info, err := os.Lstat(path); err == nil && !info.ModTime().Before(began) && info.ModTime().Sub(began) < takenWithin {
			cleared = time.Since(info.ModTime()) > abandonedAfter && os.Remove(path) == nil && cleared
		}
	}
	return cleared
}

// longestRefLock is the age at which a lock on one of tm's own refs counts as abandoned. A younger one may be that
// of a git gc, which would go on to delete what tm wrote in the meantime.
const longestRefLock = 2 * time.Second

// awaitRefLocks waits for the locks that are now on tm's own refs among those named, and removes those that stay too long.
func (rs RefStore) awaitRefLocks(refs []string) {
	locks := map[string]time.Time{}
	for _, ref := range refs {
		path := filepath.Join(rs.repo.Vault, ref+".lock")
		if lock, err := os.Lstat(path); err == nil && strings.HasPrefix(ref, "refs/timemachine") {
			locks[path] = lock.ModTime()
		}
	}
	for began := time.Now(); len(locks) > 0; time.Sleep(5 * time.Millisecond) {
		for path, taken := range locks {
			if lock, err := os.Lstat(path); err != nil || !lock.ModTime().Equal(taken) {
				delete(locks, path)
			} else if max(time.Since(taken), time.Since(began)) > longestRefLock { // The clock may have gone back.
				_ = os.Remove(path) // Otherwise git names it.
				delete(locks, path)
			}
		}
	}
}
