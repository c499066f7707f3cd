package takeback

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

// reverter works out, file by file, the version that is left once some edits are taken back.
type reverter struct {
	*Request
	chosen  selection
	planner *restore.Planner

	// These are the paths that the plan's notes name.
	uncertain, merged, marked, overwritten, unexpected, movedIn, stale, changedAgain []gitexec.Path
	// leftSteps made the changes that the plan leaves on purpose.
	leftSteps []int
	// conflicts are the runs of edits that a later change overlaps.
	conflicts, sideConflicts []timeline.History
	// movedFromOutside are the files that may be deleted only together with bringing back a path outside the project.
	movedFromOutside []gitexec.Path
	sources          []snapshot.Pin
	// inSide has the edits of each path that the steps changed in the side store.
	inSide map[gitexec.Path]timeline.History
	// firstSeen has the first step that replaced or wrote each blob, once that is needed.
	firstSeen map[gitexec.Hash]*timeline.Step
}

// stored is what git has of the files that some edits changed.
type stored struct {
	// present are their versions in the present snapshot.
	present map[gitexec.Path]snapshot.File
	missing func(snapshot.Change) bool
}

// lookUp has git work on that while the caller goes on. The caller must call wait.
func (t *reverter) lookUp(ctx context.Context, edits []*timeline.Edit) (wait func() (stored, error)) {
	wait = sync.OnceValues(func() (found stored, err error) {
		if len(edits) == 0 {
			return found, nil
		}
		changes := make([]snapshot.Change, len(edits))
		for i, edit := range edits {
			changes[i] = edit.Change
		}
		paths := slices.Compact(slices.Sorted(slices.Values(snapshot.Paths(changes, nil))))
		if found.present, err = t.Keeper.Reader().Files(ctx, t.Present, paths); err == nil {
			found.missing, err = t.Keeper.Reader().Missing(ctx, changes)
		}
		return found, err
	})
	go func() { _, _ = wait() }()
	return wait
}

func (t *reverter) takeAll(ctx context.Context, histories []timeline.History, found stored) (err error) {
	if len(histories) == 0 {
		return nil
	}
	for _, history := range histories {
		switch entry := found.present[history.Path()]; {
		case t.planner.IsCompanion(history.Path()):
		case inSide(history):
			err = t.takeFromSide(ctx, history, entry)
		default:
			err = t.take(ctx, history, entry, found.missing)
		}
		if err != nil {
			return err
		}
	}
	return t.settleSideConflicts()
}

func (t *reverter) take(
	ctx context.Context, history timeline.History, entry snapshot.File, missing func(snapshot.Change) bool,
) error {
	path, runs, last := history.Path(), history.Runs(), history[len(history)-1]
	if len(runs) == 0 {
		return nil
	}
	// A file that has become ignored since can still be taken back, while a snapshot holds it as it is.
	var known []snapshot.File
	pin, held := t.Catalog.Pin(last.Snapshot)
	if held {
		known = append(known, last.New)
	}
	current, unsaved, err := t.planner.Current(ctx, path, entry, known...)
	if err != nil || unsaved != "" {
		t.planner.Skip(path, unsaved)
		return err
	}
	if current.Exists() && current != entry && !slices.Contains(t.sources, pin) {
		t.sources = append(t.sources, pin)
	}
	if current.Same(runs[0][0].Old) {
		return nil
	}
	wanted := current
	for _, run := range slices.Backward(runs) {
		needed := run.Net()
		if wanted.Entry == needed.New.Entry { // Nothing is merged, and the applier saves the file again if it must.
			needed.New = snapshot.File{}
		}
		if missing(needed) {
			next := "Take back fewer steps, or look for another version with: tm list " + text.Shell(t.Shown(path))
			return advice.Pruned.Errorf(next,
				"the snapshots around step %d have been pruned, and with them a version of %s; nothing was changed",
				run[0].Step.N, text.Name(path))
		}
		var ok bool
		if wanted, ok, err = t.takeRun(ctx, run, wanted); err != nil || !ok {
			return err
		}
	}
	if !wanted.Same(current) && slices.ContainsFunc(history, (*timeline.Edit).Uncertain) {
		t.uncertain = append(t.uncertain, path)
	}
	for _, edit := range history {
		t.planner.TakesBack(path, edit.New)
	}
	t.planner.Want(snapshot.Change{Path: path, Old: current, New: wanted})
	return nil
}

// takeRun removes one run of edits from a version. Where a later change is in the way, it overwrites that or notes the
// conflict.
func (t *reverter) takeRun(
	ctx context.Context, run timeline.History, from snapshot.File,
) (_ snapshot.File, ok bool, err error) {
	if merged, ok, err := t.mergeRun(ctx, run, from); ok || err != nil {
		return merged, ok, err
	}
	if t.Overwrite || t.Force && t.chosen.command != "revert" {
		t.overwritten = append(t.overwritten, run.Path())
		return run.Net().Old, true, nil
	}
	t.conflicts = append(t.conflicts, run)
	return from, false, nil
}

// mergeRun removes one run of edits from a version, by three-way merge if the file has changed since.
func (t *reverter) mergeRun(
	ctx context.Context, run timeline.History, from snapshot.File,
) (_ snapshot.File, ok bool, err error) {
	net := run.Net()
	merged, clean, err := t.Keeper.Builder().Merge(ctx, from, net.Reversed())
	if err != nil || clean {
		if from.Entry != net.New.Entry && merged.Entry != from.Entry {
			t.merged = append(t.merged, net.Path)
		}
		return merged, clean, err
	}
	if t.Merge {
		label := fmt.Sprintf("before step %d", run[0].Step.N)
		merged, ok, err = t.Keeper.Builder().MergeWithMarkers(ctx, from, net.Reversed(), "now", label)
		if ok || err != nil {
			t.marked = append(t.marked, net.Path)
			return merged, ok, err
		}
	}
	return from, false, nil
}

func (t *reverter) notes() (notes []string) {
	for _, note := range []struct {
		format string
		paths  []gitexec.Path
	}{
		{"Later edits are kept in %s.", t.merged},
		{"Later edits conflict in %s: choose between the lines that <<<<<<< and >>>>>>> mark.", t.marked},
		{"Later edits are overwritten in %s; tm redo brings them back.", t.overwritten},
		{"Back as last saved, before git began to ignore it; later changes were in no snapshot: %s.", t.stale},
		{"Not deleted, as it seems to have been moved there from a path that no snapshot holds: %s.", t.movedIn},
		{"Left as it is, as it changed during a call that neither names it nor should write it: %s.", t.unexpected},
		{"Left as it is, as it has changed again since: %s.", t.changedAgain},
	} {
		if len(note.paths) > 0 {
			notes = append(notes, fmt.Sprintf(note.format, text.Names(slices.Compact(note.paths))))
		}
	}
	return notes
}
