package restore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/dropped"
	"timemachine/plugin/snapshot"
)

// LossKind says how a version of a file was lost.
type LossKind int

// The kinds of loss.
const (
	Deleted LossKind = iota
	// Discarded are uncommitted edits to a file that is as committed again.
	Discarded
	// Abandoned is uncommitted work in a working tree that has been removed.
	Abandoned
)

// Loss is a version of a file that is gone from the working tree.
type Loss struct {
	Kind LossKind
	Path gitexec.Path
	// Last is the last snapshot that holds it.
	Last *snapshot.Snapshot

	blob gitexec.Hash
}

// Lost lists the losses, the latest first. What git has on a branch or in a stash is none, nor is a file that was moved.
func Lost(ctx context.Context, k *snapshot.Keeper, present *snapshot.Snapshot) ([]Loss, error) {
	catalog, err := k.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	losses, err := lostHere(ctx, k, catalog, present)
	if err != nil {
		return nil, err
	}
	abandoned, err := lostElsewhere(ctx, k, catalog, present)
	losses = append(losses, abandoned...)
	paths := make([]gitexec.Path, len(losses))
	for i, loss := range losses {
		paths[i] = loss.Path
	}
	shelf := dropped.Shelved(ctx, k, present.Head, paths)
	losses = slices.DeleteFunc(losses, func(loss Loss) bool { return shelf.Has(loss.Path, loss.blob) })
	slices.SortFunc(losses, func(a, b Loss) int {
		return cmp.Or(cmp.Compare(b.Last.ID, a.Last.ID), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Path, b.Path))
	})
	return losses, err
}

// lastChange is what last happened to a file, and the number of the snapshot that showed it.
type lastChange struct {
	snapshot.Change
	at int
}

// lostHere goes by each file's last change. A committed file that went when HEAD moved is git's business.
func lostHere(ctx context.Context, k *snapshot.Keeper, catalog *snapshot.Catalog, present *snapshot.Snapshot) (losses []Loss, err error) {
	snapshots, err := catalog.Own(ctx, catalog.All())
	if err != nil {
		return nil, err
	}
	snapshots = append(snapshots, present)
	type arrival struct {
		blob gitexec.Hash
		at   int
	}
	latest, arrived, empty := map[gitexec.Path]lastChange{}, map[arrival]bool{}, k.Git.ObjectFormat().EmptyBlob()
	err = k.History(ctx, snapshots, nil, func(i int, c snapshot.Change) {
		if i > 0 && snapshot.Created(c) && c.New.Hash != empty {
			arrived[arrival{c.New.Hash, i}] = true
		}
		if i > 0 && c.Old.Mode != gitexec.Gitlink && snapshots[i-1].Lacks(c.Path) == "" {
			latest[c.Path] = lastChange{c, i}
		} else if c.New.Exists() {
			delete(latest, c.Path)
		}
	})
	if err != nil {
		return nil, err
	}
	groups := map[int][]snapshot.Change{}
	for _, change := range latest {
		if moved := snapshot.Deleted(change.Change) && arrived[arrival{change.Old.Hash, change.at}]; !moved && !snapshot.Created(change.Change) {
			groups[change.at] = append(groups[change.at], change.Change)
		}
	}
	pinned := catalog.Pinned()
	for i, changes := range groups {
		last, next := snapshots[i-1], snapshots[i]
		// The state before a git command's discard is pinned. So is that before one of tm's, which is no accident.
		mayDiscard := (next == present || slices.Contains(pinned, last.ID)) && !strings.HasPrefix(next.Subject, snapshot.AfterCommand) &&
			!committedBetween(ctx, k, last, next)
		found, err := lostBetween(ctx, k, last, next, changes, mayDiscard)
		if err != nil {
			return nil, err
		}
		losses = append(losses, found...)
	}
	return losses, nil
}

// committedBetween reports whether HEAD moved to a new commit, which may have the edits as a formatter or a rebase left them.
func committedBetween(ctx context.Context, k *snapshot.Keeper, last, next *snapshot.Snapshot) (isNew bool) {
	if next.Head != last.Head && next.Head != "" {
		_ = k.Repo.ReadCommits(ctx, []gitexec.Hash{next.Head}, func(_ int, head gitexec.Commit) { isNew = head.Time.Unix() >= last.ID.Time().Unix() })
	}
	return isNew
}

func lostBetween(ctx context.Context, k *snapshot.Keeper, last, next *snapshot.Snapshot, changes []snapshot.Change, mayDiscard bool) (losses []Loss, err error) {
	disk := k.Repo.Disk()
	var doubtful []gitexec.Path
	for _, c := range changes {
		loss := Loss{Path: c.Path, Last: last, blob: c.Old.Hash}
		if !snapshot.Deleted(c) {
			if loss.Kind = Discarded; !mayDiscard || next.Lacks(c.Path) != "" {
				continue
			}
		} else if info, err := disk.Lstat(c.Path); !snapshot.IsAbsent(err) && (err != nil || !info.IsDir()) {
			continue
		}
		if losses = append(losses, loss); loss.Kind == Discarded || last.Head != next.Head {
			doubtful = append(doubtful, c.Path)
		}
	}
	if len(doubtful) == 0 {
		return losses, nil
	}
	before, err := uncommitted(ctx, k, last, doubtful)
	if err != nil {
		return nil, err
	}
	var after map[gitexec.Path]gitexec.Hash
	if len(before) > 0 {
		after, err = uncommitted(ctx, k, next, doubtful)
	}
	return slices.DeleteFunc(losses, func(loss Loss) bool {
		return (loss.Kind == Discarded || last.Head != next.Head) && (before[loss.Path] == "" || after[loss.Path] != "")
	}), err
}

// uncommitted returns the blobs that the snapshot holds and its HEAD does not.
func uncommitted(ctx context.Context, k *snapshot.Keeper, s *snapshot.Snapshot, paths []gitexec.Path) (map[gitexec.Path]gitexec.Hash, error) {
	changes, err := k.Uncommitted(ctx, s, paths)
	blobs := map[gitexec.Path]gitexec.Hash{}
	for _, change := range changes {
		if change.New.Exists() {
			blobs[change.Path] = change.New.Hash
		}
	}
	return blobs, err
}

// lostElsewhere lists what removed working trees last had, and that this one does not. One that ended in a save point was put away on purpose.
func lostElsewhere(ctx context.Context, k *snapshot.Keeper, catalog *snapshot.Catalog, present *snapshot.Snapshot) (losses []Loss, err error) {
	snapshots, err := catalog.OfRemoved(ctx)
	last := map[string]*snapshot.Snapshot{}
	for _, s := range snapshots {
		last[s.Worktree] = s
	}
	for _, s := range last {
		blobs, err := uncommitted(ctx, k, s, nil)
		if err != nil {
			return nil, err
		} else if len(blobs) == 0 || catalog.SavedAs(s.ID) != "" {
			continue
		}
		here, err := k.Files(ctx, present, slices.Collect(maps.Keys(blobs)))
		if err != nil {
			return nil, err
		}
		for path, blob := range blobs {
			if here[path].Hash != blob {
				losses = append(losses, Loss{Kind: Abandoned, Path: path, Last: s, blob: blob})
			}
		}
	}
	return losses, err
}
