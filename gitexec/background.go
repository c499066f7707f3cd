package gitexec

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// backgroundStore is the work of syncing and naming a writer's objects, while the writer's caller goes on. Whatever
// could need those objects waits for it first: each start of git in the Repo, and each of its writers.
type backgroundStore struct {
	done chan struct{}
	err  error
	// commits are among its objects.
	commits []unnamedObject
}

// latestStore is the Repo's latest backgroundStore.
type latestStore struct {
	atomic.Pointer[backgroundStore]
}

// wait returns once no objects are being stored in the background. A failure lasts until its writer is closed.
func (s *latestStore) wait() error {
	if s == nil {
		return nil
	}
	store := s.Load()
	if store == nil {
		return nil
	}
	<-store.done
	return store.err
}

// FlushInBackground follows StartCommit. The objects are there for any git that this Repo starts, and for others
// after Flush or RefTransaction.CommitAfter.
func (w *Writer) FlushInBackground() error {
	l := w.loose
	if err := l.background.wait(); err != nil || l.failed != nil {
		return cmp.Or(l.wait(), err)
	}
	commits := slices.DeleteFunc(slices.Clone(l.unnamed), func(o unnamedObject) bool { return !o.isCommit })
	store := &backgroundStore{done: make(chan struct{}), commits: commits}
	w.storing = store
	l.background.Store(store)
	go func() {
		defer close(store.done)
		store.err = l.syncAndName()
	}()
	return nil
}
