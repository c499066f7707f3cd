package restore

import (
	"cmp"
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

// Newest finds the newest snapshot that holds the path in a version other than the present one. If the present
// version came from an earlier call of Newest, it looks only further back. If this working tree never had the path,
// it looks in those that have been removed.
func Newest(
	ctx context.Context, m *snapshot.Manager, present *snapshot.Snapshot, path gitexec.Path,
) (*snapshot.Snapshot, error) {
	catalog, err := m.Reader().Catalog(ctx)
	if err != nil {
		return nil, err
	}
	own, removed, err := catalog.OwnAndRemoved(ctx)
	if err != nil {
		return nil, err
	}
	if from := restoredFrom(ctx, m.Reader(), present, path); from != 0 {
		return olderThan(ctx, m.Reader(), from, append(removed, own...), present, path)
	}
	found, err := newestAmong(ctx, m.Reader(), own, present, path)
	if !errors.Is(err, ErrNeverSaved) {
		return found, err
	}
	return newestAmong(ctx, m.Reader(), removed, present, path)
}

// origin is the snapshot from which a restore without an id took a path.
type origin struct {
	Path     gitexec.Path `json:"path"`
	Snapshot snapshot.ID  `json:"snapshot"`
}

// restoredFrom returns the snapshot from which such a restore took the path, if nothing has changed it since, or 0.
func restoredFrom(
	ctx context.Context, reader snapshot.Reader, present *snapshot.Snapshot, path gitexec.Path,
) snapshot.ID {
	const mostOperations = 20
	numbers := operationNumbers(reader.Store)
	for _, number := range slices.Backward(numbers[max(0, len(numbers)-mostOperations):]) {
		op, err := readOperation(reader.Store, number)
		if err != nil {
			return 0
		}
		changes := slices.DeleteFunc(op.changes, func(c snapshot.Change) bool { return !c.Path.Within(path) })
		if len(changes) == 0 {
			continue
		}
		i := slices.IndexFunc(op.Origins, func(o origin) bool { return o.Path == path })
		now, err := reader.Files(ctx, present, []gitexec.Path{path})
		changedSince := func(c snapshot.Change) bool { return now[c.Path].Entry != c.New.Entry }
		if i < 0 || err != nil || slices.ContainsFunc(changes, changedSince) {
			return 0
		}
		return op.Origins[i].Snapshot
	}
	return 0
}

// olderThan is newestAmong for the snapshots before from, in the same working tree as from.
func olderThan(
	ctx context.Context,
	reader snapshot.Reader,
	from snapshot.ID,
	snapshots []*snapshot.Snapshot,
	present *snapshot.Snapshot,
	path gitexec.Path,
) (*snapshot.Snapshot, error) {
	worktree := present.Worktree
	if i := slices.IndexFunc(snapshots, func(s *snapshot.Snapshot) bool { return s.ID == from }); i >= 0 {
		worktree = cmp.Or(snapshots[i].Worktree, worktree)
	}
	snapshots = slices.DeleteFunc(snapshots, func(s *snapshot.Snapshot) bool {
		return s.ID >= from || cmp.Or(s.Worktree, present.Worktree) != worktree
	})
	found, err := newestAmong(ctx, reader, snapshots, present, path)
	if advice.CodeOf(err) == advice.NothingToDo {
		next := "See its history with: tm list " + text.Shell(path) + "\nGo forward again with: tm redo"
		return nil, advice.NothingToDo.Errorf(next, "no snapshot holds an older version of %s", text.Name(path))
	}
	return found, err
}

func newestAmong(
	ctx context.Context,
	reader snapshot.Reader,
	snapshots []*snapshot.Snapshot,
	present *snapshot.Snapshot,
	path gitexec.Path,
) (*snapshot.Snapshot, error) {
	// Walking back from the present, the first other version to appear is the newest.
	slices.Reverse(snapshots)
	snapshots = append([]*snapshot.Snapshot{present}, snapshots...)
	var found *snapshot.Snapshot
	saved, now := false, map[gitexec.Path]gitexec.Entry{}
	err := reader.History(ctx, snapshots, []gitexec.Path{path}, func(i int, c snapshot.Change) {
		if !c.New.Exists() || c.New.Mode == gitexec.Gitlink || snapshots[i].Lacks(c.Path) != "" {
			return
		}
		saved = true
		if i == 0 {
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
		return nil, advice.NotSaved.Errorf("If it was committed, git has that version: git show HEAD:"+text.Shell(path),
			"no snapshot holds another version of %s: %s", text.Name(path), reason.Explain())
	case saved:
		return nil, advice.NothingToDo.Errorf("See its history with: tm list "+text.Shell(path),
			"no snapshot holds another version of %s", text.Name(path))
	}
	return nil, advice.NotFound.Errorf("See the deleted files that tm has with: tm lost",
		"%w %s", ErrNeverSaved, text.Name(path))
}
