package follow

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/internal/side"
	"timemachine/plugin/internal/targets"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// Follower follows one working tree's files. Its user must hold store.SnapshotLock, and call Save.
type Follower struct {
	reader snapshot.Reader
	table  *table
	// changed says that the table differs from its file.
	changed  bool
	prepared *table
	// ahead waits for the listing that ListAhead has started.
	ahead func() *walker

	opened time.Time
	// usesEvents says that files may become quiet, and inStep that those which are have not changed.
	usesEvents, inStep bool
}

// Open reads what the last look saw. It writes nothing.
func Open(m *snapshot.Manager) *Follower {
	s := m.Reader().Side()
	f := &Follower{reader: m.Reader(), table: loadTable(s, followedTable), opened: time.Now()}
	f.usesEvents = m.Served && len(f.table.Ignored) > 0 && !m.Repo.IgnoresCase()
	f.changed = f.table.forgetLost(s)
	m.ManyIgnored, m.KnowsNoIgnored = f.table.ManyIgnored, len(f.table.Ignored) == 0
	return f
}

// Save keeps what the looks have seen. The caller must first have recorded their changes.
func (f *Follower) Save() error {
	if !f.changed {
		return nil
	}
	f.changed = false
	return f.table.save(f.reader.Side(), followedTable)
}

// NoteIgnored takes in what a scan has learned. It must be given every draft of a hook's, before any Watch or Look.
func (f *Follower) NoteIgnored(d *snapshot.Draft) {
	f.noteEvents(d)
	t, listed := f.table, d.Ignored()
	paths, many, disk := listed.Paths, listed.Many, f.reader.Repo.Disk()
	for i, path := range paths {
		paths[i] = composed(disk, path)
	}
	if !listed.Whole {
		if len(paths) == 0 {
			return
		}
		paths, many = slices.Concat(t.Ignored, paths), t.ManyIgnored
	}
	if paths = topmost(paths); !slices.Equal(paths, t.Ignored) || many != t.ManyIgnored {
		t.Ignored, t.ManyIgnored, f.changed = paths, many, true
	}
}

// followedAreas are those that are followed all the time.
func (f *Follower) followedAreas(now *snapshot.Snapshot) []area {
	areas := make([]area, 0, len(f.table.Ignored))
	for _, path := range f.table.Ignored {
		areas = append(areas, ignoredArea(path))
	}
	for _, left := range now.LeftOutList() {
		switch left.Reason {
		case snapshot.TooLarge, snapshot.OverBudget, snapshot.Secret:
			areas = append(areas, area{Path: left.Path, Tree: true})
		}
	}
	return areas
}

// Watch follows a call's targets until Release. Declared says that an edit tool named them.
func (f *Follower) Watch(ctx context.Context, d *snapshot.Draft, call Call, found []targets.Target, declared bool) {
	w, followed, disk := watch{Call: call, Time: time.Now()}, f.followedAreas(d.Now), f.reader.Repo.Disk()
	for _, target := range found {
		a := area{Tree: target.Tree, InPlace: target.InPlace, Declared: declared}
		a.Path = composed(disk, gitexec.Absolute(target.Path))
		rel, inside := f.reader.Repo.Relative(target.Path)
		if inside {
			a.Path = gitexec.Path(rel)
		}
		if inside && !f.reader.Store.TargetsOnly() {
			w.Areas = append(w.Areas, f.insideProject(ctx, d, a, followed)...)
			continue
		}
		if (declared || !side.IsGenerated(a.Path.Base(), false)) && f.worthWatching(a) {
			w.Areas = append(w.Areas, a)
		}
		if a.Tree && gitexec.Absolute(f.reader.Repo.Root).Within(a.Path) {
			a.Path = ""
			w.Areas = append(w.Areas, f.insideProject(ctx, d, a, followed)...)
		}
	}
	if len(w.Areas) > 0 {
		f.Release(func(other Call) bool { return other == call })
		f.table.Watches, f.changed = append(f.table.Watches, w), true
	}
}

// insideProject returns the parts of a target that the snapshot does not hold.
func (f *Follower) insideProject(ctx context.Context, d *snapshot.Draft, target area, followed []area) (areas []area) {
	add := func(a area) {
		switch {
		case a.covers(target.Path):
			a.Path, a.Tree = target.Path, target.Tree
		case !target.covers(a.Path):
			return
		}
		if target.Declared || !a.Ignored || snapshot.NotGenerated(a.Path) {
			areas = append(areas, area{
				Path: a.Path, Tree: a.Tree, Ignored: a.Ignored, InPlace: target.InPlace, Declared: target.Declared,
			})
		}
	}
	for _, a := range followed {
		add(a)
	}
	addIgnored := func(root gitexec.Path) func(gitexec.Path) {
		return func(path gitexec.Path) { add(ignoredArea(join(root, string(path)))) }
	}
	// A scan lists nothing generated, nothing in a nested repository, and in a very large project not always all.
	// If git fails here, those are not saved.
	if len(areas) == 0 && target.Declared && !snapshot.NotGenerated(target.Path) && !d.Saved(target.Path) {
		if ignored, _ := f.reader.Repo.IgnoreRules().Ignored(ctx, []gitexec.Path{target.Path}); ignored[target.Path] {
			add(area{Path: target.Path, Ignored: true})
		}
	}
	for root := range d.Now.Nested {
		repo := f.reader.Repo.NestedAt(root)
		if repo == nil || !target.Path.Within(root) && !target.covers(root) || !target.Tree && d.Saved(target.Path) {
			continue
		}
		_ = repo.IgnoreRules().ListIgnored(ctx, nil, addIgnored(root))
		add(area{Path: root + "/.git", Tree: true})
	}
	return areas
}

// worthWatching is false for what calls make in the temporary folder, which nobody would miss.
func (f *Follower) worthWatching(a area) bool {
	const mostTemporary = 200
	t := f.table
	switch {
	case !IsTemporary(f.reader.Repo, string(a.Path)):
		return true
	case slices.ContainsFunc(t.Temporary, a.Path.Within):
		return false
	case store.Exists(string(a.Path)):
		return true
	}
	t.Temporary, f.changed = append(t.Temporary[max(0, len(t.Temporary)+1-mostTemporary):], a.Path), true
	return false
}

// temporaryFolders are as a command spells them, and real. On macOS both lie behind a symlink.
var temporaryFolders = sync.OnceValue(func() (folders []gitexec.Path) {
	for _, folder := range []string{filepath.Clean(os.TempDir()), "/tmp"} {
		resolved, _ := gitexec.RealPath(folder)
		folders = append(folders, gitexec.Absolute(folder), gitexec.Absolute(cmp.Or(resolved, folder)))
	}
	return folders
})

// IsTemporary reports whether a path outside the project is in the temporary folder. If the project itself is in that
// folder, only the files at its top count.
func IsTemporary(repo *gitexec.Repo, path string) bool {
	p := gitexec.Absolute(path)
	for _, temp := range temporaryFolders() {
		within := p.Within(temp) && p != temp
		if p.Dir() == temp || within && !gitexec.Absolute(repo.Root).Within(temp) {
			return true
		}
	}
	return false
}

// Release ends the watches of the calls that are over, and of any that began more than a day ago.
func (f *Follower) Release(over func(Call) bool) {
	t := f.table
	var ended []area
	t.Watches = slices.DeleteFunc(t.Watches, func(w watch) bool {
		if !over(w.Call) && time.Since(w.Time) < 24*time.Hour {
			return false
		}
		ended = append(ended, w.Areas...)
		return true
	})
	if len(ended) == 0 {
		return
	}
	f.changed = true
	wasWatched, stillWatched := indexAreas(ended), indexAreas(nil)
	for _, w := range t.Watches {
		stillWatched.add(w.Areas...)
	}
	crowded := indexAreas(nil)
	for root := range t.Crowded {
		crowded.add(area{Path: root, Tree: true})
	}
	for path := range t.Files {
		// Any other that is no longer followed goes at the next look.
		onlyWatched := path.Outside() || f.reader.Store.TargetsOnly() || insideGit(path) || crowded.find(path) != nil
		if onlyWatched && wasWatched.find(path) != nil && stillWatched.find(path) == nil {
			delete(t.Files, path)
		}
	}
}

// areaIndex finds the area that covers a path.
type areaIndex map[gitexec.Path]*area

func indexAreas(areas []area) areaIndex {
	index := areaIndex{}
	index.add(areas...)
	return index
}

func (index areaIndex) add(areas ...area) {
	for _, a := range areas {
		if other := index[a.Path]; other != nil {
			a.Tree, a.InPlace, a.Partial = a.Tree || other.Tree, a.InPlace || other.InPlace, a.Partial || other.Partial
		}
		index[a.Path] = &a
	}
}

func (index areaIndex) find(path gitexec.Path) *area {
	for at := path; len(index) > 0; at = at.Dir() {
		if a := index[at]; a != nil && a.covers(path) && (at != "" || !path.Outside()) {
			return a
		} else if at == "" {
			break
		}
	}
	return nil
}

// HasCrowded reports whether some ignored folder is left to the background process.
func HasCrowded(m *snapshot.Manager) bool {
	return len(loadTable(m.Reader().Side(), followedTable).Crowded) > 0
}

// Idle reports whether no ignored file is followed.
func (f *Follower) Idle() bool { return len(f.table.Ignored)+len(f.table.Files) == 0 }

// TakeTrimNote reports whether enough has been saved since it last did for the store's size to be worth checking.
func (f *Follower) TakeTrimNote() bool {
	if f.table.Added < f.reader.Settings.SideLimit/64 {
		return false
	}
	f.table.Added, f.changed = 0, true
	return true
}

// Follows reports whether the side store answers for a file, by its absolute path.
func (f *Follower) Follows(abs string) bool {
	path := gitexec.Absolute(abs)
	if rel, inside := f.reader.Repo.Relative(abs); inside {
		path = gitexec.Path(rel)
	}
	_, known := f.table.Files[path]
	return known || path.Outside() || f.watched(path)
}

func (f *Follower) watched(path gitexec.Path) bool {
	return slices.ContainsFunc(f.table.Watches, func(w watch) bool {
		return slices.ContainsFunc(w.Areas, func(a area) bool { return a.covers(path) })
	})
}
