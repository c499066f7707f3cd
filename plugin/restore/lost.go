package restore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// Loss is a file that is gone from the working tree.
type Loss struct {
	Path gitexec.Path
	// Last holds its last version.
	Last *snapshot.Snapshot
}

// Lost lists the files that some snapshot holds and that are gone now, the latest loss first.
// A committed file that went when HEAD moved is git's business, and is not listed.
func Lost(ctx context.Context, k *snapshot.Keeper, present *snapshot.Snapshot) ([]Loss, error) {
	catalog, err := k.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	snapshots, err := catalog.Own(ctx, catalog.All())
	if err != nil {
		return nil, err
	}
	snapshots = append(snapshots, present)
	deletedAt := map[gitexec.Path]int{}
	err = k.History(ctx, snapshots, nil, func(i int, c snapshot.Change) {
		if snapshot.Deleted(c) && c.Old.Mode != gitexec.Gitlink && snapshots[i-1].Lacks(c.Path) == "" {
			deletedAt[c.Path] = i
		} else if c.New.Exists() {
			delete(deletedAt, c.Path)
		}
	})
	if err != nil {
		return nil, err
	}
	disk, groups := k.Repo.Disk(), map[int][]gitexec.Path{}
	for path, i := range deletedAt {
		if info, err := disk.Lstat(path); snapshot.IsAbsent(err) || err == nil && info.IsDir() {
			groups[i] = append(groups[i], path)
		}
	}
	var losses []Loss
	for _, i := range slices.Backward(slices.Sorted(maps.Keys(groups))) {
		last, gone, paths := snapshots[i-1], snapshots[i], groups[i]
		if last.Head != gone.Head {
			uncommitted, err := k.Uncommitted(ctx, last, paths)
			if err != nil {
				return nil, err
			}
			paths = snapshot.Paths(uncommitted, func(c snapshot.Change) bool { return deletedAt[c.Path] == i })
		}
		slices.SortFunc(paths, cmp.Compare)
		for _, path := range paths {
			losses = append(losses, Loss{Path: path, Last: last})
		}
	}
	return losses, nil
}
