package snapshot

import (
	"context"
	"os"
	"strconv"

	"timemachine/plugin/store"
)

// Every git fetch reads each of tm's refs and its commit several times. That is cheap only once both are packed.

func packingNote(s *store.Store) string { return s.Path("packing-due") }

// NotePacking leaves a note, every few snapshots, that Pack is due. It reports whether packing is too urgent to
// wait for the end of the turn.
func (d *Draft) NotePacking() (urgent bool) {
	const every = 16
	m := d.scanner.maintainer()
	if d.Now == d.Before || d.cache.Taken%every != 0 || m.looseLimit() == 0 {
		return false
	}
	if !m.Repo.Outside() {
		_ = os.WriteFile(packingNote(m.Store), nil, 0o600) // Otherwise the next note does it.
	}
	return m.Repo.Packs().NewLooseObjects() > m.looseLimit()
}

// TakePackingNote reports whether Pack is due, and removes the note. It starts no process.
func TakePackingNote(s *store.Store) bool { return os.Remove(packingNote(s)) == nil }

// looseLimit is the number of loose objects at which packing is urgent. It is a third of what sets off the user's
// `git gc --auto`, which is slow and prints a message. It is 0 if gc.auto is off.
func (m Maintainer) looseLimit() int {
	limit := 6700
	if given, set := m.Git.Get("gc.auto"); set {
		n, _ := strconv.Atoi(given)
		if n <= 0 {
			return 0
		}
		limit = min(limit, n)
	}
	return max(limit/3, 256)
}

// Pack packs tm's own loose objects and refs, unless another process is doing so. It takes its own locks.
func (m Maintainer) Pack(ctx context.Context) error {
	unlock, err := m.Store.TryLock(store.PackLock)
	if unlock == nil {
		return err
	}
	defer unlock()
	if m.Repo.Packs().MayReplace() || m.Repo.Packs().NewLooseObjects() > m.looseLimit() {
		if err := m.Repo.Packs().PackLoose(ctx, m.Git.ObjectFormat()); err != nil {
			return err
		}
	}
	if err := m.packTips(ctx); err != nil {
		return err
	}
	unlockRefs, err := m.Store.Lock(ctx, store.SnapshotLock)
	if err != nil {
		return err
	}
	defer unlockRefs()
	return m.Repo.RefStore().Pack(ctx, m.Git, allPrefixes()...)
}

func (m Maintainer) packTips(ctx context.Context) error {
	if m.Repo.Outside() {
		return nil
	}
	refs, err := m.Repo.RefStore().List(ctx, allPrefixes()...)
	if err != nil {
		return err
	}
	return m.Repo.Packs().PackTips(ctx, hashesOf(refs))
}
