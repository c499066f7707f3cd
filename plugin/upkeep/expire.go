// Package upkeep checks the record, expires its old parts, and wipes it.
package upkeep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"timemachine/plugin/dropped"
	"timemachine/plugin/journal"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/verdict"
)

// Garbage is what has outlived timemachine.pinDays.
type Garbage struct {
	*snapshot.Expired
	Drops []*dropped.Drop
	// Sessions have had no event in that time.
	Sessions []journal.Key
	// Files are the caches of removed working trees, old restores and logs, and what crashes left.
	Files []string
}

// FindGarbage looks for what Collect would delete. The caller holds store.SnapshotLock.
func FindGarbage(ctx context.Context, k *snapshot.Keeper) (*Garbage, error) {
	catalog, err := k.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	g, s := &Garbage{Drops: dropped.Expired(k)}, k.Store
	if g.Expired, err = k.FindExpired(ctx, catalog); err != nil {
		return nil, err
	}
	old := func(path string) bool { return k.HasExpired(time.Unix(0, store.StampOf(path).Modified)) }
	for _, key := range journal.Keys(s) {
		if log, err := journal.Open(s, key); err == nil && k.HasExpired(log.LastActive()) && old(journal.Path(s, key)) {
			g.Sessions = append(g.Sessions, key)
		}
	}
	for _, path := range restore.OperationFiles(s) {
		if old(path) {
			g.Files = append(g.Files, path)
		}
	}
	alive := s.Worktrees()
	err = filepath.WalkDir(s.Dir, func(path string, entry os.DirEntry, _ error) error {
		if filepath.Dir(path) == s.Path("worktrees") && !alive[entry.Name()] {
			g.Files = append(g.Files, path)
			return filepath.SkipDir
		}
		if strings.HasSuffix(path, ".tmp") && time.Since(time.Unix(0, store.StampOf(path).Modified)) > time.Hour ||
			filepath.Dir(path) == verdict.LogDir(s) && old(path) {
			g.Files = append(g.Files, path)
		}
		return nil
	})
	return g, err
}

// Collect deletes the garbage, and any broken ref of tm's. Git's own gc frees the objects.
func Collect(ctx context.Context, k *snapshot.Keeper, g *Garbage) error {
	if err := k.Expire(ctx, g.Expired); err != nil {
		return err
	}
	unlock, err := k.Store.Lock(ctx, store.JournalLock)
	if err != nil {
		return err
	}
	defer unlock()
	for _, key := range g.Sessions {
		err = errors.Join(err, journal.Delete(k.Store, key))
	}
	for _, drop := range g.Drops {
		err = errors.Join(err, drop.Delete(ctx, k))
	}
	for _, path := range g.Files {
		err = errors.Join(err, os.RemoveAll(path))
	}
	_, repairErr := k.Repair(ctx)
	if k.Repo.Outside() {
		err = errors.Join(err, k.Repo.Packs().AutoGC())
	}
	return errors.Join(err, repairErr)
}

// Daily repairs tm's refs and, at most once a day, lets expired pins go. Sessions stay until `tm gc`.
func Daily(ctx context.Context, k *snapshot.Keeper) error {
	if _, err := k.Repair(ctx); err != nil {
		return err
	}
	marker := k.Store.Path("expired")
	if time.Since(time.Unix(0, store.StampOf(marker).Modified)).Abs() < 24*time.Hour {
		return nil
	}
	g, err := FindGarbage(ctx, k)
	if err != nil {
		return err
	}
	g.Sessions = nil
	return errors.Join(Collect(ctx, k, g), store.WriteFile(marker, nil))
}

// Wipe deletes every snapshot, pin and record of the repository.
func Wipe(ctx context.Context, k *snapshot.Keeper) error {
	return erase(ctx, k, func() error { return nil })
}

// erase is Wipe, if first succeeds. No hook comes between the two.
func erase(ctx context.Context, k *snapshot.Keeper, first func() error) error {
	unlock, err := k.Store.LockAll(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := first(); err != nil {
		return err
	}
	if err := k.Wipe(ctx); err != nil {
		return err
	}
	return errors.Join(verdict.SetAuto(k.Store, nil), os.RemoveAll(k.Store.Dir))
}
