package recorder

import (
	"slices"
	"strings"
	"sync"

	"timemachine/gitexec"
	"timemachine/plugin/dropped"
	"timemachine/plugin/internal/effect"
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
	// unexpected says that none of the calls that were running should have written the path.
	unexpected bool
	// git is the command that brought the change from other commits, which makes it nobody's here.
	git string
}

// suspect is a call that may be changing files.
type suspect struct {
	log  *journal.Log
	call journal.Call
	// scope is worked out when it is first needed.
	scope func() *effect.Scope
}

func newSuspect(repo *gitexec.Repo, log *journal.Log, call journal.Call) suspect {
	return suspect{log, call, sync.OnceValue(func() *effect.Scope { return scopeOf(repo, call) })}
}

func scopeOf(repo *gitexec.Repo, call journal.Call) *effect.Scope {
	if call.Command == "" {
		return effect.OfTool(call.Tool)
	}
	return effect.OfCommand(call.Command, repo.Abs(string(call.Dir)))
}

// referee decides who made each change.
type referee struct {
	ledger                    *ledger
	edits, shells, background []suspect
	restored                  map[gitexec.Path]bool
	ignoreCase                bool
	// mixed are paths at which a call's change cannot be told from what git brought.
	mixed map[gitexec.Path]bool
}

func (l *ledger) referee(m *snapshot.Manager) *referee {
	r := &referee{ledger: l, restored: map[gitexec.Path]bool{}, ignoreCase: m.Git.IsTrue("core.ignorecase")}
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
				r.edits = append(r.edits, newSuspect(m.Repo, log, call))
			case call.Class == journal.Shell:
				r.shells = append(r.shells, newSuspect(m.Repo, log, call))
			}
		}
		for _, call := range log.Running {
			if call.Worktree == l.store.Worktree {
				r.background = append(r.background, newSuspect(m.Repo, log, call))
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
func (r *referee) claim(path gitexec.Path, created bool) claim {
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
	if len(editors) > 0 {
		return last(editors, len(editors) > 1)
	}
	unlikely := func(s suspect) bool {
		return path != gitPath && !s.scope().Includes(r.ledger.store.Repo.Abs(string(path)), created)
	}
	shells, background := slices.DeleteFunc(slices.Clone(r.shells), unlikely), slices.DeleteFunc(slices.Clone(r.background), unlikely)
	unexpected := len(shells)+len(background) == 0
	if unexpected {
		shells, background = r.shells, r.background
	}
	var c claim
	switch {
	case len(shells) > 0:
		c = last(shells, len(shells) > 1 || len(background) > 0)
	case len(background) > 0:
		c = last(background, true)
		c.background = true
	default:
		return claim{}
	}
	c.unexpected = unexpected || r.mixed[path]
	return c
}

// gitCall is the shell call that is likeliest to have run git, if any was running.
func (r *referee) gitCall() (call journal.Call, found bool) {
	for _, s := range slices.Concat(r.background, r.shells) {
		if len(s.call.Reflog) > 0 || len(call.Reflog) == 0 {
			call, found = s.call, true
		}
	}
	return call, found
}

// callOf is the shell call that has a claim, if it is one's.
func (r *referee) callOf(c claim) (journal.Call, bool) {
	for _, s := range slices.Concat(r.shells, r.background) {
		if s.log == c.log && s.call.Step == c.step {
			return s.call, true
		}
	}
	return journal.Call{}, false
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
	movedIn []journal.MovedIn
}

func (r *referee) divide(changes []snapshot.Change, touched []snapshot.LeftOut, drops []dropped.Item) (shares []*share) {
	shareOf := func(c claim) *share {
		if i := slices.IndexFunc(shares, func(s *share) bool { return s.claim == c }); i >= 0 {
			return shares[i]
		}
		shares = append(shares, &share{claim: c})
		return shares[len(shares)-1]
	}
	for _, change := range changes {
		if !r.restored[change.Path] {
			s := shareOf(r.claim(change.Path, snapshot.Created(change)))
			s.files = append(s.files, change)
		}
	}
	for _, left := range touched {
		if c := r.claim(left.Path, true); c.step != 0 && !c.background && !c.unexpected {
			s := shareOf(c)
			s.unsaved = append(s.unsaved, left)
		}
	}
	if c := r.claim(gitPath, false); len(drops) > 0 && c.step != 0 && !c.background {
		shareOf(c).dropped = drops
	}
	return shares
}

// gitPath stands for git's own state, which only a shell call can claim.
const gitPath = ".git/."
