package recorder

import (
	"context"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/dropped"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
)

// pinLosses pins the last version of files that git never had and that no snapshot
// holds from now on. It returns those that were deleted, and not just moved or stashed.
func (l *ledger) pinLosses(ctx context.Context, m *snapshot.Manager, d *snapshot.Draft, gitStirred bool) (lost map[gitexec.Path]bool, err error) {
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
	shelved := dropped.Versions{}
	if gitStirred && len(uncommitted) > 0 {
		shelved = dropped.FindVersions(ctx, m, d.Now.Head, gone)
	}
	shelved.AddSubmodules(ctx, m, d.Before)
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
		end := l.endOf(s.log, s.step)
		doubtful := s.background || s.unexpected || len(s.movedIn) > 0 || s.uncertain && l.afterOnly ||
			end != nil && (end.Status == journal.Unreported || end.Uncertain)
		if s.log != nil && !doubtful {
			maker = s.log.Key
		}
		if len(s.files) > 0 && !slices.Contains(makers, maker) {
			makers = append(makers, maker)
		}
	}
	switch {
	case len(makers) == 0 || d.Before == nil:
		return previous
	case len(makers) == 1:
		owner = makers[0]
	}
	if owner == "" && len(l.logs) > 0 {
		l.pins = append(l.pins, d.Before.Pin().Daily(), d.Now.Pin().Daily())
	} else if previous != "" && previous != owner {
		l.pins = append(l.pins, d.Before.Pin().Daily())
	}
	return owner
}

// pinTurnEnds pins the state before a turn's first call that can write, and a session's last state once the files
// move on from it. So it needs no event at the end of a turn, which may never come.
// It returns the journals whose turns have begun here.
func (l *ledger) pinTurnEnds(d *snapshot.Draft) (begun []*journal.Log) {
	worktree := l.store.Worktree
	for _, log := range l.logs {
		writing := slices.ContainsFunc(log.Open, func(c journal.Call) bool { return c.Class != journal.Read && c.Worktree == worktree })
		starting := log == l.own && l.starting
		begins := log.TurnPinned != worktree && (writing || starting)
		if d.Before != nil && (begins && writing || !writing && d.Now != d.Before && log.LastEnd == d.Before.ID) {
			l.pins = append(l.pins, d.Before.Pin().Daily())
		}
		if begins && starting {
			l.pins = append(l.pins, d.Now.Pin().Daily())
		}
		if begins {
			begun = append(begun, log)
		}
	}
	return begun
}

// pinHidden pins the last version of files that git now ignores, and has later calls watch for their deletion.
func (l *ledger) pinHidden(d *snapshot.Draft) {
	const most = 32
	if len(d.Hidden) == 0 {
		return
	}
	l.pins = append(l.pins, d.Before.Pin())
	paths := slices.Clone(d.Hidden)
	// Too many files are watched by their folders, the deepest going up first.
	for depth := deepest(paths); len(paths) > most && depth > 0; depth-- {
		for i, path := range paths {
			if strings.Count(string(path), "/") == depth {
				paths[i] = path.Dir()
			}
		}
		paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	}
	r := l.readRoster()
	r.Hidden = append(paths, r.Hidden...)
	r.Hidden, l.rosterChanged = r.Hidden[:min(most, len(r.Hidden))], true
}

func deepest(paths []gitexec.Path) (depth int) {
	for _, path := range paths {
		depth = max(depth, strings.Count(string(path), "/"))
	}
	return depth
}
