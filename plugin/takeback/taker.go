package takeback

import (
	"context"
	"fmt"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

// taker works out, file by file, the version that is left once some edits are taken back.
type taker struct {
	*Request
	planner   *restore.Planner
	overwrite bool

	uncertain, merged, overwritten, spared []gitexec.Path
	// movedIn is what findMovedIn found.
	movedIn map[gitexec.Hash]time.Time
	// conflicts are the runs of edits that a later change overlaps.
	conflicts []timeline.History
	sources   []snapshot.Pin
}

func (t *taker) takeAll(ctx context.Context, histories []timeline.History) error {
	if len(histories) == 0 {
		return nil
	}
	paths := make([]gitexec.Path, len(histories))
	var needed []snapshot.Change
	for i, history := range histories {
		paths[i] = history.Path()
		for _, run := range history.Runs() {
			needed = append(needed, run.Net())
		}
	}
	entries, err := t.Keeper.Files(ctx, t.Present, paths)
	if err != nil {
		return err
	}
	missing, err := t.Keeper.Missing(ctx, needed)
	if err != nil {
		return err
	}
	for _, history := range histories {
		if err := t.take(ctx, history, entries[history.Path()], missing); err != nil {
			return err
		}
	}
	return nil
}

func (t *taker) take(ctx context.Context, history timeline.History, entry snapshot.File, missing func(snapshot.Change) bool) error {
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
	if current.Entry == runs[0][0].Old.Entry {
		return nil
	}
	if snapshot.Created(runs[0][0].Change) && t.isOnlyCopy(path, current) {
		t.spared = append(t.spared, path)
		return nil
	}
	wanted := current
	for _, run := range slices.Backward(runs) {
		if missing(run.Net()) {
			return advice.Errorf("Take back fewer steps, or look for another version with: tm list "+text.Shell(path),
				"the snapshots around step %d have been pruned, and with them a version of %s; nothing was changed", run[0].Step.N, text.Name(path))
		}
		var ok bool
		if wanted, ok, err = t.takeRun(ctx, run, wanted); err != nil || !ok {
			return err
		}
	}
	if wanted.Entry != current.Entry && slices.ContainsFunc(history, (*timeline.Edit).Uncertain) {
		t.uncertain = append(t.uncertain, path)
	}
	t.planner.Want(snapshot.Change{Path: path, Old: current, New: wanted})
	return nil
}

// takeRun removes one run of edits from a version, by three-way merge if the file has changed since.
func (t *taker) takeRun(ctx context.Context, run timeline.History, from snapshot.File) (_ snapshot.File, ok bool, err error) {
	net := run.Net()
	if from.Entry == net.New.Entry || from.Entry == net.Old.Entry {
		return net.Old, true, nil
	}
	merged, clean, err := t.Keeper.Merge(ctx, from, net.Reversed())
	switch {
	case err != nil:
		return from, false, err
	case clean:
		if merged.Entry != from.Entry {
			t.merged = append(t.merged, net.Path)
		}
		return merged, true, nil
	case t.overwrite:
		t.overwritten = append(t.overwritten, net.Path)
		return net.Old, true, nil
	}
	t.conflicts = append(t.conflicts, run)
	return from, false, nil
}

func (t *taker) notes() (notes []string) {
	if merged := slices.Compact(t.merged); len(merged) > 0 {
		notes = append(notes, "Later edits are kept in "+text.Names(merged)+".")
	}
	if overwritten := slices.Compact(t.overwritten); len(overwritten) > 0 {
		notes = append(notes, "Later edits are overwritten in "+text.Names(overwritten)+"; tm redo brings them back.")
	}
	if len(t.spared) > 0 {
		notes = append(notes, "Not deleted, as it seems to have been moved there from a path that no snapshot holds: "+text.Names(t.spared)+".")
	}
	return notes
}

// refusal names the files, who changed the first of them, and the command that shows what would be lost.
func (t *taker) refusal(forceable string) error {
	paths := make([]gitexec.Path, len(t.conflicts))
	for i, run := range t.conflicts {
		paths[i] = run.Path()
	}
	run := t.conflicts[0]
	mine := run[len(run)-1]
	path := text.Shell(t.Shown(mine.Path))
	next := fmt.Sprintf("See what would be lost with: tm diff %s -- %s", t.stateOf(mine), path)
	if forceable != "" {
		next += fmt.Sprintf("\nTo overwrite it, saving it first, add --force to the %s.", forceable)
	} else if before := run[0].Step.Parent; before != nil {
		next += fmt.Sprintf("\nTo put the whole file back as it was: tm restore %d %s", before.N, path)
	}
	return advice.Errorf(next, "taking back step %d would overwrite a later change%s to %s; nothing was changed",
		mine.Step.N, t.laterAuthor(mine), text.Names(paths))
}

// stateOf is an id for the state just after an edit.
func (t *taker) stateOf(edit *timeline.Edit) string {
	if edit.Step.After.ID == edit.Snapshot {
		return fmt.Sprint(edit.Step.N)
	}
	return edit.Snapshot.String()
}

func (t *taker) laterAuthor(mine *timeline.Edit) string {
	for _, edit := range t.Session.Edits[slices.Index(t.Session.Edits, mine)+1:] {
		switch step := edit.Step; {
		case edit.Path != mine.Path || step.Undone:
		case step.By != "":
			return fmt.Sprintf(" by session %s (step %d)", text.Name(timeline.Short(step.By)), step.N)
		case !step.Own():
			return fmt.Sprintf(" of yours (step %d)", step.N)
		default:
			return fmt.Sprintf(" (step %d)", step.N)
		}
	}
	return ""
}
