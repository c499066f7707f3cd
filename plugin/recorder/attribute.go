package recorder

import (
	"slices"
	"sync"

	"timemachine/gitexec"
	"timemachine/plugin/dropped"
	"timemachine/plugin/internal/effect"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
)

// author says who made a change. The zero author is the user.
type author struct {
	log *journal.Log
	// step is an open call or, with background, the call that left a command running.
	// It is 0 for tm's own restore.
	step       int
	background bool
	uncertain  bool
	// unexpected says that none of the calls that were running should have written the path.
	unexpected bool
	// git is the command that brought the change from other commits. Such a change belongs to no session.
	git string
}

// candidate is a running call, which may be the author of a change.
type candidate struct {
	log  *journal.Log
	call journal.Call
	// scope is worked out when it is first needed.
	scope func() *effect.Scope
}

func newCandidate(repo *gitexec.Repo, log *journal.Log, call journal.Call) candidate {
	return candidate{log, call, sync.OnceValue(func() *effect.Scope { return scopeOf(repo, call) })}
}

func scopeOf(repo *gitexec.Repo, call journal.Call) *effect.Scope {
	if call.Command == "" {
		return effect.OfTool(call.Tool)
	}
	return effect.OfCommand(call.Command, repo.Abs(string(call.Dir)))
}

// attributor decides who made each change.
type attributor struct {
	journals                  *journalSet
	edits, shells, background []candidate
	restored                  map[gitexec.Path]bool
	ignoreCase                bool
	// mixed are paths at which a call's change cannot be told from what git brought.
	mixed map[gitexec.Path]bool
}

func (js *journalSet) newAttributor(m *snapshot.Manager) *attributor {
	attr := &attributor{journals: js, restored: map[gitexec.Path]bool{}, ignoreCase: m.Repo.IgnoresCase()}
	if js.restored != nil {
		for _, changes := range [][]snapshot.Change{js.restored.Files, js.restored.Side} {
			for _, change := range changes {
				attr.restored[change.Path] = true
			}
		}
	}
	// The calls that this event ends come last, and so are preferred.
	for _, log := range slices.Backward(js.logs) {
		calls := slices.Clone(log.Open)
		slices.SortStableFunc(calls, func(a, b journal.Call) int { return js.rank(log, a) - js.rank(log, b) })
		for _, call := range calls {
			own := log == js.own && call.Subagent == js.subagent
			switch {
			case call.Worktree != js.store.Worktree || !own && !recent(call.Time) && js.rank(log, call) == 0:
			case call.Class == journal.Edit:
				attr.edits = append(attr.edits, newCandidate(m.Repo, log, call))
			case call.Class == journal.Shell:
				attr.shells = append(attr.shells, newCandidate(m.Repo, log, call))
			}
		}
		for _, call := range log.Running {
			if call.Worktree == js.store.Worktree {
				attr.background = append(attr.background, newCandidate(m.Repo, log, call))
			}
		}
	}
	return attr
}

func (js *journalSet) rank(log *journal.Log, call journal.Call) int {
	if js.endOf(log, call.Step) != nil {
		return 1
	}
	return 0
}

func (js *journalSet) endOf(log *journal.Log, step int) *journal.Record {
	i := slices.IndexFunc(js.ending, func(end *journal.Record) bool { return end.Step == step })
	if i >= 0 && log == js.own {
		return js.ending[i]
	}
	return nil
}

// authorOf attributes a path to the edit tool that declared it, or else to a shell call that was running.
func (attr *attributor) authorOf(path gitexec.Path, created bool) author {
	if attr.restored[path] {
		return author{log: attr.journals.own}
	}
	var editors []candidate
	for _, c := range attr.edits {
		if slices.ContainsFunc(c.call.Paths, func(declared gitexec.Path) bool {
			return declared == path || attr.ignoreCase && gitexec.SameName(declared, path)
		}) {
			editors = append(editors, c)
		}
	}
	if len(editors) > 0 {
		return lastCandidate(editors, len(editors) > 1)
	}
	unlikely := func(c candidate) bool {
		return path != gitPath && !c.scope().Includes(attr.journals.store.Repo.Abs(string(path)), created)
	}
	shells := slices.DeleteFunc(slices.Clone(attr.shells), unlikely)
	background := slices.DeleteFunc(slices.Clone(attr.background), unlikely)
	unexpected := len(shells)+len(background) == 0
	if unexpected {
		shells, background = attr.shells, attr.background
	}
	var by author
	switch {
	case len(shells) > 0:
		by = lastCandidate(shells, len(shells) > 1 || len(background) > 0)
	case len(background) > 0:
		by = lastCandidate(background, true)
		by.background = true
	default:
		return author{}
	}
	by.unexpected = unexpected || attr.mixed[path]
	return by
}

// gitCall is the shell call that is likeliest to have run git, if any was running.
func (attr *attributor) gitCall() (call journal.Call, found bool) {
	for _, c := range slices.Concat(attr.background, attr.shells) {
		if len(c.call.Reflog) > 0 || len(call.Reflog) == 0 {
			call, found = c.call, true
		}
	}
	return call, found
}

// callOf returns the shell call that the author stands for, if there is one.
func (attr *attributor) callOf(by author) (journal.Call, bool) {
	for _, cand := range slices.Concat(attr.shells, attr.background) {
		if cand.log == by.log && cand.call.Step == by.step {
			return cand.call, true
		}
	}
	return journal.Call{}, false
}

func lastCandidate(candidates []candidate, contested bool) author {
	c := candidates[len(candidates)-1]
	return author{log: c.log, step: c.call.Step, uncertain: contested || c.call.Unprotected || c.call.Ended}
}

// changeGroup is the part of a snapshot's changes that has one author.
type changeGroup struct {
	author
	// files may share their array with the draft's changes, so they are never changed in place.
	files   []snapshot.Change
	side    []snapshot.Change
	unsaved []snapshot.LeftOut
	dropped []dropped.Item
	movedIn []journal.MovedIn
}

// group sorts changes, left-out paths and what git dropped by their authors.
func (attr *attributor) group(
	changes []snapshot.Change, touched []snapshot.LeftOut, drops []dropped.Item,
) (groups []*changeGroup) {
	groupOf := func(by author) *changeGroup {
		if i := slices.IndexFunc(groups, func(g *changeGroup) bool { return g.author == by }); i >= 0 {
			return groups[i]
		}
		groups = append(groups, &changeGroup{author: by})
		return groups[len(groups)-1]
	}
	for i, change := range changes {
		if attr.restored[change.Path] {
			continue
		}
		if g := groupOf(attr.authorOf(change.Path, snapshot.Created(change))); len(g.files) == i {
			g.files = changes[: i+1 : i+1] // Usually one author has them all, and they need no copy.
		} else {
			g.files = append(g.files, change)
		}
	}
	for _, left := range touched {
		if by := attr.authorOf(left.Path, true); by.step != 0 && !by.background && !by.unexpected {
			g := groupOf(by)
			g.unsaved = append(g.unsaved, left)
		}
	}
	if by := attr.authorOf(gitPath, false); len(drops) > 0 && by.step != 0 && !by.background {
		groupOf(by).dropped = drops
	}
	return groups
}

// gitPath stands for git's own state, which only a shell call can change.
const gitPath = ".git/."
