package recorder

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"timemachine/plugin/advice"
	"timemachine/plugin/journal"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/secrets"
)

// Workbench holds the working tree still, as far as tm goes, while a command plans and acts.
type Workbench struct {
	manager   *snapshot.Manager
	session   string
	command   string
	draft     *snapshot.Draft
	published bool
	unlock    func()
}

// Begin looks at the present state for a command, and records nothing yet. The session,
// if there is one, gets the command as a step. The caller must Close.
func Begin(ctx context.Context, m *snapshot.Manager, session, command string) (*Workbench, error) {
	if err := m.Store.CheckRecordable(); err != nil {
		return nil, err
	}
	debug.SetGCPercent(30) // A plan is held in several forms at once, and waits on the disk anyway.
	unlock, err := m.Store.Lock(ctx, store.SnapshotLock)
	if err != nil {
		return nil, err
	}
	w := &Workbench{manager: m, session: session, command: text.Cut(text.Line(command), longestSubject), unlock: unlock}
	_ = m.Maintainer().RepairObjects(ctx) // What stays damaged is found where it is needed.
	if w.draft, err = m.Taker().Draft(ctx, "before tm "+w.command); err != nil {
		unlock()
		return nil, cannotSave(err)
	}
	return w, nil
}

func cannotSave(err error) error {
	return advice.Errorf(advice.Next(err), "cannot save the present state, so nothing was changed: %w", err)
}

// Close lets the hooks go on.
func (w *Workbench) Close() {
	w.draft.Close()
	w.unlock()
}

// Present holds the working tree as it is.
func (w *Workbench) Present() *snapshot.Snapshot { return w.draft.Now }

// Record publishes the present state, and brings the timelines up to it.
func (w *Workbench) Record(ctx context.Context) error {
	if w.published {
		return nil
	}
	w.published = true
	if _, err := w.observe(ctx, w.draft, nil, ""); err != nil {
		return cannotSave(err)
	}
	return nil
}

// Timeline is the session up to the present state. That is recorded, unless this is a dry run;
// but nothing is pruned for it yet, which could take the very step that the command is about.
func (w *Workbench) Timeline(ctx context.Context, dry bool) (*timeline.Session, error) {
	if w.draft.KeepAll = true; !dry {
		if err := w.Record(ctx); err != nil {
			return nil, err
		}
		return timeline.Load(w.manager.Store, w.session)
	}
	l, unlock, err := w.lockLedger(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if l.foreseeing = true; l.own == nil {
		return timeline.Load(w.manager.Store, w.session)
	} else if err := l.observe(ctx, w.manager, w.draft); err != nil {
		return nil, err
	}
	return timeline.Foresee(w.manager.Store, l.own)
}

func (w *Workbench) lockLedger(ctx context.Context) (l *ledger, unlock func(), err error) {
	if unlock, err = w.manager.Store.Lock(ctx, store.JournalLock); err != nil {
		return nil, nil, err
	}
	if l, err = openLedger(w.manager.Store, w.session); err != nil {
		unlock()
		return nil, nil, err
	}
	if l.byCommand = true; l.own != nil && (!l.own.Exists() || l.own.Imported != "") {
		l.own = nil
	}
	return l, unlock, nil
}

// observe enters a draft in the journals, with tm's own step if it has one. It returns that step's number.
func (w *Workbench) observe(ctx context.Context, d *snapshot.Draft, restored *journal.Record, tell string) (step int, err error) {
	l, unlock, err := w.lockLedger(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	if l.restored = restored; restored != nil {
		l.pins = append(l.pins, d.Now.Pin())
	}
	if err := l.observe(ctx, w.manager, d); err != nil {
		return 0, err
	}
	if restored != nil && l.own != nil {
		step = l.own.NextStep()
		restored.Step, restored.Mark = step, l.now
		l.own.Add(*restored)
		if tell != "" {
			l.own.Add(journal.Record{Type: journal.Tell, Text: tell})
		}
	}
	return step, l.flush()
}

// Intent is what a plan means, beyond its files.
type Intent struct {
	journal.Action
	// TakesBack is the operation that a redo reverses.
	TakesBack *restore.Operation
	// Tell has the agent told what changed under it.
	Tell bool
}

// Applied is a plan that was carried out.
type Applied struct {
	// Replaced holds the state from before, and is pinned.
	Replaced snapshot.ID
	// Step is its number in the session, or 0 if there is none.
	Step int
	// Notes are things that the user should know.
	Notes []string
}

// Apply saves and pins the present state, carries out the plan, and records it as a step.
func (w *Workbench) Apply(ctx context.Context, plan *restore.Plan, intent Intent) (*Applied, error) {
	m, before := w.manager, w.Present()
	if err := w.Record(ctx); err != nil {
		return nil, err
	}
	if err := m.Pinner().Pin(ctx, append([]snapshot.Pin{before.Pin()}, plan.Sources...)...); err != nil {
		return nil, cannotSave(err)
	}
	w.draft.Close()
	if err := restore.Apply(ctx, m, plan, restore.Operation{Command: w.command, Before: before.ID, Session: w.session}, intent.TakesBack); err != nil {
		return nil, err
	}
	applied := &Applied{Replaced: before.ID}
	intent.Replaced = before.ID
	if err := w.recordStep(context.WithoutCancel(ctx), plan, intent, applied); err != nil {
		applied.Notes = append(applied.Notes, "The files were changed, but that could not be recorded: "+err.Error())
	}
	return applied, nil
}

// Reverse takes back the plan that Apply has just carried out.
func (w *Workbench) Reverse(ctx context.Context, plan *restore.Plan) error {
	if len(plan.Changes) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	op, err := restore.Last(w.manager.Store)
	if err != nil {
		return err
	}
	draft, err := w.manager.Taker().Draft(ctx, "before tm redo")
	if err != nil {
		return err
	}
	w.draft, w.command, w.published = draft, "redo", false
	if plan, err = op.Reverse(ctx, w.manager, w.Present(), false); err == nil {
		_, err = w.Apply(ctx, plan, Intent{TakesBack: op, Action: journal.Action{Redo: op.Before}})
	}
	return err
}

func (w *Workbench) recordStep(ctx context.Context, plan *restore.Plan, intent Intent, applied *Applied) error {
	m := w.manager
	after, err := m.Taker().Draft(ctx, "after tm "+w.command)
	if err != nil {
		return err
	}
	defer after.Close()
	var tell string
	if intent.Tell && len(plan.Changes) > 0 {
		tell = fmt.Sprintf("The user ran `tm %s`, which changed %s on disk (%s); read them again before you rely on them.",
			w.command, text.Count(len(plan.Changes), "file"), text.Names(snapshot.Paths(plan.Changes, nil)))
	}
	record := &journal.Record{Type: journal.Restore, Worktree: m.Store.Worktree, Text: w.command, Files: plan.Changes, Action: &intent.Action}
	applied.Step, err = w.observe(ctx, after, record, tell)
	if len(after.Unignored) > 0 {
		applied.Notes = append(applied.Notes, fmt.Sprintf("Git no longer ignores %s; tm left them as they are.", text.Names(after.Unignored)))
	}
	return errors.Join(err, store.Remove(m.Store.FailurePath()))
}

// Save makes a save point of the present state.
func (w *Workbench) Save(ctx context.Context, note string) (snapshot.SavePoint, error) {
	if err := w.Record(ctx); err != nil {
		return snapshot.SavePoint{}, err
	}
	return w.manager.Pinner().Save(ctx, w.Present(), secrets.Redact(note))
}
