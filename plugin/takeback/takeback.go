// Package takeback plans undo, rewind and revert. It takes steps back and keeps what others have done since.
package takeback

import (
	"cmp"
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
	// Conflicts are the paths that get conflict markers.
	Conflicts []gitexec.Path
	// What says what is taken back.
	What string
	// LeftSome says that the plan leaves some of the steps' changes in place on purpose. Such a plan must be applied
	// and recorded even if it changes no file.
	LeftSome bool
	// Spares has the same value as LeftSome.
	//
	// Deprecated: use LeftSome.
	Spares bool
	// Rest is the id to give to revert --force, to take those changes back too.
	Rest string
	// OutsideID is the id to give to revert for the changes outside the project. Without those, the plan must not change
	// MovedFromOutside either.
	OutsideID        string
	MovedFromOutside []gitexec.Path
}

// Request is what an undo, a rewind or a revert works on, and its options.
type Request struct {
	// Keeper has the snapshots, and Catalog lists them.
	Keeper  *snapshot.Manager
	Catalog *snapshot.Catalog
	Session *timeline.Session
	Present *snapshot.Snapshot
	// Only, if set, narrows it to these paths.
	Only []gitexec.Path
	// Shown turns a path into the one that the user would type.
	Shown func(gitexec.Path) string
	// Force also takes back changes that may not be the agent's. An undo or a rewind then also overwrites later
	// changes that cannot be merged. They are still saved first.
	Force bool
	// Merge writes conflict markers around later changes that cannot be merged.
	Merge bool
	// Overwrite overwrites such changes, in a revert too, without Force's other effect.
	Overwrite bool
}

// selection is what one command takes back.
type selection struct {
	// command is "undo", "rewind" or "revert".
	command string
	has     func(*timeline.Step) bool
	// skipUndone leaves out the edits that have been taken back already.
	skipUndone bool
}

// Rewind takes back the session's steps after step n.
func (r *Request) Rewind(ctx context.Context, n int) (*Proposal, error) {
	target, err := r.Session.Step(n)
	if err != nil {
		return nil, err
	}
	return r.rewind(ctx, target, n, fmt.Sprintf("the steps after %d", n))
}

// RewindTurn takes back all that the session did after a turn.
func (r *Request) RewindTurn(ctx context.Context, turn int) (*Proposal, error) {
	target, err := r.Session.EndOfTurn(turn)
	if err != nil {
		return nil, err
	}
	last := target.N
	for _, step := range r.Session.Steps {
		if step.Turn == turn && step.ByAgent() {
			last = max(last, step.N)
		}
	}
	return r.rewind(ctx, target, last, fmt.Sprintf("the steps after turn %d", turn))
}

// rewind takes back the steps after number n, and so returns to the target's state.
func (r *Request) rewind(ctx context.Context, target *timeline.Step, n int, what string) (*Proposal, error) {
	then, err := r.Session.StateAfter(ctx, r.Catalog, target)
	if err != nil {
		return nil, err
	}
	after := func(step *timeline.Step) bool { return step.N > n && step.Own() }
	p, err := r.propose(ctx, selection{command: "rewind", has: after})
	if err != nil {
		return nil, err
	}
	p.What = what
	if len(r.Only) == 0 {
		p.Action.Steps, p.Action.To, p.Action.Keeps = nil, &n, true
	}
	r.noteHead(p, then)
	return p, nil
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
	has := func(step *timeline.Step) bool { return step.N == n || step.During == n }
	return r.revert(ctx, selection{command: "revert", has: has}, fmt.Sprintf("step %d", n))
}

// RevertSpan takes back what the agent did within a turn or a range, and no one else's changes there.
func (r *Request) RevertSpan(ctx context.Context, span timeline.Span) (*Proposal, error) {
	within := func(step *timeline.Step) bool {
		if starter, err := r.Session.Step(step.During); step.During != 0 && err == nil && span.Has(starter) {
			return true
		}
		return step.ByAgent() && span.Has(step)
	}
	return r.revert(ctx, selection{command: "revert", has: within, skipUndone: true}, span.Words())
}

func (r *Request) revert(ctx context.Context, chosen selection, what string) (*Proposal, error) {
	p, err := r.propose(ctx, chosen)
	if err != nil {
		return nil, err
	}
	p.What = what
	r.noteHead(p, r.stateBefore(ctx, chosen))
	return p, nil
}

// noteHead adds a note if HEAD has moved since then, the state that the plan returns to. Then may be nil.
func (r *Request) noteHead(p *Proposal, then *snapshot.Snapshot) {
	if then != nil && then.Worktree == r.Present.Worktree && then.Head != r.Present.Head {
		p.Notes = append(p.Notes, restore.HeadMoved(then.Head, r.Present.Head))
	}
}

func (r *Request) here(step *timeline.Step) bool { return step.Worktree == r.Keeper.Store.Worktree }

// stateBefore is the snapshot from just before the first of the chosen calls here, or nil if there is none any more.
func (r *Request) stateBefore(ctx context.Context, chosen selection) *snapshot.Snapshot {
	for _, step := range r.Session.Steps {
		if chosen.has(step) && step.Before.ID != 0 && r.here(step) {
			state, _ := r.Catalog.GetMarked(ctx, step.Before.ID, step.Before.Tree, "")
			return state
		}
	}
	return nil
}

func (r *Request) numbers(has func(*timeline.Step) bool) (numbers []int) {
	for _, step := range r.Session.Steps {
		if has(step) {
			numbers = append(numbers, step.N)
		}
	}
	return numbers
}

// edits are those of the chosen steps that the request covers.
func (r *Request) edits(chosen selection) []*timeline.Edit {
	within := gitexec.Within(r.Only)
	return slices.DeleteFunc(r.Session.Select(chosen.has), func(e *timeline.Edit) bool {
		return !r.here(e.Step) || !within(e.Path) || chosen.skipUndone && e.Undone
	})
}

// propose plans to take back the chosen steps.
func (r *Request) propose(ctx context.Context, chosen selection) (*Proposal, error) {
	if r.Session.Imported {
		return nil, advice.Errorf("Bring back its files with: tm restore <step> [path]",
			"session %s was imported, so its steps were not made here", timeline.Short(r.Session.ID))
	}
	if err := r.checkOnly(chosen); err != nil {
		return nil, err
	}
	t := &reverter{Request: r, chosen: chosen, planner: restore.NewPlanner(r.Keeper, r.Present)}
	edits := r.edits(chosen)
	t.inSide = map[gitexec.Path]timeline.History{}
	for _, edit := range edits {
		if edit.InSide() {
			t.inSide[edit.Path] = append(t.inSide[edit.Path], edit)
		}
	}
	awaitStored := t.lookUp(ctx, edits)
	revived, err := t.takeUnsaved(ctx)
	found, lookErr := awaitStored()
	if err := cmp.Or(err, lookErr); err != nil {
		return nil, err
	}
	histories := slices.DeleteFunc(timeline.ByFile(edits), func(h timeline.History) bool { return revived[h.Path()] })
	if err := t.takeAll(ctx, t.withoutDoubtful(histories), found); err != nil {
		return nil, err
	}
	if len(t.conflicts) > 0 {
		return nil, t.refusal(ctx)
	}
	before := r.statesBeforeDeletions(ctx, edits)
	t.planner.UseFolders(before...)
	p := &Proposal{Uncertain: t.uncertain, Conflicts: slices.Compact(t.marked)}
	if p.Plan, err = t.planner.Plan(ctx); err != nil {
		return nil, err
	}
	p.Sources, p.Notes = t.sources, slices.Concat(t.describeGaps(), t.notes(), t.describeHolders())
	p.Notes = append(p.Notes, r.unlinked(before, p.Changes)...)
	if steps := outsideSteps(edits); len(steps) > 0 {
		p.OutsideID, p.MovedFromOutside = rangeOf(steps), t.movedFromOutside
	}
	p.Action.Left = t.left()
	if len(p.Action.Left) > 0 {
		p.LeftSome, p.Spares, p.Rest = true, true, rangeOf(t.leftSteps)
	}
	if len(r.Only) == 0 {
		p.Action.Steps = r.numbers(chosen.has)
	} else {
		p.Action.Partly, p.Action.Only = r.numbers(chosen.has), r.Only
	}
	return p, nil
}

// statesBeforeDeletions returns the snapshots from before the edits that deleted files in folders, unless they are
// pruned. A failure costs only a note, and those folders' permission bits.
func (r *Request) statesBeforeDeletions(ctx context.Context, edits []*timeline.Edit) []*snapshot.Snapshot {
	var ids []snapshot.ID
	for _, edit := range edits {
		if !snapshot.Deleted(edit.Change) || edit.Path.Dir() == "" || edit.InSide() {
			continue
		}
		step := edit.Step
		switch {
		case step.Action != nil:
			ids = append(ids, step.Action.Replaced)
		case step.Before.ID == 0 && step.Parent != nil:
			ids = append(ids, step.Parent.After.ID)
		default:
			ids = append(ids, step.Before.ID)
		}
	}
	before, _ := r.Catalog.Load(ctx, slices.Compact(ids))
	return before
}

// unlinked names the nested repositories whose files come back without their .git.
func (r *Request) unlinked(before []*snapshot.Snapshot, changes []snapshot.Change) (notes []string) {
	for _, s := range before {
		notes = append(notes, restore.Unlinked(r.Keeper, s, changes)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(notes)))
}

// checkOnly refuses a path that the steps never changed, which is likely a mistake.
func (r *Request) checkOnly(chosen selection) error {
	for _, path := range r.Only {
		spellings := slices.DeleteFunc(slices.Clone(r.Only), func(p gitexec.Path) bool { return !gitexec.SameName(p, path) })
		touches := func(step *timeline.Step) bool {
			return chosen.has(step) && r.here(step) && slices.ContainsFunc(spellings, step.Touches)
		}
		if len(r.numbers(touches)) == 0 {
			return advice.NotFound.Errorf("See the files that the session changed with: tm summary",
				"those steps changed nothing that tm saved in %s", text.Name(path))
		}
	}
	return nil
}
