package recorder

import (
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/dropped"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
)

// claim says who made a change. The zero claim is the user's.
type claim struct {
	log *journal.Log
	// step is an open call or, with background, the call that left a command running.
	// It is 0 for tm's own restore.
	step       int
	background bool
	uncertain  bool
}

// suspect is a call that may be changing files.
type suspect struct {
	log  *journal.Log
	call journal.Call
}

// referee decides who made each change.
type referee struct {
	ledger                    *ledger
	edits, shells, background []suspect
	restored                  map[gitexec.Path]bool
	ignoreCase                bool
}

func (l *ledger) referee(k *snapshot.Keeper) *referee {
	r := &referee{ledger: l, restored: map[gitexec.Path]bool{}, ignoreCase: k.Git.IsTrue("core.ignorecase")}
	if l.restored != nil {
		for _, change := range l.restored.Files {
			r.restored[change.Path] = true
		}
	}
	// The calls that this event ends come last, and so are preferred.
	for _, log := range slices.Backward(l.logs) {
		calls := slices.Clone(log.Open)
		slices.SortStableFunc(calls, func(a, b journal.Call) int { return l.rank(log, a) - l.rank(log, b) })
		for _, call := range calls {
			own := log == l.own && call.Subagent == l.subagent
			switch {
			case call.Worktree != l.store.Worktree || !own && !recent(call.Time) && l.rank(log, call) == 0:
			case call.Class == journal.Edit:
				r.edits = append(r.edits, suspect{log, call})
			case call.Class == journal.Shell:
				r.shells = append(r.shells, suspect{log, call})
			}
		}
		for _, call := range log.Running {
			if call.Worktree == l.store.Worktree {
				r.background = append(r.background, suspect{log, call})
			}
		}
	}
	return r
}

func (l *ledger) rank(log *journal.Log, call journal.Call) int {
	if l.endOf(log, call.Step) != nil {
		return 1
	}
	return 0
}

func (l *ledger) endOf(log *journal.Log, step int) *journal.Record {
	if i := slices.IndexFunc(l.ending, func(end *journal.Record) bool { return end.Step == step }); i >= 0 && log == l.own {
		return l.ending[i]
	}
	return nil
}

// claim gives an edit tool the path that it declared, and a shell call whatever else changed while it ran.
func (r *referee) claim(path gitexec.Path) claim {
	if r.restored[path] {
		return claim{log: r.ledger.own}
	}
	var editors []suspect
	for _, s := range r.edits {
		if slices.ContainsFunc(s.call.Paths, func(declared gitexec.Path) bool {
			return declared == path || r.ignoreCase && strings.EqualFold(string(declared), string(path))
		}) {
			editors = append(editors, s)
		}
	}
	switch {
	case len(editors) > 0:
		return last(editors, len(editors) > 1)
	case len(r.shells) > 0:
		return last(r.shells, len(r.shells) > 1 || len(r.background) > 0)
	case len(r.background) > 0:
		c := last(r.background, true)
		c.background = true
		return c
	}
	return claim{}
}

func last(suspects []suspect, contested bool) claim {
	s := suspects[len(suspects)-1]
	return claim{log: s.log, step: s.call.Step, uncertain: contested || s.call.Unprotected || s.call.Ended}
}

// share is the part of a snapshot's changes that has one claim.
type share struct {
	claim
	files   []snapshot.Change
	unsaved []snapshot.LeftOut
	dropped []dropped.Item
}

func (r *referee) divide(changes []snapshot.Change, touched []snapshot.LeftOut, drops []dropped.Item) (shares []*share) {
	shareOf := func(path gitexec.Path) *share {
		c := r.claim(path)
		if i := slices.IndexFunc(shares, func(s *share) bool { return s.claim == c }); i >= 0 {
			return shares[i]
		}
		shares = append(shares, &share{claim: c})
		return shares[len(shares)-1]
	}
	for _, change := range changes {
		if !r.restored[change.Path] {
			s := shareOf(change.Path)
			s.files = append(s.files, change)
		}
	}
	for _, left := range touched {
		if c := r.claim(left.Path); c.step != 0 && !c.background {
			s := shareOf(left.Path)
			s.unsaved = append(s.unsaved, left)
		}
	}
	if c := r.claim(gitPath); len(drops) > 0 && c.step != 0 && !c.background {
		shareOf(gitPath).dropped = drops
	}
	return shares
}

// gitPath stands for git's own state, which only a shell call can claim.
const gitPath = ".git/."
