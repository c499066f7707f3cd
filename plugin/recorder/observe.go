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
func (l *ledger) observe(ctx context.Context, k *snapshot.Keeper, d *snapshot.Draft) error {
	l.gather(d.Before)
	l.now = journal.MarkOf(d.Now)
	judge := l.referee(k)
	git := l.watchGit(ctx, k, d)
	shares := judge.divide(d.Changes, d.Touched, git.Dropped)
	if err := l.addIgnoredChanges(ctx, k, d); err != nil {
		return err
	}
	lost, err := l.pinLosses(ctx, k, d, git.Stirred)
	if err != nil {
		return err
	}
	owner := l.pinHandover(d, shares)

	views := make([][]*share, len(l.logs))
	for i, log := range l.logs {
		switch seen, known := log.Seen[l.store.Worktree]; {
		case known && d.Before != nil && seen.ID == d.Before.ID:
			views[i] = shares
			continue
		case known:
			if views[i], err = l.catchUp(ctx, k, judge, log, d.Now); err != nil {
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

// watchGit keeps what git has let go of, and pins edits that it has discarded.
func (l *ledger) watchGit(ctx context.Context, k *snapshot.Keeper, d *snapshot.Draft) (news dropped.News) {
	changes := d.Changes
	if l.foreseeing {
		return news
	} else if l.restored != nil { // They are tm's own.
		changes = nil
	}
	if news, l.dropsErr = dropped.Notice(ctx, k, d.Before, d.Now, changes); news.Discarded {
		l.pins = append(l.pins, d.Before.Pin())
	}
	return news
}

func (l *ledger) addIgnoredChanges(ctx context.Context, k *snapshot.Keeper, d *snapshot.Draft) (err error) {
	for _, end := range l.ending {
		if end.Worktree != l.store.Worktree {
			continue
		}
		if end.Unsaved, err = ignoredChanges(ctx, k, d, l.own.Call(end.Step).Watched); err != nil {
			return err
		}
	}
	return nil
}

// pinLosses pins the last version of files that git never had and that no snapshot
// holds from now on. It returns those that were deleted, and not just moved or stashed.
func (l *ledger) pinLosses(ctx context.Context, k *snapshot.Keeper, d *snapshot.Draft, gitStirred bool) (lost map[gitexec.Path]bool, err error) {
	gone := snapshot.Paths(d.Changes, snapshot.Deleted)
	for _, left := range d.Touched {
		if d.Before.Lacks(left.Path) == "" {
			gone = append(gone, left.Path)
		}
	}
	if len(gone) == 0 {
		return nil, nil
	}
	uncommitted, err := d.UncommittedBefore(ctx, gone)
	if err != nil {
		return nil, err
	}
	elsewhere := map[gitexec.Hash]bool{}
	for _, change := range d.Changes {
		elsewhere[change.New.Hash] = true
	}
	lost = map[gitexec.Path]bool{}
	shelved := dropped.Shelf{}
	if gitStirred && len(uncommitted) > 0 {
		shelved = dropped.Shelved(ctx, k, d.Now.Head, gone)
	}
	shelved.AddSubmodules(ctx, k, d.Before)
	for path, blob := range uncommitted {
		lost[path] = !elsewhere[blob] && !shelved.Has(path, blob)
	}
	if len(lost) > 0 {
		l.pins = append(l.pins, d.Before.Pin())
	}
	return lost, nil
}

// pinHandover pins the states at which the changes pass from one maker to another: taking a
// session back needs those and no others. It returns the session that made these changes.
func (l *ledger) pinHandover(d *snapshot.Draft, shares []*share) (owner journal.Key) {
	previous := l.readRoster().Owner
	var makers []journal.Key
	for _, s := range shares {
		maker := journal.Key("")
		// A call that was denied or interrupted may have been credited with the user's edits.
		if end := l.endOf(s.log, s.step); s.log != nil && !s.background && (end == nil || end.Status != journal.Unreported && !end.Uncertain) && (!s.uncertain || !l.afterOnly) {
			maker = s.log.Key
		}
		if len(s.files) > 0 && !slices.Contains(makers, maker) {
			makers = append(makers, maker)
		}
	}
	switch {
	case len(makers) == 0:
		return previous
	case len(makers) == 1:
		owner = makers[0]
	}
	if owner == "" && len(l.logs) > 0 {
		l.pins = append(l.pins, d.Before.Pin(), d.Now.Pin())
	} else if previous != "" && previous != owner {
		l.pins = append(l.pins, d.Before.Pin())
	}
	return owner
}

// catchUp works out what changed since a session last heard of the tree.
// Only its own open calls can have a claim to that, and no certain one.
func (l *ledger) catchUp(ctx context.Context, k *snapshot.Keeper, judge *referee, log *journal.Log, now *snapshot.Snapshot) ([]*share, error) {
	catalog, err := k.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	then, err := catalog.Load(ctx, []snapshot.ID{log.Seen[l.store.Worktree].ID})
	if err != nil || len(then) == 0 {
		return nil, err
	}
	changes, err := k.Diff(ctx, then[0], now, nil)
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
			record.Lost = len(snapshot.Paths(s.files, func(c snapshot.Change) bool { return lost[c.Path] && snapshot.Deleted(c) }))
		}
		switch end := l.endOf(log, s.step); {
		case s.log != log || s.background:
			l.enterOutside(log, s.claim, record)
		case end != nil && end.Files == nil:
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
	origin := journal.Origin{Worktree: record.Worktree}
	if c.log == log {
		origin.During = c.step
	} else if c.log != nil {
		origin.By = c.log.Session
	}
	if log.LastOutside != nil && *log.LastOutside == origin {
		record.Type, record.Step = journal.Change, log.Steps
	} else {
		record.Type, record.Step, record.By, record.During = journal.Outside, log.NextStep(), origin.By, origin.During
	}
	log.Add(record)
}
