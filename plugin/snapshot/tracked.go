package snapshot

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// trackedFiles is what git status does not tell of HEAD's files: their permission bits, and their other names.
// Learning it takes a look at each file, so it is renewed once a turn and when a call gives cause.
type trackedFiles struct {
	// Seen is when the files were looked at, in unix nanoseconds.
	Seen int64
	// UsualPerm is that of most files. Unusual are the files and folders that differ; if Mixed, only some of them.
	UsualPerm Perm
	Unusual   []gitexec.Path
	Mixed     bool
	// Linked are files with a hard link. A write through that raises no event at their own path.
	Linked map[gitexec.Path]gitexec.Entry
}

const mostLinked = 1000

// trackedSurvey gathers trackedFiles.
type trackedSurvey struct {
	keeper *Keeper
	found  trackedFiles
	// byMode has the paths of each mode. A folder's ends in a slash.
	byMode  map[fs.FileMode][]gitexec.Path
	folders map[gitexec.Path]bool
}

func (k *Keeper) newTrackedSurvey() *trackedSurvey {
	return &trackedSurvey{
		keeper: k, byMode: map[fs.FileMode][]gitexec.Path{}, folders: map[gitexec.Path]bool{"": true},
		found: trackedFiles{Seen: time.Now().UnixNano(), Linked: map[gitexec.Path]gitexec.Entry{}},
	}
}

// add looks at one of HEAD's files, and returns what it saw.
func (t *trackedSurvey) add(file gitexec.TreeFile) (fs.FileInfo, error) {
	k := t.keeper
	info, err := os.Lstat(k.Repo.Root + "/" + string(file.Path))
	if err != nil || !info.Mode().IsRegular() {
		return info, err
	}
	// The path is copied, or each would keep git's whole line alive.
	path := gitexec.Path(strings.Clone(string(file.Path)))
	t.byMode[info.Mode()] = append(t.byMode[info.Mode()], path)
	if store.HasHardLinks(info) && len(t.found.Linked) < mostLinked && k.savesAsItIs(path, info) {
		t.found.Linked[path] = file.Entry
	}
	for dir := path.Dir(); !t.folders[dir]; dir = dir.Dir() {
		t.folders[dir] = true
		if folder, err := os.Lstat(k.Repo.Abs(string(dir))); err == nil && folder.IsDir() {
			t.byMode[folder.Mode()] = append(t.byMode[folder.Mode()], dir+"/")
		}
	}
	return info, nil
}

func (t *trackedSurvey) result() trackedFiles {
	usual := fs.FileMode(0o644)
	for _, mode := range slices.Sorted(maps.Keys(t.byMode)) {
		if mode&^0o666 == 0 && len(t.byMode[mode]) > len(t.byMode[usual]) {
			usual = mode
		}
	}
	t.found.UsualPerm = permOf(usual)
	modes := map[gitexec.Path]fs.FileMode{}
	for mode, paths := range t.byMode {
		if !t.found.UsualPerm.isUsual(mode) {
			for _, path := range paths {
				modes[path] = mode
			}
		}
	}
	perms, whole := unusualPerms(modes, t.found.UsualPerm)
	t.found.Unusual, t.found.Mixed = slices.Sorted(maps.Keys(perms)), !whole
	return t.found
}

func (k *Keeper) surveyTracked(ctx context.Context, head gitexec.Hash) (_ trackedFiles, err error) {
	t := k.newTrackedSurvey()
	if head != "" {
		err = k.Repo.Objects().ListTree(ctx, head, nil, func(file gitexec.TreeFile) { _, _ = t.add(file) })
	}
	return t.result(), err
}

// savesAsItIs reports whether a committed file can be listed without being left out.
func (k *Keeper) savesAsItIs(path gitexec.Path, info fs.FileInfo) bool {
	_, secret := k.Settings.Secrets.Match(string(path), true)
	_, excluded := k.Settings.Exclude.Match(string(path))
	return modeOf(info) != "" && !secret && !excluded && info.Size() <= k.Settings.MaxFileSize
}

// hasNewLink reports whether a file has a hard link that the last look at the tracked files may not have seen.
func (t trackedFiles) hasNewLink(path gitexec.Path, info fs.FileInfo) bool {
	return info.Mode().IsRegular() && store.HasHardLinks(info) && !t.Linked[path].Exists() && t.predates(info)
}

func (t trackedFiles) predates(info fs.FileInfo) bool {
	return !store.StampFrom(info).SettledBy(time.Unix(0, t.Seen))
}

// namedAreNew reports whether a path that the call names has a hard link or permission bits that the cache lacks.
func (k *Keeper) namedAreNew(c *cache) bool {
	tracked, watching := c.Seed.Tracked, c.Cursor.Token != ""
	return slices.ContainsFunc(k.Named, func(abs string) bool {
		info, err := os.Lstat(abs)
		if err != nil || c.Last == nil {
			return false
		}
		rel, inside := k.Repo.Relative(abs)
		path := gitexec.Path(rel)
		if watching { // A change of permission bits raises an event.
			return tracked.hasNewLink(path, info)
		}
		_, listed := c.Overlay[path]
		if !inside || rel == "" || listed || !tracked.predates(info) {
			return false
		} else if info.IsDir() {
			return permOf(info.Mode()) != c.Last.FolderPerm(path)
		}
		return info.Mode().IsRegular() && permOf(info.Mode()) != c.Last.permAt(path, info.Mode()&0o100 != 0)
	})
}
