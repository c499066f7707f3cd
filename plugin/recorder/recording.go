package recorder

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"timemachine/plugin/advice"
	"timemachine/plugin/internal/follow"
	"timemachine/plugin/internal/recordcopy"
	"timemachine/plugin/internal/targets"
	"timemachine/plugin/journal"
	"timemachine/plugin/restore"
	"timemachine/plugin/shell"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/upkeep"
	"timemachine/secrets"
)

// recording is one event in one working tree.
type recording struct {
	store    *store.Store
	event    *Event
	outcome  *Outcome
	setLimit func(time.Duration)
	// visiting says that the agent's own repository is another one, so this one gets no prompts.
	visiting bool
	all      []*store.Store
	// finishing says that this is the background process, which has no agent waiting for it.
	finishing bool

	// manager is nil for an event that needs no git process.
	manager *snapshot.Manager
	secrets secrets.Paths
	// draft is nil unless a snapshot has been taken.
	draft *snapshot.Draft
	// found is what a call that starts is about to destroy.
	found targets.Found
	// follower is nil unless the side store is looked at. aside is what that showed, and lost what could not be saved.
	follower *follow.Follower
	aside    follow.Result
	lost     []snapshot.LeftOut
}

func (r *recording) run(ctx context.Context) error {
	e := r.event
	r.tellOfRecordCopy()
	wanted, err := r.wantsSnapshot()
	if err != nil {
		return err
	}
	if wanted || !store.Exists(r.store.Dir) || e.Kind == SessionStart || e.Kind == Prompt || e.Kind == SessionEnd {
		if enabled, err := r.readSettings(ctx); !enabled {
			return err
		}
	} else if store.Exists(r.store.OffMarker()) {
		return nil
	}
	r.planBackground()
	if e.Kind == SessionStart {
		if err := r.startSession(ctx); err != nil || !wanted {
			return err
		}
	}
	if e.Kind == Prompt {
		r.manager.Reader().Side().FollowRename()
		r.repairObjects(ctx)
	}
	if e.Kind == Prompt && r.manager.Taker().ScanSoon() && !wanted {
		r.outcome.Unfinished = append(r.outcome.Unfinished, r.store.Repo.Root)
	}
	if !wanted {
		return r.record(ctx, nil, nil)
	}
	r.warnOfUnfinishedRestore()
	if r.finishing {
		_ = r.manager.Taker().StorePending(ctx) // What it could not store, the snapshot tries again.
	}
	unlock, err := r.lockSnapshots(ctx)
	if err != nil {
		return errors.Join(err, r.record(ctx, nil, err))
	}
	defer r.release(unlock)
	ignored, waitForGit := r.startIgnoreCheck(ctx)
	defer waitForGit()
	r.setSnapshotOptions()
	r.findTargets(ctx)
	if r.manager.Settings.Side {
		r.openFollower()
	}
	draft, err := r.manager.Taker().Draft(ctx, r.subject())
	if err != nil {
		return errors.Join(err, r.record(ctx, nil, err))
	}
	r.draft = draft
	draft.PreparePublish()
	if r.follower != nil {
		r.lookAside(ctx, r.follower, draft)
	}
	if err := r.record(ctx, draft, nil); err != nil {
		return err
	}
	r.finishAside(ctx)
	r.warnOfUnsaved(ctx, draft, ignored)
	if pending := draft.Now.Pending(); len(pending) > 0 && !r.finishing {
		r.outcome.Unfinished = append(r.outcome.Unfinished, r.store.Repo.Root)
		r.notify("pending", "there was no time to save "+text.Names(pending)+
			". All smaller files are saved, and tm is finishing in the background.")
	}
	for _, waste := range draft.Waste() {
		r.notify(waste.Cause, sentence(waste.Text, waste.Next))
	}
	if draft.NotePacking() {
		r.outcome.Unpacked = append(r.outcome.Unpacked, r.store.Repo.Root)
	}
	return store.Remove(r.store.FailurePath())
}

// release writes the draft's cache and unlocks. The record is whole without that, so the hook server may answer first.
// It does not where the answer starts a program, which could copy or delete git's folder meanwhile.
func (r *recording) release(unlock func()) {
	release := func() {
		defer unlock()
		if r.draft != nil {
			r.draft.Close()
		}
	}
	switch e := r.event; {
	case !e.Served:
		release()
	case e.Kind == AfterTool || e.Kind == BeforeTool && e.Tool.Class == journal.Edit:
		r.outcome.release, r.outcome.prepareNext = release, r.prepareNextEvent
	default:
		release()
		r.outcome.prepareNext = r.prepareNextEvent
	}
}

// prepareNextEvent does what it can of the next event's work while no agent waits. After a call it decodes the caches
// for both hooks of the next one: the first seldom changes them, and a quick call leaves no time between the two.
func (r *recording) prepareNextEvent() {
	hooks := 1
	if r.event.Kind == AfterTool {
		hooks = 2
	}
	snapshot.PrepareCache(r.store, hooks)
	journal.PrepareState(r.store, journal.KeyOf(r.event.Session))
	if r.follower != nil {
		r.follower.PrepareTable(hooks)
	}
	r.store.Repo.Objects().MakeSpareFiles()
}

// setSnapshotOptions tells the manager what the event implies for the coming snapshot.
func (r *recording) setSnapshotOptions() {
	e, m := r.event, r.manager
	m.ExpectChange, m.Named = e.Kind == AfterTool, r.named()
	m.AfterProgram = e.Kind == AfterTool && (e.Tool.Class != journal.Edit || len(e.Tool.Paths) == 0)
	m.Thorough = e.Kind == AfterTool &&
		(strings.Contains(e.Tool.Command, "chmod") || shell.Mentions(e.Tool.Command, "ln"))
	if !r.finishing {
		m.LargeUntil = e.Received.Add(m.Settings.Timeout * 2 / 5)
	}
}

// repairObjects repairs what a crash has done to the last snapshot, before the agent can delete the files too.
func (r *recording) repairObjects(ctx context.Context) {
	if !store.Exists(snapshot.CachePath(r.store)) {
		return
	}
	if unlock, _ := r.store.TryLock(store.SnapshotLock); unlock != nil {
		defer unlock()
		_ = r.manager.Maintainer().RepairObjects(ctx) // A failure comes again with the next snapshot, which reports it.
	}
}

// wantsSnapshot reports whether files may have changed, or be about to.
func (r *recording) wantsSnapshot() (bool, error) {
	switch e := r.event; e.Kind {
	case Snapshot:
		return true, nil
	case SessionStart:
		return e.AfterOnly, nil
	case Prompt:
		if e.AfterOnly {
			return true, nil
		}
	case BeforeTool, AfterTool:
		if e.Tool.Class == journal.Edit && len(e.Tool.Paths) > 0 && len(r.all) > 1 {
			return len(r.declaredPaths(&e.Tool)) > 0, nil
		}
		return e.Tool.Class != journal.Read, nil
	}
	log, err := journal.Open(r.store, journal.KeyOf(r.event.Session))
	if err != nil {
		return false, err
	}
	writes := func(c journal.Call) bool { return c.Class != journal.Read && c.Worktree == r.store.Worktree }
	return slices.ContainsFunc(slices.Concat(r.abandoned(log), r.finishedTasks(log)), writes), nil
}

func (r *recording) readSettings(ctx context.Context) (enabled bool, err error) {
	if r.manager, err = snapshot.OpenForHook(ctx, r.store); err != nil {
		return false, err
	}
	settings, marker := r.manager.Settings, r.store.OffMarker()
	r.setLimit(settings.Timeout)
	r.secrets, r.manager.Served = settings.Secrets, r.event.Served
	if r.event.Served && !allowsServer(r.manager) {
		r.outcome.EndServer, r.manager.Served = true, false
	}
	if !settings.Enabled {
		if !store.Exists(r.store.Dir) {
			return false, nil
		}
		return false, store.WriteFile(marker, nil)
	}
	for _, problem := range settings.Problems {
		r.notify(problem.Error(), sentence(problem.Error(), advice.Next(problem)))
	}
	return true, store.Remove(marker)
}

func (r *recording) notify(cause, message string) {
	r.outcome.Notices = append(r.outcome.Notices, Notice{Cause: cause, Text: message})
}

func (r *recording) startSession(ctx context.Context) error {
	r.warnOfUnfinishedRestore()
	r.repairObjects(ctx)
	unlock, err := r.store.TryLock(store.SnapshotLock)
	if unlock == nil {
		return err
	}
	defer unlock()
	return upkeep.Daily(ctx, r.manager)
}

func (r *recording) warnOfUnfinishedRestore() {
	if warning := restore.Unfinished(r.store); warning != "" {
		r.notify(warning, warning)
	}
}

// lockSnapshots waits for the snapshot lock. It does not wait behind a background snapshot that has been running
// for long, which would hold up every call for nothing.
func (r *recording) lockSnapshots(ctx context.Context) (unlock func(), err error) {
	const patience = 30 * time.Second
	if unlock, err := r.store.TryLock(store.SnapshotLock); unlock != nil || err != nil {
		return unlock, err
	}
	if since, busy := r.store.HeldSince(store.BackgroundLock); busy && time.Since(since) > patience {
		return nil, ErrTimeout
	}
	return r.store.Lock(ctx, store.SnapshotLock)
}

// Finish takes the snapshot that a hook had no time for, unless another process is doing so.
func Finish(ctx context.Context, dir string) error {
	_ = recordcopy.Rescue(ctx, dir, recordcopy.Watchful) // The next hook tries again, and reports a failure.
	s, err := store.Open(dir)
	if err != nil {
		return err
	}
	unlock, err := s.TryLock(store.BackgroundLock)
	if unlock == nil {
		return err
	}
	defer unlock()
	done, err := s.NoteHeld(store.BackgroundLock)
	if err != nil {
		return err
	}
	defer done()
	r := &recording{
		store: s, event: &Event{Kind: Snapshot, Dir: dir}, outcome: &Outcome{},
		setLimit: func(time.Duration) {}, finishing: true,
	}
	if err := r.run(ctx); err != nil {
		r.report(err)
	}
	return nil
}

// Pack packs what a working tree's snapshots have left loose.
func Pack(ctx context.Context, dir string) error {
	s, err := store.Open(dir)
	if err != nil {
		return err
	}
	m, err := snapshot.Open(ctx, s)
	if err != nil || !m.Settings.Enabled {
		return err
	}
	return m.Maintainer().Pack(ctx)
}
