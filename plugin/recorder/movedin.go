package recorder

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/internal/effect"
	"timemachine/plugin/journal"
	"timemachine/plugin/shell"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// sourcesOf lists the existing files and folders that a command may copy or move.
func sourcesOf(repo *gitexec.Repo, command, dir string) (sources []journal.Source) {
	for _, c := range effect.Copies(command, dir) {
		if !store.Exists(c.From) {
			continue
		}
		source := journal.Source{From: fromRoot(repo, c.From), Born: store.Born(c.From)}
		if c.To != "" {
			source.To = fromRoot(repo, c.To)
			info, err := os.Stat(c.To)
			source.Into = err == nil && info.IsDir()
		}
		sources = append(sources, source)
	}
	return sources
}

// fromRoot spells any absolute path from the root of the working tree. One outside starts with "../" or, on
// another drive, with that drive.
func fromRoot(repo *gitexec.Repo, path string) gitexec.Path {
	if dir, err := gitexec.RealPath(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	if rel, inside := repo.Relative(path); inside {
		return gitexec.Path(rel)
	}
	rel, err := filepath.Rel(repo.Root, path)
	if err != nil {
		return gitexec.Absolute(path)
	}
	return gitexec.Path(filepath.ToSlash(rel))
}

func isOutside(path gitexec.Path) bool { return path.Within("..") || path.Outside() }

// ageCheck finds, among a shell call's changes, the files whose content is older than the call.
type ageCheck struct {
	repo *gitexec.Repo
	call journal.Call
	// saved are the blobs that the changes replace, and so were in the snapshot before.
	saved      map[gitexec.Hash]bool
	deletesAny bool
}

// classifyOldFiles finds the group's files whose content is older than the call. It removes those that only stopped
// being ignored, and notes those that were moved in.
func (g *changeGroup) classifyOldFiles(reader snapshot.Reader, call journal.Call) {
	if call.Began == 0 {
		return
	}
	empty := reader.Git.ObjectFormat().EmptyBlob()
	check := ageCheck{repo: reader.Repo, call: call, saved: map[gitexec.Hash]bool{empty: true}}
	for _, change := range g.files {
		check.saved[change.Old.Hash] = true
		if snapshot.Deleted(change) { // It was saved, so whatever came from it has another copy.
			check.call.Sources = slices.DeleteFunc(slices.Clone(check.call.Sources), func(source journal.Source) bool {
				return change.Path.Within(source.From)
			})
		}
		check.deletesAny = check.deletesAny || snapshot.Deleted(change)
	}
	g.files = slices.DeleteFunc(slices.Clone(g.files), func(change snapshot.Change) bool {
		if snapshot.Deleted(change) || check.saved[change.New.Hash] {
			return false
		} else if snapshot.Created(change) && check.stayedInPlace(change.Path) {
			return true
		}
		if moved, ok := check.movedIn(change); ok {
			g.movedIn = append(g.movedIn, moved)
		}
		return false
	})
}

// precedes reports whether a file's time is surely before the call. Some file systems round down to two seconds.
func (c ageCheck) precedes(fileTime int64) bool {
	if fileTime%int64(time.Second) == 0 {
		fileTime += int64(2 * time.Second)
	}
	return fileTime < c.call.Began
}

// stayedInPlace reports whether the call left a file, and the folders above it, where they were.
func (c ageCheck) stayedInPlace(path gitexec.Path) bool {
	if !c.precedes(store.StampOf(c.repo.Abs(string(path))).Changed) {
		return false
	}
	for dir := path.Dir(); dir != ""; dir = dir.Dir() {
		// A rename updates only a folder's change time. Adding or removing a file updates both of its times.
		stamp := store.StampOf(c.repo.Abs(string(dir)))
		if !c.precedes(stamp.Changed) && stamp.Changed != stamp.Modified {
			return false
		}
	}
	_, copied := c.sourceOf(path)
	return !copied
}

func (c ageCheck) movedIn(change snapshot.Change) (_ journal.MovedIn, ok bool) {
	abs := c.repo.Abs(string(change.Path))
	info, err := gitexec.Lstat(abs)
	if err != nil || store.HasHardLinks(info) {
		return journal.MovedIn{}, false
	}
	moved := journal.MovedIn{Path: change.Path, Born: store.Born(abs)}
	unwritten := c.precedes(info.ModTime().UnixNano())
	older := c.precedes(moved.Born)
	if moved.Born == 0 { // The file system keeps no birth time.
		older = unwritten && shell.Mentions(c.call.Command, "mv")
	}
	// A file that was also written to may be a saved one, edited in place or under a new name.
	if older && (unwritten || snapshot.Created(change) && !c.deletesAny) {
		return moved, true
	}
	if snapshot.Created(change) && c.call.Watched[change.Path] > isFolder { // It was there, and ignored.
		return journal.MovedIn{Path: change.Path}, true
	}
	source, copied := c.sourceOf(change.Path)
	return journal.MovedIn{Path: change.Path, From: source.From, Born: source.Born}, copied
}

// sourceOf finds what the call may have copied to the path.
func (c ageCheck) sourceOf(path gitexec.Path) (journal.Source, bool) {
	for _, source := range c.call.Sources {
		named := slices.Contains(strings.Split(string(path), "/"), source.From.Base())
		known := source.To != "" || source.Into
		if known && path.Within(source.To) && (named || !source.Into) || !known && named && isOutside(source.From) {
			return source, true
		}
	}
	return journal.Source{}, false
}
