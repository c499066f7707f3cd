// Package takeback plans the taking back of steps, so that what others did since stays.
package takeback

import (
	"context"
	"fmt"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/journal"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

// Proposal is a plan that takes steps back.
type Proposal struct {
	*restore.Plan
	Action journal.Action
	// Uncertain are paths whose changes may not have been the session's.
	Uncertain []gitexec.Path
	// What says what is taken back.
	What string
	// Spares says that it leaves a file which the steps made, so that it counts even if it changes none.
	Spares bool
}

// Request is the setting of a take-back.
type Request struct {
	Keeper  *snapshot.Keeper
	Catalog *snapshot.Catalog
	Session *timeline.Session
	Present *snapshot.Snapshot
	// Only, if set, narrows it to these paths.
	Only []gitexec.Path
	// Shown turns a path into the one that the user would type.
	Shown func(gitexec.Path) string
	// Force overwrites later changes that cannot be merged. They are saved first all the same.
	Force bool
}

// Rewind takes back the session's steps after step n.
func (r *Request) Rewind(ctx context.Context, n int) (*Proposal, error) {
	target, err := r.Session.Step(n)
	if err != nil {
		return nil, err
	}
	then, err := r.Session.StateAfter(ctx, r.Catalog, target)
	if err != nil {
		return nil, err
	}
	p, err := r.propose(ctx, func(step *timeline.Step) bool { return step.N > n && step.Own() }, "rewind")
	if err != nil {
		return nil, err
	}
	if p.What = fmt.Sprintf("the steps after %d", n); len(r.Only) == 0 {
		p.Action = journal.Action{To: &n, Keeps: true}
	}
	r.noteHead(p, then)
	return p, nil
}

// noteHead says so if HEAD was elsewhere in the state that is returned to, which may be nil.
func (r *Request) noteHead(p *Proposal, then *snapshot.Snapshot) {
	if then != nil && then.Worktree == r.Present.Worktree && then.Head != r.Present.Head {
		p.Notes = append(p.Notes, restore.HeadMoved(then.Head, r.Present.Head))
	}
}

// stateBefore is the snapshot from just before the first of the chosen calls here, or nil if there is none any more.
func (r *Request) stateBefore(ctx context.Context, chosen func(*timeline.Step) bool) *snapshot.Snapshot {
	for _, step := range r.Session.Steps {
		if chosen(step) && step.Before.ID != 0 && step.Worktree == r.Present.Worktree {
			state, _ := r.Catalog.GetMarked(ctx, step.Before.ID, step.Before.Tree, "")
			return state
		}
	}
	return nil
}

// Revert takes back step n alone, with whatever its background command went on to change.
func (r *Request) Revert(ctx context.Context, n int) (*Proposal, error) {
	target, err := r.Session.Step(n)
	if err != nil {
		return nil, err
	}
	if target.Kind == timeline.Baseline {
		return nil, advice.Errorf("To go back to it: tm rewind 0", "step 0 is the baseline, which changed nothing")
	}
	if target.Pruned(r.Catalog) {
		_, err := r.Session.StateAfter(ctx, r.Catalog, target)
		return nil, err
	}
	chosen := func(step *timeline.Step) bool { return step.N == n || step.During == n }
	p, err := r.propose(ctx, chosen, "")
	if err != nil {
		return nil, err
	}
	p.What, p.Action.Steps = fmt.Sprintf("step %d", n), r.numbers(chosen)
	r.noteHead(p, r.stateBefore(ctx, chosen))
	return p, nil
}

// Undo takes back the last turn that changed files and is not yet undone.
func (r *Request) Undo(ctx context.Context) (*Proposal, error) {
	pending := func(step *timeline.Step) bool {
		return step.Own() && step.Kind != timeline.Restore && step.Kind != timeline.Baseline && !step.Undone && step.Worktree == r.Keeper.Store.Worktree
	}
	var unsaved []snapshot.LeftOut
	done := -1
	for _, step := range slices.Backward(r.Session.Steps) {
		if step.Turn == done || !pending(step) || len(step.Edits) == 0 && len(step.Unsaved) == 0 {
			continue
		}
		done = step.Turn
		chosen := func(s *timeline.Step) bool { return s.Turn == step.Turn && pending(s) }
		p, err := r.propose(ctx, chosen, "undo")
		if err != nil {
			return nil, err
		}
		// A turn that left nothing to take back is passed over, but what it destroyed is still named.
		if unsaved = append(unsaved, p.Skipped...); len(p.Changes) == 0 && !p.Spares {
			continue
		}
		p.Skipped, p.Action.Steps = unsaved, r.numbers(chosen)
		p.What = text.Steps(p.Action.Steps)
		r.noteHead(p, r.stateBefore(ctx, chosen))
		if prompt := r.Session.Prompt(step); prompt != "" {
			const longestPrompt = 44
			p.What += fmt.Sprintf(" (“%s”)", text.Cut(text.Line(prompt), longestPrompt))
		}
		return p, nil
	}
	if len(unsaved) > 0 {
		return nil, advice.Errorf("See what the agent did with: tm timeline",
			"there is nothing to undo: no snapshot holds %s (%s)", text.Name(unsaved[0].Path), unsaved[0].Reason.Explain())
	}
	next := "See what the agent did with: tm timeline"
	if slices.ContainsFunc(r.Session.Steps, func(step *timeline.Step) bool { return len(step.Dropped) > 0 }) {
		next = "Bring back what git dropped with: tm lost"
	}
	return nil, advice.Errorf(next, "there is nothing to undo in session %s", timeline.Short(r.Session.ID))
}

func (r *Request) numbers(chosen func(*timeline.Step) bool) (numbers []int) {
	for _, step := range r.Session.Steps {
		if chosen(step) {
			numbers = append(numbers, step.N)
		}
	}
	return numbers
}

// propose plans to take back the chosen steps. Forceable names the command whose --force would overrule a conflict.
func (r *Request) propose(ctx context.Context, chosen func(*timeline.Step) bool, forceable string) (*Proposal, error) {
	if r.Session.Imported {
		return nil, advice.Errorf("Bring back its files with: tm restore <step> [path]", "session %s was imported, so its steps were not made here", timeline.Short(r.Session.ID))
	}
	k, within := r.Keeper, gitexec.Within(r.Only)
	edits := slices.DeleteFunc(r.Session.Select(chosen), func(e *timeline.Edit) bool {
		return e.Step.Worktree != k.Store.Worktree || !within(e.Path)
	})
	t := &taker{Request: r, planner: restore.NewPlanner(k, r.Present), overwrite: r.Force && forceable != ""}
	if !r.Force {
		t.findMovedIn(chosen)
	}
	p := &Proposal{}
	notes := t.describeGaps(chosen)
	if err := r.checkOnly(edits); err != nil {
		return nil, err
	}
	revived, err := t.takeUnsaved(ctx, chosen, within)
	if err != nil {
		return nil, err
	}
	if err := t.takeAll(ctx, slices.DeleteFunc(timeline.ByFile(edits), func(h timeline.History) bool { return revived[h.Path()] })); err != nil {
		return nil, err
	}
	if len(t.conflicts) > 0 {
		return nil, t.refusal(forceable)
	}
	if p.Plan, err = t.planner.Plan(ctx); err != nil {
		return nil, err
	}
	p.Uncertain, p.Sources, p.Notes, p.Spares = t.uncertain, t.sources, append(notes, t.notes()...), len(t.spared) > 0
	p.Notes = append(p.Notes, r.unlinked(ctx, edits, p.Changes)...)
	return p, nil
}

// unlinked names the nested repositories that the edits deleted whole.
func (r *Request) unlinked(ctx context.Context, edits []*timeline.Edit, changes []snapshot.Change) (notes []string) {
	var ids []snapshot.ID
	for _, edit := range edits {
		if snapshot.Deleted(edit.Change) && edit.Path.Dir() != "" {
			ids = append(ids, edit.Step.Before.ID)
		}
	}
	before, _ := r.Catalog.Load(ctx, slices.Compact(ids)) // A failure costs only the note.
	for _, s := range before {
		notes = append(notes, restore.Unlinked(r.Keeper, s, changes)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(notes)))
}

// checkOnly refuses a path that the steps never changed, which is likely a slip.
func (r *Request) checkOnly(edits []*timeline.Edit) error {
	for _, path := range r.Only {
		if !slices.ContainsFunc(edits, func(e *timeline.Edit) bool { return e.Path.Within(path) }) {
			return advice.Errorf("See the files that the session changed with: tm summary", "those steps changed nothing that tm saved in %s", text.Name(path))
		}
	}
	return nil
}
