package gitexec

import (
	"io/fs"
	"os"
	"path/filepath"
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
