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

// trackedFiles is what git status does not tell about HEAD's files: their permission bits and hard links. Finding
// that takes a stat of each file, so it is renewed only once a turn, and when a call gives a reason to.
type trackedFiles struct {
	// Seen is when the files were looked at, in unix nanoseconds.
	Seen int64
	// UsualPerm is that of most files. Unusual are the files and folders that differ; if Mixed, only some of them.
	UsualPerm Perm
	Unusual   []gitexec.Path
	Mixed     bool
	// Linked are files with a hard link. A write through the other name raises no event at their own path.
	Linked map[gitexec.Path]gitexec.Entry
}

const maxLinked = 1000

// trackedScan gathers trackedFiles.
type trackedScan struct {
	taker Taker
	found trackedFiles
	// counts has the number of paths with each mode, and byMode those that a snapshot could list. A folder's ends in a
	// slash.
	counts  map[fs.FileMode]int
	byMode  map[fs.FileMode][]gitexec.Path
	folders map[gitexec.Path]bool
	// gone and there are the last folders above a missing file that were found to be missing too, and not to be.
	gone, there gitexec.Path
}

func (t Taker) newTrackedScan() *trackedScan {
	return &trackedScan{
		taker: t, counts: map[fs.FileMode]int{}, byMode: map[fs.FileMode][]gitexec.Path{},
		folders: map[gitexec.Path]bool{"": true},
		found:   trackedFiles{Seen: time.Now().UnixNano(), Linked: map[gitexec.Path]gitexec.Entry{}},
	}
}

// add looks at one of HEAD's files, and returns what it saw.
func (t *trackedScan) add(file gitexec.TreeFile) (fs.FileInfo, error) {
	taker := t.taker
	if t.gone != "" && file.Path.Within(t.gone) {
		return nil, fs.ErrNotExist
	}
	info, err := os.Lstat(taker.Repo.Root + "/" + string(file.Path))
	if IsAbsent(err) {
		t.noteGone(file.Path.Dir())
	}
	if err != nil || !info.Mode().IsRegular() {
		return info, err
	}
	t.addRegular(file.Path, info.Mode())
	if store.HasHardLinks(info) && len(t.found.Linked) < maxLinked && taker.wouldSave(file.Path, info) {
		t.found.Linked[file.Path] = file.Entry
	}
	return info, nil
}

// addRegular notes the mode of a file, and looks at the folders above it.
func (t *trackedScan) addRegular(path gitexec.Path, mode fs.FileMode) {
	t.addMode(path, mode)
	for dir := path.Dir(); !t.folders[dir]; dir = dir.Dir() {
		t.folders[dir] = true
		if folder, err := os.Lstat(t.taker.Repo.Abs(string(dir))); err == nil && folder.IsDir() {
			t.addMode(dir+"/", folder.Mode())
		}
	}
}

// addMode keeps just enough of a mode's paths to show that they are too many to list, unless they are private.
func (t *trackedScan) addMode(path gitexec.Path, mode fs.FileMode) {
	if t.counts[mode]++; len(t.byMode[mode]) <= maxPerms || isPrivate(mode) {
		// The path is copied, or each would keep git's whole line alive.
		t.byMode[mode] = append(t.byMode[mode], gitexec.Path(strings.Clone(string(path))))
	}
}

// noteGone finds the topmost missing folder from dir up.
func (t *trackedScan) noteGone(dir gitexec.Path) {
	for ; !t.folders[dir] && dir != t.there; dir = dir.Dir() {
		if _, err := os.Lstat(t.taker.Repo.Abs(string(dir))); !IsAbsent(err) {
			t.there = dir
			return
		}
		t.gone = dir
	}
}

func (t *trackedScan) result() trackedFiles {
	usual := fs.FileMode(0o644)
	for _, mode := range slices.Sorted(maps.Keys(t.byMode)) {
		if mode&^0o666 == 0 && t.counts[mode] > t.counts[usual] {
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

func (t Taker) scanTracked(ctx context.Context, head gitexec.Hash) (_ trackedFiles, err error) {
	scan := t.newTrackedScan()
	if head != "" {
		err = t.Repo.Objects().ListTree(ctx, head, nil, func(file gitexec.TreeFile) {
			if i, found := t.written.find(file.Path); found && t.written.Stamps[i] != (store.Stamp{}) {
				scan.addRegular(file.Path, t.written.Stamps[i].Mode) // A restore has just made it, with one name.
			} else {
				_, _ = scan.add(file)
			}
		})
	}
	return scan.result(), err
}

// wouldSave reports whether a snapshot would save a committed file, and not leave it out, if it were listed.
func (t Taker) wouldSave(path gitexec.Path, info fs.FileInfo) bool {
	_, secret := t.Settings.Secrets.Match(string(path), true)
	_, excluded := t.Settings.Exclude.Match(string(path))
	return modeOf(info) != "" && !secret && !excluded && info.Size() <= t.Settings.MaxFileSize
}

// hasNewLink reports whether a file has a hard link that the last look at the tracked files may not have seen.
func (t trackedFiles) hasNewLink(path gitexec.Path, info fs.FileInfo) bool {
	return info.Mode().IsRegular() && store.HasHardLinks(info) && !t.Linked[path].Exists() && t.predates(info)
}

func (t trackedFiles) predates(info fs.FileInfo) bool {
	return !store.StampFrom(info).SettledBy(time.Unix(0, t.Seen))
}

// namedAreNew reports whether a path that the call names has a hard link or permission bits that the cache lacks.
func (t Taker) namedAreNew(c *cache) bool {
	tracked, watching := c.Seed.Tracked, c.Cursor.Token != ""
	return slices.ContainsFunc(t.Named, func(abs string) bool {
		info, err := gitexec.Lstat(abs)
		if err != nil || c.Last == nil {
			return false
		}
		rel, inside := t.Repo.Relative(abs)
		path := gitexec.Path(rel)
		if watching { // A change of permission bits raises an event.
			return tracked.hasNewLink(path, info)
		}
		_, listed := c.Overlay[path]
		listed = listed || c.Last.NestedRoot(path) != ""
		if !inside || rel == "" || listed || !tracked.predates(info) {
			return false
		} else if info.IsDir() {
			return permOf(info.Mode()) != c.Last.FolderPerm(path)
		}
		return info.Mode().IsRegular() && permOf(info.Mode()) != c.Last.permAt(path, info.Mode()&0o100 != 0)
	})
}
