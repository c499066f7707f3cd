package snapshot

import (
	"cmp"
	"context"
	"slices"
	"time"

	"timemachine/gitexec"
)

// Large files must not use up a hook's time, or the small ones would get no snapshot. So they are stored last. Any
// that is not done by Manager.LargeUntil is left out as Pending, and StorePending stores it in the background.

// deferLarge removes from s.unread the files that must wait for the small ones, and returns them, smallest first.
func (s *scanner) deferLarge(filters map[gitexec.Path]string) (large []gitexec.Path) {
	const quickBytes = 4 * mebibyte
	size := func(path gitexec.Path) int64 { return s.items[path].Stamp.Size }
	isLarge := func(path gitexec.Path) bool { return size(path) > mebibyte && filters[path] == "" }
	var total int64
	for _, path := range s.unread {
		if isLarge(path) {
			large, total = append(large, path), total+size(path)
		}
	}
	if s.LargeUntil.IsZero() || total <= quickBytes {
		return nil
	}
	s.unread = slices.DeleteFunc(s.unread, isLarge)
	slices.SortStableFunc(large, func(a, b gitexec.Path) int { return cmp.Compare(size(a), size(b)) })
	return large
}

func (s *scanner) readLarge(ctx context.Context, large []gitexec.Path) error {
	if len(large) == 0 {
		return nil
	}
	if err := s.writer.Flush(); err != nil {
		return err
	}
	s.unread = nil
	for _, path := range large {
		if old, it := s.old[path], s.items[path]; old.Left == Pending && old.Stamp == it.Stamp {
			s.items[path] = it.leftOut(Pending) // StorePending is working on it.
		} else {
			s.unread = append(s.unread, path)
		}
	}
	limited, cancel := context.WithDeadline(ctx, s.LargeUntil)
	defer cancel()
	spent := s.budget
	err := s.readEach(limited, nil)
	if err == nil {
		err = s.writer.Flush()
	}
	if err == nil || limited.Err() == nil || ctx.Err() != nil {
		return err
	}
	s.writer.DropBulk()
	s.budget = spent
	for _, path := range s.unread {
		if it := s.items[path]; it.Left == "" {
			s.items[path] = it.leftOut(Pending)
		}
	}
	return nil
}

// StorePending stores the large files that the last snapshot had no time for, so that the next snapshot by this
// Manager need not read them. It needs no lock, so it delays no hook.
func (t Taker) StorePending(ctx context.Context) error {
	c := loadCache(t.Store)
	s := &scanner{Taker: t, items: overlay{}, budget: c.Budget.on(time.Now())}
	for path, it := range c.Overlay {
		if it.Left == Pending {
			it.Left = ""
			s.items[path], s.unread = it, append(s.unread, path)
		}
	}
	if len(s.unread) == 0 {
		return nil
	}
	// Hooks go on using the other private directory meanwhile.
	private := t.Repo.Private(t.Store.WorktreePath("background", "git"))
	if _, err := private.Configure(t.Git, ""); err != nil {
		return err
	}
	if _, err := private.SetHead(""); err != nil {
		return err
	}
	s.writer = private.NewWriter(t.Git.ObjectFormat())
	defer s.writer.Close()
	if err := s.readEach(ctx, nil); err != nil {
		return err
	}
	if err := s.writer.Flush(); err != nil {
		return err
	}
	t.stored = s.items
	return nil
}

// Pending are the large files that the snapshot had no time for.
func (s *Snapshot) Pending() (paths []gitexec.Path) {
	for path, reason := range s.LeftOut {
		if reason == Pending {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
