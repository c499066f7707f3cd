package recorder

import (
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/internal/follow"
	"timemachine/plugin/internal/side"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// sideChange is a change in the side store that a call made.
type sideChange struct {
	follow.Change
	by   author
	call journal.Call
}

// sideAuthors finds the calls that made the changes. It drops the others: ignored files change all the time, and the
// index has their versions anyway.
func (attr *attributor) sideAuthors(changes []follow.Change) (made []sideChange) {
	repo := attr.journals.store.Repo
	var grown []string
	gone := map[sizeAndTime]bool{}
	for _, change := range changes {
		if change.Old.Exists() && !change.New.Exists() {
			gone[sizeAndTimeOf(change.Was)] = true
		}
	}
	for _, change := range changes {
		c, known := attr.sideAuthor(change)
		isNew := change.Was == store.Stamp{} && !change.Old.Exists()
		if !known || attr.restored[change.Path] || isNew && !gone[sizeAndTimeOf(change.Stamp)] && !attr.arrivedDuring(c) {
			continue
		}
		made = append(made, c)
		abs := repo.Abs(string(c.Path))
		if len(c.Calls) == 0 && c.Stamp.Inode == c.Was.Inode && c.Stamp.Size > c.Was.Size && !side.IsDatabase(abs) {
			grown = append(grown, abs)
		}
	}
	if len(grown) == 0 {
		return made
	}
	// A file that has grown and that another program still has open is that program's log.
	holders := side.Holders(grown)
	return slices.DeleteFunc(made, func(c sideChange) bool { return holders[repo.Abs(string(c.Path))] != "" })
}

// sideAuthor prefers a call that targets the path. Failing that, any shell call that can write may be the author,
// a test run too.
func (attr *attributor) sideAuthor(change follow.Change) (_ sideChange, known bool) {
	targeting := func(candidates []candidate) (found []candidate) {
		for _, c := range candidates {
			isIt := func(watched follow.Call) bool { return isCall(watched, c.log, c.call) }
			if slices.ContainsFunc(change.Calls, isIt) || slices.Contains(c.call.Paths, change.Path) {
				found = append(found, c)
			}
		}
		return found
	}
	candidates, background := slices.Concat(targeting(attr.shells), targeting(attr.edits)), false
	if len(candidates) == 0 {
		candidates = targeting(attr.background)
		background = len(candidates) > 0
	}
	if len(candidates) == 0 && !change.Path.Outside() {
		abs := attr.journals.store.Repo.Abs(string(change.Path))
		candidates = slices.DeleteFunc(slices.Clone(attr.shells), func(c candidate) bool {
			return !c.scope().RunsTests() && !c.scope().Includes(abs, true)
		})
	}
	if len(candidates) == 0 {
		return sideChange{}, false
	}
	c := sideChange{Change: change, call: candidates[len(candidates)-1].call}
	c.by = lastCandidate(candidates, len(candidates) > 1 || background)
	c.by.background = background
	return c, true
}

// sizeAndTime is what a move keeps of a file, and so tells where it went.
type sizeAndTime [2]int64

func sizeAndTimeOf(stamp store.Stamp) sizeAndTime { return sizeAndTime{stamp.Size, stamp.Modified} }

// arrivedDuring reports whether a file that was not followed before came to its path during the call. If not, it has
// only just become ignored, or been noticed.
func (attr *attributor) arrivedDuring(c sideChange) bool {
	if c.call.Began == 0 {
		return false
	}
	if len(c.Calls) > 0 {
		return true
	}
	check := ageCheck{repo: attr.journals.store.Repo, call: c.call}
	// A hard link of tm's own has altered a large file's change time.
	if c.Stamp.Size >= side.Large && check.precedes(c.Stamp.Modified) {
		return false
	}
	return !check.stayedInPlace(c.Path)
}

// addSide adds the side store's changes to their authors' groups. It returns those that could not be saved.
func (attr *attributor) addSide(
	groups []*changeGroup, aside follow.Result,
) (_ []*changeGroup, lost []snapshot.LeftOut) {
	made := attr.sideAuthors(aside.Changes)
	// departed has the paths that a file has left.
	paths, departed := map[gitexec.Path]bool{}, map[sizeAndTime]gitexec.Path{}
	for _, c := range made {
		paths[c.Path] = true
		if c.Left == "" && c.Old.Side && c.Stamp.Inode != c.Was.Inode {
			departed[sizeAndTimeOf(c.Was)] = c.Path
		}
	}
	repo := attr.journals.store.Repo
	origin := func(path gitexec.Path) gitexec.Path {
		return departed[sizeAndTimeOf(store.StampOf(repo.Abs(string(path))))]
	}
	for _, g := range groups {
		g.files = slices.DeleteFunc(slices.Clone(g.files), func(c snapshot.Change) bool { return paths[c.Path] })
		g.unsaved = withoutSaved(repo, g.unsaved, aside)
		for i := 0; i < len(g.movedIn) && len(departed) > 0; i++ {
			g.movedIn[i].Was = origin(g.movedIn[i].Path)
		}
	}
	for _, c := range made {
		i := slices.IndexFunc(groups, func(g *changeGroup) bool { return g.author == c.by })
		if i < 0 {
			i, groups = len(groups), append(groups, &changeGroup{author: c.by})
		}
		g := groups[i]
		if c.Left != "" {
			left := snapshot.LeftOut{Path: c.Path, Reason: c.Left}
			if g.unsaved = append(g.unsaved, left); c.Was != (store.Stamp{}) {
				lost = append(lost, left)
			}
			continue
		}
		g.side = append(g.side, c.Change.Change)
		if moved, ok := attr.movedAside(c, groups); ok {
			moved.Was = origin(c.Path)
			g.movedIn = append(g.movedIn, moved)
		}
	}
	return groups, lost
}

// movedAside reports whether a file is older than the call that brought it, and did not come from the snapshot.
func (attr *attributor) movedAside(c sideChange, groups []*changeGroup) (_ journal.MovedIn, ok bool) {
	if !c.New.Exists() || c.Stamp.Inode == c.Was.Inode || c.call.Class != journal.Shell {
		return journal.MovedIn{}, false
	}
	check := ageCheck{repo: attr.journals.store.Repo, call: c.call}
	born := store.Born(check.repo.Abs(string(c.Path)))
	if born == 0 || !check.precedes(born) || !check.precedes(c.Stamp.Modified) {
		return journal.MovedIn{}, false
	}
	for _, g := range groups {
		if g.author == c.by && slices.ContainsFunc(g.files, snapshot.Deleted) {
			return journal.MovedIn{}, false
		}
	}
	return journal.MovedIn{Path: c.Path, Born: born}, true
}

// withoutSaved drops the paths that the side store has looked into.
func withoutSaved(repo *gitexec.Repo, unsaved []snapshot.LeftOut, aside follow.Result) []snapshot.LeftOut {
	if len(unsaved) == 0 {
		return unsaved
	}
	reported := map[gitexec.Path]bool{}
	for _, change := range aside.Changes {
		reported[change.Path] = true
	}
	return slices.DeleteFunc(unsaved, func(left snapshot.LeftOut) bool {
		path := left.Path
		if isOutside(path) {
			path = gitexec.Absolute(repo.Abs(string(path)))
		}
		database, isCompanion := side.DatabaseOf(string(path))
		return aside.Examined[path] || reported[path] ||
			isCompanion && (aside.Examined[gitexec.Path(database)] || side.IsDatabase(repo.Abs(database)))
	})
}

// onlySide returns the groups' changes in the side store, without their others.
func onlySide(groups []*changeGroup) (only []*changeGroup) {
	for _, g := range groups {
		if len(g.side) > 0 {
			only = append(only, &changeGroup{author: g.author, side: g.side, movedIn: g.movedIn})
		}
	}
	return only
}
