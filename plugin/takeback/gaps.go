package takeback

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/shell"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

// describeGaps names what the chosen steps did that this plan cannot reach.
func (t *taker) describeGaps(chosen func(*timeline.Step) bool) (notes []string) {
	here := func(step *timeline.Step) bool { return step.Worktree == t.Keeper.Store.Worktree }
	for _, gap := range []struct {
		applies func(*timeline.Step) bool
		note    string
	}{
		{func(s *timeline.Step) bool { return here(s) && s.Unprotected }, "There is no snapshot from just before %s, so some of what was done there may stay."},
		{func(s *timeline.Step) bool { return here(s) && len(s.Dropped) > 0 }, "What git dropped in %s is no working file. To bring it back, see:\ntm lost"},
		{func(s *timeline.Step) bool { return !here(s) && len(s.Edits) > 0 }, "The changes of %s are in another worktree; run this there to take them back."},
	} {
		if steps := t.numbers(func(s *timeline.Step) bool { return chosen(s) && gap.applies(s) }); len(steps) > 0 {
			notes = append(notes, fmt.Sprintf(gap.note, text.Steps(steps)))
		}
	}
	return notes
}

// takeUnsaved deals with the paths that the chosen steps touched while no snapshot held them. A file that is gone comes
// back if it was still being saved when the first of them began; it returns those. The rest are named.
func (t *taker) takeUnsaved(ctx context.Context, chosen func(*timeline.Step) bool, within func(gitexec.Path) bool) (revived map[gitexec.Path]bool, err error) {
	reasons := map[gitexec.Path]snapshot.Reason{}
	for _, step := range t.Session.Steps {
		for _, left := range step.Unsaved {
			if chosen(step) && step.Worktree == t.Keeper.Store.Worktree && within(left.Path) {
				reasons[left.Path] = left.Reason
			}
		}
	}
	if len(reasons) == 0 {
		return nil, nil
	}
	var files map[gitexec.Path]snapshot.File
	before := t.stateBefore(ctx, chosen)
	if before != nil {
		if files, err = t.Keeper.Files(ctx, before, slices.Collect(maps.Keys(reasons))); err != nil {
			return nil, err
		}
	}
	revived, disk := map[gitexec.Path]bool{}, t.Keeper.Repo.Disk()
	for path, reason := range reasons {
		if _, err := disk.Lstat(path); !files[path].Exists() || before.Lacks(path) != "" || !snapshot.IsAbsent(err) {
			t.planner.Skip(path, reason)
			continue
		}
		t.planner.Want(snapshot.Change{Path: path, New: files[path]})
		revived[path] = true
	}
	if len(revived) > 0 {
		t.sources = append(t.sources, before.Pin())
	}
	return revived, nil
}

// findMovedIn notes the blobs that a step seems to have moved from a path that no snapshot holds, and when it began:
// it ran mv, such a path is gone, and they came from no saved file.
func (t *taker) findMovedIn(chosen func(*timeline.Step) bool) {
	t.movedIn = map[gitexec.Hash]time.Time{}
	gone := func(left snapshot.LeftOut) bool { return !store.Exists(t.Keeper.Repo.Abs(string(left.Path))) }
	for _, step := range t.Session.Steps {
		if !chosen(step) || !slices.ContainsFunc(step.Unsaved, gone) || !shell.Mentions(step.Text, "mv") {
			continue
		}
		saved := map[gitexec.Hash]bool{}
		for _, edit := range step.Edits {
			saved[edit.Old.Hash] = true
		}
		for _, edit := range step.Edits {
			if snapshot.Created(edit.Change) && !saved[edit.New.Hash] {
				t.movedIn[edit.New.Hash] = step.Time
			}
		}
	}
}

// isOnlyCopy reports whether a working file is one of those. A file that is moved keeps its time, unlike one made beside it.
func (t *taker) isOnlyCopy(path gitexec.Path, file snapshot.File) bool {
	const clockTick = 20 * time.Millisecond
	began, moved := t.movedIn[file.Hash]
	return moved && time.Unix(0, store.StampOf(t.Keeper.Repo.Abs(string(path))).Modified).Add(clockTick).Before(began)
}
