package gitexec

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// refWriter is a running `git update-ref --stdin`, which takes one transaction after another.
type refWriter struct {
	*stream
	// stop ends it, also in the middle of a transaction.
	stop context.CancelCauseFunc
	// unsynced says that git syncs nothing, and reads commits from the incoming folder too. See commitOverlapped.
	unsynced bool
	// dir, started and seen say where and on what it was started, if it may be kept.
	dir     string
	started time.Time
	seen    []os.FileInfo
}

// keptWriters are those that wait between transactions, by the folder that they run in. The map is nil until
// KeepRefWriters.
var keptWriters struct {
	sync.Mutex
	waiting map[string]*refWriter
}

// KeepRefWriters lets RefStore.Begin use the git process of an earlier transaction. Release ends those that wait.
func KeepRefWriters() (release func()) {
	keptWriters.Lock()
	defer keptWriters.Unlock()
	keptWriters.waiting = map[string]*refWriter{}
	return func() {
		keptWriters.Lock()
		defer keptWriters.Unlock()
		for _, w := range keptWriters.waiting {
			w.end()
		}
		clear(keptWriters.waiting)
	}
}

// takeKeptWriter returns the writer that waits in a folder, or nil.
func takeKeptWriter(dir string) *refWriter {
	keptWriters.Lock()
	defer keptWriters.Unlock()
	defer delete(keptWriters.waiting, dir)
	return keptWriters.waiting[dir]
}

// writerGit is the git that writes refs.
func (rs RefStore) writerGit() git {
	// Newer git also runs hooks that its configuration declares, whatever core.hooksPath says.
	return rs.repo.storeGit.withConfig("hook.reference-transaction.enabled=false",
		"core.filesRefLockTimeout=1000", "core.packedRefsTimeout=1000", "reftable.lockTimeout=1000",
		"core.warnAmbiguousRefs=false") // Otherwise it looks for a ref named as each hash.
}

// hastyGit is writerGit for a transaction whose deletions can be tried again later.
func (rs RefStore) hastyGit() git { return rs.writerGit().withConfig("core.packedRefsTimeout=100") }

func startWriter(g git) (*refWriter, error) {
	ctx, stop := context.WithCancelCause(context.Background())
	s, err := g.start(ctx, "update-ref", "--no-deref", "--stdin")
	if err != nil {
		stop(err)
		return nil, err
	}
	return &refWriter{stream: s, stop: stop}, nil
}

// keepableWriter returns the writer that waits, if what git read at its start still holds, and otherwise a new one.
func (rs RefStore) keepableWriter() (w *refWriter, err error) {
	const longestLife = time.Minute
	seen := rs.readAtStart()
	w = takeKeptWriter(rs.repo.storeGit.dir)
	if w != nil && time.Since(w.started) < longestLife && !w.session.Ended() &&
		slices.EqualFunc(w.seen, seen, isUnchanged) {
		return w, nil
	}
	w.end()
	g, unsynced := rs.withoutRefSync(rs.hastyGit())
	if w, err = startWriter(g); err == nil {
		w.dir, w.started, w.seen, w.unsynced = rs.repo.storeGit.dir, time.Now(), seen, unsynced
	}
	return w, err
}

// readAtStart looks at what git does not read again: the configuration, which a new repository at the same path has
// anew, and the packs, which a collection changes. Git checks the refs' own files at each transaction.
func (rs RefStore) readAtStart() (seen []os.FileInfo) {
	for _, name := range []string{"config", "objects/pack"} {
		info, _ := os.Stat(filepath.Join(rs.repo.StoreGitDir, name))
		seen = append(seen, info)
	}
	if rs.repo.GitDir != rs.repo.CommonDir { // A linked working tree can be removed, and made anew at the same path.
		info, _ := os.Stat(filepath.Join(rs.repo.GitDir, "gitdir"))
		seen = append(seen, info)
	}
	return seen
}

func isUnchanged(a, b os.FileInfo) bool { return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) }

// send writes the commands, and reports whether git has done the last of them, which is given by its name.
func (w *refWriter) send(commands, last string) bool {
	w.ask(commands, last)
	return w.await(last)
}

func (w *refWriter) ask(commands, last string) {
	_, _ = io.WriteString(w.session.In, commands+last+"\n") // A failed write shows in failure.
}

func (w *refWriter) await(last string) bool {
	for line, ok := w.field('\n'); ok; line, ok = w.field('\n') {
		if line == last+": ok" {
			return true
		}
	}
	return false
}

// failure is why send has failed.
func (w *refWriter) failure() error { return cmp.Or(w.wait(), errNoAnswer) }

var errNoAnswer = errors.New("git update-ref: no answer")

// release has the writer wait for the next transaction if it may, and otherwise ends it.
func (w *refWriter) release() {
	const mostKept = 8
	keptWriters.Lock()
	defer keptWriters.Unlock()
	if kept := keptWriters.waiting; kept != nil && w.dir != "" && kept[w.dir] == nil && len(kept) < mostKept {
		kept[w.dir] = w
	} else {
		w.end()
	}
}

// end does not wait for git's exit. It does nothing to a nil writer.
func (w *refWriter) end() {
	if w != nil {
		w.session.Abandon()
	}
}
