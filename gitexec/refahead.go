package gitexec

import (
	"context"
	"slices"
	"time"
)

// longestAhead is how long git holds the locks of a transaction that may never be wanted. The user's own git waits four
// times as long for a ref's lock.
const longestAhead = 25 * time.Millisecond

// preparedAhead is a transaction that git prepares while its caller still works out whether it is the right one.
type preparedAhead struct {
	updates []RefUpdate
	// wanted gets the caller's decision. Once done is closed, the fields below may be read.
	wanted chan bool
	done   chan struct{}

	committed bool
	// writer is ready for another transaction, or nil.
	writer *refWriter
}

// PrepareAhead starts on the updates that CommitAfter is likely to get, for a writer that stores in the background. If
// it gets others, or none in time, these are taken back and no ref has changed. None may be a deletion, so that git
// takes no lock that all refs share.
func (t *RefTransaction) PrepareAhead(objects *Writer, updates ...RefUpdate) {
	rs, w, storing := t.repo.RefStore(), t.writer, objects.storing
	if w == nil || !w.unsynced || exists(rs.transactionMark()) { // CommitAfter clears up after a kill.
		return
	}
	a := &preparedAhead{updates: updates, wanted: make(chan bool, 1), done: make(chan struct{})}
	t.ahead, t.writer = a, nil
	rs.awaitRefLocks(namesOf(updates))
	unlink := rs.askToPrepare(w, storing, updates)
	go func() {
		defer close(a.done)
		defer unlink()
		leaveRunning := context.AfterFunc(t.ctx, func() { w.stop(context.Cause(t.ctx)) })
		release, err := rs.awaitPrepared(w, updates)
		defer release()
		if ended := err == nil && a.end(w); leaveRunning() && ended {
			a.writer = w
		} else {
			_ = w.wait() // Git takes back what it has prepared. CommitAfter tries again, and reports a failure.
		}
	}()
}

// end commits or aborts, and reports whether git has done so.
func (a *preparedAhead) end(w *refWriter) bool {
	select {
	case wanted := <-a.wanted:
		if wanted {
			a.committed = w.send("", "commit")
			return a.committed
		}
	case <-time.After(longestAhead):
	}
	return w.send("", "abort")
}

// settleAhead ends what PrepareAhead has begun. It reports whether that was these updates, and they are now made.
func (t *RefTransaction) settleAhead(objects *Writer, updates []RefUpdate) (committed bool) {
	a := t.ahead
	if a == nil {
		return false
	}
	a.wanted <- objects != nil && slices.Equal(updates, a.updates) && objects.Flush() == nil && t.ctx.Err() == nil
	<-a.done
	t.ahead, t.writer = nil, a.writer
	return a.committed
}
