package snapshot

import (
	"context"
	"os"
	"strconv"

	"timemachine/plugin/store"
)

// Every git fetch reads each of tm's refs and its commit several times over, which costs little only once both are packed.

func packingNote(s *store.Store) string { return s.Path("packing-due") }

// NotePacking notes, every few snapshots, that Pack is due. It reports whether that cannot wait for the end of the turn.
func (d *Draft) NotePacking() (urgent bool) {
	const every = 16
	k := d.survey.Keeper
	if d.Now == d.Before || d.cache.Taken%every != 0 || k.looseLimit() == 0 {
		return false
	}
	if !k.Repo.Outside() {
		_ = os.WriteFile(packingNote(k.Store), nil, 0o600) // Otherwise the next note does it.
	}
	return k.Repo.Packs().NewLooseObjects() > k.looseLimit()
}

// TakePackingNote reports, once, that Pack is due. It starts no process.
func TakePackingNote(s *store.Store) bool { return os.Remove(packingNote(s)) == nil }

// looseLimit is a third of what sets off the user's `git gc --auto`, which is slow and says so. It is 0 where that is off.
func (k *Keeper) looseLimit() int {
	limit := 6700
	if given, set := k.Git.Get("gc.auto"); set {
		n, _ := strconv.Atoi(given)
		if limit = min(limit, n); n <= 0 {
			return 0
		}
	}
	return max(limit/3, 256)
}

// Pack packs tm's own loose objects and refs, unless another process is doing so. It takes its own locks.
func (k *Keeper) Pack(ctx context.Context) error {
	unlock, err := k.Store.TryLock(store.PackLock)
	if unlock == nil {
		return err
	}
	defer unlock()
	if k.Repo.Packs().MayReplace() || k.Repo.Packs().NewLooseObjects() > k.looseLimit() {
		if err := k.Repo.Packs().PackLoose(ctx, k.Git.ObjectFormat()); err != nil {
			return err
		}
	}
	if err := k.packTips(ctx); err != nil {
		return err
	}
	unlockRefs, err := k.Store.Lock(ctx, store.SnapshotLock)
	if err != nil {
		return err
	}
	defer unlockRefs()
	return k.Repo.RefStore().Pack(ctx, k.Git, allPrefixes()...)
}

func (k *Keeper) packTips(ctx context.Context) error {
	if k.Repo.Outside() {
		return nil
	}
	refs, err := k.Repo.RefStore().List(ctx, allPrefixes()...)
	if err != nil {
		return err
	}
	return k.Repo.Packs().PackTips(ctx, hashesOf(refs))
}
