package gitexec

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A git that is killed during a transaction leaves behind locks that all refs share. They would stop the user's git
// too. A lock does not name its owner, so tm removes one only if it was taken just after one of tm's transactions
// began, that transaction never ended, and the lock is far older than git ever holds one.
const (
	takenWithin    = 10 * time.Second
	abandonedAfter = 30 * time.Second
)

func (rs RefStore) transactionMark() string {
	return filepath.Join(rs.repo.StoreGitDir, "timemachine", "transaction.lock")
}

// markTransaction removes the locks that an earlier transaction left, and marks the start of this one.
// Calling end takes the mark away.
func (rs RefStore) markTransaction() (end func()) {
	mark := rs.transactionMark()
	if info, err := os.Lstat(mark); err == nil && !rs.clearAbandoned(info.ModTime()) {
		return func() {} // The earlier mark is still needed.
	}
	// The file is used again and again: ext4 can be slow to make files where many have just been deleted.
	ended := filepath.Join(filepath.Dir(mark), "transaction-ended.lock")
	_, _ = os.WriteFile(ended, nil, 0o600), Replace(ended, mark) // Without it, git tells the user which lock to remove.
	return func() { _ = Replace(mark, ended) }
}

// clearAbandoned removes the abandoned locks of a transaction that began at the given time. It reports whether none
// is left.
func (rs RefStore) clearAbandoned(began time.Time) (cleared bool) {
	tables, _ := fs.Glob(os.DirFS(rs.repo.StoreGitDir), "reftable/*.lock")
	cleared = true
	for _, name := range append(tables, "packed-refs.new", "packed-refs.lock") {
		path := filepath.Join(rs.repo.StoreGitDir, name)
		info, err := os.Lstat(path)
		if err != nil || info.ModTime().Before(began) || info.ModTime().Sub(began) >= takenWithin {
			continue
		}
		if time.Since(info.ModTime()) <= abandonedAfter || os.Remove(path) != nil {
			cleared = false
		}
	}
	return cleared
}

// maxRefLockAge is the age at which a lock on one of tm's own refs counts as abandoned. A younger lock may belong
// to a running git gc. If tm broke it, that gc would delete what tm wrote next.
const maxRefLockAge = 2 * time.Second

// awaitRefLocks waits for the current locks on the named refs to go, and removes any that outlives maxRefLockAge.
// It looks only at tm's own refs.
func (rs RefStore) awaitRefLocks(refs []string) {
	locks := map[string]time.Time{}
	for _, ref := range refs {
		path := filepath.Join(rs.repo.StoreGitDir, ref+".lock")
		if lock, err := os.Lstat(path); err == nil && strings.HasPrefix(ref, "refs/timemachine") {
			locks[path] = lock.ModTime()
		}
	}
	for began := time.Now(); len(locks) > 0; time.Sleep(5 * time.Millisecond) {
		for path, taken := range locks {
			if lock, err := os.Lstat(path); err != nil || !lock.ModTime().Equal(taken) {
				delete(locks, path)
			} else if max(time.Since(taken), time.Since(began)) > maxRefLockAge { // The clock may have gone back.
				_ = os.Remove(path) // If this fails, git's error names the lock.
				delete(locks, path)
			}
		}
	}
}
