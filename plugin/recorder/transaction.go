package recorder

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"timemachine/plugin/advice"
	"timemachine/plugin/internal/follow"
	"timemachine/plugin/journal"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/secrets"
)

// Transaction is one command's hold on the working tree. While it is open, no hook or other command takes a
// snapshot or changes files, so the command can plan and then apply.
type Transaction struct {
	manager   *snapshot.Manager
	session   string
	command   string
	draft     *snapshot.Draft
	published bool
	unlock    func()
	// closing is the draft's Close, while that runs in the background.
	closing sync.WaitGroup
	// loaded is what UseTimeline was given.
	loaded *timeline.Session
}

// Begin takes the snapshot lock and scans the working tree, but records nothing yet. The session, if there is one,
// gets the command as a step. The caller must Close.
func Begin(ctx context.Context, m *snapshot.Manager, session, command string) (*Transaction, error) {
	if err := m.Store.CheckRecordable(); err != nil {
		return nil, err
	}
	if debug.SetMemoryLimit(-1) == math.MaxInt64 { // Otherwise the caller sees to that.
		debug.SetGCPercent(30) // A plan is held in several forms at once, and waits on the disk anyway.
	}
	unlock, err := m.Store.Lock(ctx, store.SnapshotLock)
	if err != nil {
		return nil, err
	}
	tx := &Transaction{manager: m, session: session, unlock: unlock}
	tx.command = text.Cut(text.Line(command), longestSubject)
	if tx.draft, err = m.Taker().RepairAndDraft(ctx, "before tm "+tx.command); err != nil {
		unlock()
		return nil, cannotSave(err)
	}
	return tx, nil
}

func cannotSave(err error) error {
	return advice.Errorf(advice.Next(err), "cannot save the present state, so nothing was changed: %w", err)
}

// Close releases the lock, so that the hooks can go on.
func (tx *Transaction) Close() {
	tx.closeDraft()
	tx.unlock()
}

func (tx *Transaction) closeDraft() {
	tx.closing.Wait()
	tx.draft.Close()
}

// Present is the snapshot of the working tree as it is now.
func (tx *Transaction) Present() *snapshot.Snapshot { return tx.draft.Now }

// Record publishes the present state, and brings the timelines up to it.
func (tx *Transaction) Record(ctx context.Context) error {
	if tx.published {
		return nil
	}
	tx.published = true
	if _, err := tx.observe(ctx, tx.draft, nil, ""); err != nil {
		return cannotSave(err)
	}
	return nil
}

// UseTimeline spares Timeline the reading of a session that the caller has loaded, unless that has gone on since.
func (tx *Transaction) UseTimeline(loaded *timeline.Session) { tx.loaded = loaded }

// Timeline returns the session up to the present state, and records that state unless this is a dry run. It prunes
// nothing, since that could remove the very step that the command is about.
func (tx *Transaction) Timeline(ctx context.Context, dry bool) (*timeline.Session, error) {
	tx.closing.Wait()
	tx.draft.KeepAll = true
	if !dry {
		if err := tx.Record(ctx); err != nil {
			return nil, err
		}
		tx.closing.Go(tx.draft.Close) // After a large change, its cache takes a while to write.
		if tx.loaded != nil && tx.loaded.ID == tx.session && tx.loaded.UpToDate() {
			return tx.loaded, nil
		}
		return timeline.Load(tx.manager.Store, tx.session)
	}
	js, unlock, err := tx.lockJournals(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if js.own == nil {
		return timeline.Load(tx.manager.Store, tx.session)
	}
	js.dryRun = true
	tx.lookAside(ctx, js, tx.draft)
	if err := js.observe(ctx, tx.manager, tx.draft); err != nil {
		return nil, err
	}
	return timeline.LoadUnflushed(tx.manager.Store, js.own)
}

func (tx *Transaction) lockJournals(ctx context.Context) (js *journalSet, unlock func(), err error) {
	if unlock, err = tx.manager.Store.Lock(ctx, store.JournalLock); err != nil {
		return nil, nil, err
	}
	if js, err = openJournals(tx.manager.Store, tx.session); err != nil {
		unlock()
		return nil, nil, err
	}
	js.byCommand = true
	if js.own != nil && (!js.own.Exists() || js.own.Imported != "") {
		js.own = nil
	}
	return js, unlock, nil
}

// observe enters a draft in the journals, with tm's own step if it has one. It returns that step's number.
func (tx *Transaction) observe(
	ctx context.Context, d *snapshot.Draft, restored *journal.Record, tell string,
) (step int, err error) {
	js, unlock, err := tx.lockJournals(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	js.restored = restored
	saveAside := tx.lookAside(ctx, js, d)
	if restored != nil {
		js.pins = append(js.pins, d.Now.Pin())
	}
	if err := js.observe(ctx, tx.manager, d); err != nil {
		return 0, err
	}
	if restored != nil && js.own != nil {
		step = js.own.NextStep()
		restored.Step, restored.Mark = step, js.now
		js.own.Add(*restored)
		if tell != "" {
			js.own.Add(journal.Record{Type: journal.Tell, Text: tell})
		}
	}
	if err := js.flush(); err != nil {
		return 0, err
	}
	saveAside()
	return step, nil
}

// lookAside finds what a call that is still open, or was interrupted, has changed in the side store. The caller calls
// save once that is in the journals.
func (tx *Transaction) lookAside(ctx context.Context, js *journalSet, d *snapshot.Draft) (save func()) {
	writes := func(c journal.Call) bool { return c.Class != journal.Read }
	if !tx.manager.Settings.Side || js.own == nil ||
		!slices.ContainsFunc(slices.Concat(js.own.Open, js.own.Running), writes) {
		return func() {}
	}
	f := follow.Open(tx.manager)
	js.aside = f.Look(ctx, follow.Request{Draft: d, Session: js.own.Session, Time: time.Now()})
	return func() { _ = f.Save() } // It is a cache.
}

// Intent is what a plan means, beyond its files.
type Intent struct {
	journal.Action
	// TakesBack is the operation that a redo reverses.
	TakesBack *restore.Operation
	// Tell says to tell the agent which files changed.
	Tell bool
}

// Applied is a plan that was carried out.
type Applied struct {
	// Replaced is the snapshot of the state from before, which is pinned.
	Replaced snapshot.ID
	// Step is its number in the session, or 0 if there is none.
	Step int
	// Notes are things that the user should know.
	Notes []string
}

// Apply saves and pins the present state, carries out the plan, and records it as a step.
func (tx *Transaction) Apply(ctx context.Context, plan *restore.Plan, intent Intent) (*Applied, error) {
	m, before := tx.manager, tx.Present()
	if err := tx.Record(ctx); err != nil {
		return nil, err
	}
	if err := m.Pinner().Pin(ctx, append([]snapshot.Pin{before.Pin()}, plan.Sources...)...); err != nil {
		return nil, cannotSave(err)
	}
	tx.closeDraft()
	op := restore.Operation{Command: tx.command, Before: before.ID, Session: tx.session}
	if err := restore.Apply(ctx, m, plan, op, intent.TakesBack); err != nil {
		return nil, err
	}
	applied := &Applied{Replaced: before.ID}
	intent.Replaced = before.ID
	if err := tx.recordStep(context.WithoutCancel(ctx), plan, intent, applied); err != nil {
		applied.Notes = append(applied.Notes, "The files were changed, but that could not be recorded: "+err.Error())
	}
	return applied, nil
}

// Reverse takes back the plan that Apply has just carried out.
func (tx *Transaction) Reverse(ctx context.Context, plan *restore.Plan) error {
	if len(plan.Changes) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	op, err := restore.Last(tx.manager.Store)
	if err != nil {
		return err
	}
	draft, err := tx.manager.Taker().Draft(ctx, "before tm redo")
	if err != nil {
		return err
	}
	tx.draft, tx.command, tx.published = draft, "redo", false
	if plan, err = op.Reverse(ctx, tx.manager, tx.Present(), false); err == nil {
		_, err = tx.Apply(ctx, plan, Intent{TakesBack: op, Action: journal.Action{Redo: op.Before}})
	}
	return err
}

func (tx *Transaction) recordStep(ctx context.Context, plan *restore.Plan, intent Intent, applied *Applied) error {
	m := tx.manager
	after, err := m.Taker().DraftAfter(ctx, "after tm "+tx.command, plan.Written())
	if err != nil {
		return err
	}
	defer after.Close()
	var tell string
	inGit, inSide := snapshot.SplitSide(plan.Changes)
	if intent.Tell && len(inGit) > 0 {
		tell = fmt.Sprintf(
			"The user ran `tm %s`, which changed %s on disk (%s); read them again before you rely on them.",
			tx.command, text.Count(len(inGit), "file"), text.Names(snapshot.Paths(inGit, nil)))
	} else if intent.Tell && len(inSide) > 0 {
		tell = "The user had tm change files that git does not hold; read any such file again before you rely on it."
	}
	record := &journal.Record{
		Type: journal.Restore, Worktree: m.Store.Worktree, Text: tx.command,
		Files: inGit, Side: inSide, Action: &intent.Action,
	}
	applied.Step, err = tx.observe(ctx, after, record, tell)
	if len(after.Unignored) > 0 {
		note := fmt.Sprintf("Git no longer ignores %s; tm left them as they are.", text.Names(after.Unignored))
		applied.Notes = append(applied.Notes, note)
	}
	return errors.Join(err, store.Remove(m.Store.FailurePath()))
}

// Save makes a save point of the present state.
func (tx *Transaction) Save(ctx context.Context, note string) (snapshot.SavePoint, error) {
	if err := tx.Record(ctx); err != nil {
		return snapshot.SavePoint{}, err
	}
	return tx.manager.Pinner().Save(ctx, tx.Present(), secrets.Redact(note))
}
