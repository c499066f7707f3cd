package recorder

import (
	"context"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/dropped"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
)

// observe publishes the draft with the pins that it calls for, and enters its changes in
// every journal concerned: in one as its own call's, in the others as an outside step.
func (l *ledger) observe(ctx context.Context, m *snapshot.Manager, d *snapshot.Draft) error {
	l.gather(d.Before)
	judge := l.referee(m)
	git := l.watchGit(ctx, m, d)
	shares, err := l.divide(ctx, m, d, judge, git.Dropped)
	if err != nil {
		return err
	}
	l.now = journal.MarkOf(d.Now)
	if err := l.addIgnoredChanges(ctx, m, d); err != nil {
		return err
	}
	lost, err := l.pinLosses(ctx, m, d, git.GitChanged)
	if err != nil {
		return err
	}
	owner := l.pinHandover(d, shares)
	turnsBegun := l.pinTurnEnds(d)
	l.pinHidden(d)

	views := make([][]*share, len(l.logs))
	for i, log := range l.logs {
		switch seen, known := log.Seen[l.store.Worktree]; {
		case known && d.Before != nil && seen.ID == d.Before.ID:
			views[i] = shares
			continue
		case known:
			if views[i], err = l.catchUp(ctx, m, judge, log, d.Now); err != nil {
				return err
			}
		}
		l.pins = append(l.pins, d.Now.Pin())
	}
	if !l.foreseeing {
		if err := d.Publish(ctx, l.pins...); err != nil {
			return err
		}
	}
	for _, log := range turnsBegun {
		log.TurnPinned, log.Touched = l.store.Worktree, true
	}
	if r := l.readRoster(); r.Owner != owner {
		r.Owner, l.rosterChanged = owner, true
	}
	for i, log := range l.logs {
		l.enter(log, views[i], lost)
	}
	if l.own != nil {
		l.join()
	}
	return nil
}

// divide says who made each of the draft's changes. What git brought from other commits comes first.
func (l *ledger) divide(ctx context.Context, m *snapshot.Manager, d *snapshot.Draft, judge *referee, drops []dropped.Item) ([]*share, error) {
	call, running := judge.gitCall()
	if !running || l.restored != nil {
		return judge.divide(d.Changes, d.Touched, drops), nil
	}
	in, err := findIncoming(ctx, m, d, call)
	if err != nil {
		return nil, err
	}
	judge.mixed = in.mixed
	touched := slices.DeleteFunc(slices.Clone(d.Touched), func(left snapshot.LeftOut) bool { return in.moved[left.Path] })
	shares := judge.divide(in.others(), touched, drops)
	for _, s := range shares {
		if call, ok := judge.callOf(s.claim); ok {
			s.sortOutOldFiles(m, call)
		}
	}
	if len(in.fromGit) == 0 {
		return shares, nil
	}
	fromGit := &share{claim: claim{git: in.command}, files: sortedChanges(in.fromGit)}
	if in.hasNewVersions() {
		between, err := d.Between(ctx, "after git "+in.command, fromGit.files)
		if err != nil {
			return nil, err
		}
		l.pins = append(l.pins, between)
	}
	return append([]*share{fromGit}, shares...), nil
}

// watchGit keeps what git has let go of, and pins edits that it has discarded.
func (l *ledger) watchGit(ctx context.Context, m *snapshot.Manager, d *snapshot.Draft) (news dropped.News) {
	changes := d.Changes
	if l.foreseeing {
		return news
	} else if l.restored != nil { // They are tm's own.
		changes = nil
	}
	if news, l.dropsErr = dropped.FindAndKeep(ctx, m, d.Before, d.Now, changes); news.Discarded {
		l.pins = append(l.pins, d.Before.Pin())
	}
	return news
}

func (l *ledger) addIgnoredChanges(ctx context.Context, m *snapshot.Manager, d *snapshot.Draft) (err error) {
	for _, end := range l.ending {
		if end.Worktree != l.store.Worktree {
			continue
		}
		if end.Unsaved, err = unsavedChanges(ctx, m, d, *l.own.Call(end.Step)); err != nil {
			return err
		}
	}
	return nil
}

// catchUp works out what changed since a session last heard of the tree.
// Only its own open calls can have a claim to that, and no certain one.
func (l *ledger) catchUp(ctx context.Context, m *snapshot.Manager, judge *referee, log *journal.Log, now *snapshot.Snapshot) ([]*share, error) {
	catalog, err := m.Reader().Catalog(ctx)
	if err != nil {
		return nil, err
	}
	then, err := catalog.Load(ctx, []snapshot.ID{log.Seen[l.store.Worktree].ID})
	if err != nil || len(then) == 0 {
		return nil, err
	}
	changes, err := m.Reader().Diff(ctx, then[0], now, nil)
	if err != nil && ctx.Err() == nil && m.Reader().CheckIntact(ctx, then[0]) != nil {
		return nil, nil // It is damaged, so nothing is known to have changed. Recording goes on.
	}
	l.pins = append(l.pins, then[0].Pin())
	shares := judge.divide(changes, nil, nil)
	for _, s := range shares {
		if s.uncertain = true; s.log != log {
			s.claim = claim{}
		}
	}
	return shares, err
}

// enter writes one journal's view of the changes.
func (l *ledger) enter(log *journal.Log, shares []*share, lost map[gitexec.Path]bool) {
	worktree := l.store.Worktree
	if _, known := log.Seen[worktree]; !known {
		log.Add(journal.Record{Type: journal.Baseline, Worktree: worktree, Mark: l.now})
	}
	deferred := false
	for _, s := range shares {
		record := journal.Record{Type: journal.Change, Worktree: worktree, Step: s.step, Mark: l.now, Files: s.files}
		if s.log == log {
			record.Uncertain, record.Unsaved, record.Dropped = s.uncertain, s.unsaved, s.dropped
			record.Unexpected, record.MovedIn = s.unexpected, s.movedIn
			record.Lost = len(snapshot.Paths(s.files, func(c snapshot.Change) bool { return lost[c.Path] && snapshot.Deleted(c) }))
		}
		switch end := l.endOf(log, s.step); {
		case s.log != log || s.background:
			l.enterOutside(log, s.claim, record)
		case end != nil && end.Files == nil && !s.unexpected:
			end.MovedIn = record.MovedIn
			end.Files, end.Uncertain, end.Lost, deferred = record.Files, end.Uncertain || record.Uncertain, record.Lost, true
			end.Unsaved, end.Dropped = append(end.Unsaved, record.Unsaved...), append(end.Dropped, record.Dropped...)
		default:
			log.Add(record)
		}
	}
	if l.restored != nil && log != l.own {
		l.enterOutside(log, claim{log: l.own}, journal.Record{Worktree: worktree, Mark: l.now, Files: l.restored.Files})
	}
	// A command may print an outside step's number, which must then go on standing for the same state.
	seals := l.byCommand && log.LastOutside != nil
	if (log.Seen[worktree] != l.now || seals) && !deferred && (l.restored == nil || log != l.own) {
		log.Add(journal.Record{Type: journal.Seen, Worktree: worktree, Mark: l.now})
	}
}

// enterOutside adds to the last step if that has the same origin: an idle session
// gets one step for all that another does meanwhile.
func (l *ledger) enterOutside(log *journal.Log, c claim, record journal.Record) {
	if len(record.Files) == 0 {
		return
	}
	origin := journal.Origin{Worktree: record.Worktree, Git: c.git}
	if c.log == log {
		origin.During = c.step
	} else if c.log != nil {
		origin.By = c.log.Session
	}
	if log.LastOutside != nil && *log.LastOutside == origin {
		record.Type, record.Step = journal.Change, log.Steps
	} else {
		record.Type, record.Step, record.By, record.During = journal.Outside, log.NextStep(), origin.By, origin.During
		record.Git = origin.Git
	}
	log.Add(record)
}
