package recordcopy

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

// Effort is how closely Rescue looks.
type Effort int

const (
	// Glance notices only a record that is gone. Otherwise it starts no process.
	Glance Effort = iota
	// Watchful also compares the refs with the copy, if there are signs of a rewrite.
	Watchful
	// Thorough always compares them, and tries again a copy that was set aside for want of its key.
	Thorough
)

// Rescue brings back the record of the project that holds dir, if it has been deleted or rewritten since it was
// copied. It then lives in an outside store, and TakeNews tells of that. Call it before store.Open, with none of the
// store's locks held.
func Rescue(ctx context.Context, dir string, effort Effort) error {
	_, err := RescueOrOpen(ctx, dir, effort)
	return err
}

// RescueOrOpen is Rescue. In the usual case that there is nothing to look into, it returns what store.Open would.
func RescueOrOpen(ctx context.Context, given string, effort Effort) (opened *store.Store, err error) {
	dir, err := gitexec.RealPath(given)
	if err != nil {
		return nil, nil // Opening the store reports it.
	}
	s, err := store.Open(dir)
	if err != nil && advice.CodeOf(err) != advice.NoRepository {
		return nil, nil
	} else if dir == given {
		opened = s
	}
	// A folder below the repository that was found may have lost its own.
	for ; (s == nil || dir != s.Repo.Root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if folderAt(dir).hasCopy() {
			return nil, rescueAt(ctx, dir, folderAt(dir))
		}
		if s == nil {
			if home := gitexec.FormerHome(dir); home != "" && folderAt(home).hasCopy() {
				return nil, rescueAt(ctx, home, folderAt(home))
			}
		}
	}
	if s == nil {
		return opened, nil
	}
	known := readMarker(s)
	if known.ID != "" && (effort == Glance || effort == Watchful && known.Signs != "" && known.Signs == signsOf(s)) {
		return opened, nil
	}
	f := folderOf(s)
	if effort == Thorough && f.aside().readStatus().WantsKey {
		if _, err := f.aside().readManifest(); err == nil {
			return nil, rescueSetAside(ctx, s.Repo.Home(), f)
		}
	}
	if !f.hasCopy() {
		return opened, nil
	}
	if found, _, err := f.examine(ctx, s); found == intact {
		return nil, err
	}
	return nil, rescueAt(ctx, s.Repo.Home(), f)
}

// examine compares a store, which may be nil, with the copy. If it finds it intact, it notes that in the marker.
func (f folder) examine(ctx context.Context, s *store.Store) (cause, *manifest, error) {
	m, err := f.readManifest()
	switch {
	case isUnreadable(err) && s != nil && readMarker(s).ID != "":
		return intact, nil, nil // The record is there, and the next save replaces the copy.
	case isUnreadable(err):
		return deleted, nil, err
	case err != nil:
		return intact, nil, err
	case s == nil && m.Whole:
		return deleted, m, nil
	case s == nil:
		return historyLost, m, nil
	}
	signs := signsOf(s)
	found, err := m.compare(ctx, s)
	if err != nil {
		return intact, nil, err
	} else if found == intact {
		_, _ = mark(s, m.ID, signs) // Without it, the next call compares again.
	}
	return found, m, nil
}

// storeAt opens the store of the project at home. It returns nil if there is neither a repository nor a store.
func storeAt(home string) *store.Store {
	if s, err := store.Open(home); err == nil && s.Repo.Home() == home {
		return s
	}
	// A bare repository is reached through one of its working trees.
	bare := &store.Store{Repo: &gitexec.Repo{CommonDir: home}}
	for _, root := range bare.LinkedRoots() {
		if s, err := store.Open(root); err == nil && s.Repo.Home() == home {
			return s
		}
	}
	return nil
}

func rescueAt(ctx context.Context, home string, f folder) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if !f.hasCopy() {
		return nil
	}
	s := storeAt(home)
	found, m, err := f.examine(ctx, s) // Another process may have been first.
	if found == intact {
		return err
	}
	if err == nil {
		err = (&rebuilder{folder: f, manifest: m, cause: found, home: home}).run(ctx, s)
	}
	if isUnreadable(err) {
		return errors.Join(f.explainUnreadable(err), f.setAside(), f.aside().noteWantsKey(err))
	} else if err != nil {
		return advice.Errorf(advice.Next(err), "the record cannot be brought back from its copy yet: %w", err)
	}
	return nil
}

func (f folder) explainUnreadable(err error) error {
	if advice.CodeOf(err) == advice.NotSaved {
		return advice.NotSaved.Errorf(advice.Next(err)+" The next tm command then brings the record back.",
			"the record is gone, and its copy cannot be read: %w", errors.Unwrap(err))
	}
	return advice.Corrupt.Errorf("The copy is now in "+text.Name(f.aside().dir)+". See what is left with: tm fsck",
		"the record was lost, and its copy is damaged: %w", err)
}

// rescueSetAside adds a copy whose key is back to whatever has been recorded since.
func rescueSetAside(ctx context.Context, home string, f folder) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	m, err := f.aside().readManifest()
	if err != nil {
		return nil // Another process was first.
	}
	err = (&rebuilder{folder: f.aside(), manifest: m, cause: deleted, home: home}).run(ctx, storeAt(home))
	if isUnreadable(err) {
		return errors.Join(f.explainUnreadable(err), f.aside().noteWantsKey(err))
	} else if err != nil {
		return err
	}
	return errors.Join(f.removeAllBut(nil), os.RemoveAll(f.aside().dir))
}
