package restore

import (
	"context"
	"errors"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
)

// ErrNeverSaved reports a path that no snapshot holds.
var ErrNeverSaved = errors.New("no snapshot holds")

// Newest finds the newest snapshot that holds the path in a version other than the present one.
// Where this working tree never had the path, one that has been removed may have.
func Newest(ctx context.Context, k *snapshot.Keeper, present *snapshot.Snapshot, path gitexec.Path) (*snapshot.Snapshot, error) {
	catalog, err := k.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	own, removed, err := catalog.OwnAndRemoved(ctx)
	if err != nil {
		return nil, err
	}
	found, err := newestAmong(ctx, k, own, present, path)
	if !errors.Is(err, ErrNeverSaved) {
		return found, err
	}
	return newestAmong(ctx, k, removed, present, path)
}

func newestAmong(ctx context.Context, k *snapshot.Keeper, snapshots []*snapshot.Snapshot, present *snapshot.Snapshot, path gitexec.Path) (*snapshot.Snapshot, error) {
	// Walking back from the present, the first other version to appear is the newest.
	slices.Reverse(snapshots)
	snapshots = append([]*snapshot.Snapshot{present}, snapshots...)
	var found *snapshot.Snapshot
	saved, now := false, map[gitexec.Path]gitexec.Entry{}
	err := k.History(ctx, snapshots, []gitexec.Path{path}, func(i int, c snapshot.Change) {
		if !c.New.Exists() || c.New.Mode == gitexec.Gitlink || snapshots[i].Lacks(c.Path) != "" {
			return
		}
		if saved = true; i == 0 {
			now[c.Path] = c.New.Entry
		} else if found == nil && c.New.Entry != now[c.Path] {
			found = snapshots[i]
		}
	})
	switch reason := present.Lacks(path); {
	case err != nil:
		return nil, err
	case found != nil:
		return found, found.CheckFormat()
	case reason != "":
		return nil, advice.Errorf("If it was committed, git has that version: git show HEAD:"+text.Shell(path),
			"no snapshot holds another version of %s: %s", text.Name(path), reason.Explain())
	case saved:
		return nil, advice.Errorf("See its history with: tm list "+text.Shell(path), "no snapshot holds another version of %s", text.Name(path))
	}
	return nil, advice.Errorf("See the deleted files that tm has with: tm lost", "%w %s", ErrNeverSaved, text.Name(path))
}
