package restore

import (
	"io/fs"
	"os"
	"slices"

	"timemachine/gitexec"
)

// folders answers questions about the disk without ever looking through a symlink.
type folders struct {
	repo *gitexec.Repo
	real map[gitexec.Path]bool
}

func newFolders(repo *gitexec.Repo) folders {
	return folders{repo: repo, real: map[gitexec.Path]bool{"": true}}
}

// deepest returns the longest leading part of dir that is a real folder. If a
// file or link comes right after that, blocker is its path.
func (f folders) deepest(dir gitexec.Path) (existing, blocker gitexec.Path) {
	if f.real[dir] {
		return dir, ""
	}
	if existing, blocker = f.deepest(dir.Dir()); existing != dir.Dir() {
		return existing, blocker
	}
	switch info, err := os.Lstat(f.repo.Abs(string(dir))); {
	case err != nil:
		return existing, ""
	case !info.IsDir():
		return existing, dir
	}
	f.real[dir] = true
	return dir, ""
}

func (f folders) lstat(path gitexec.Path) (fs.FileInfo, error) {
	if _, blocker := f.deepest(path.Dir()); blocker != "" {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(f.repo.Abs(string(path)))
}

// spelledExactly reports whether every part of the path is on disk in just this letter case.
func (f folders) spelledExactly(path gitexec.Path) bool {
	for ; path != ""; path = path.Dir() {
		entries, _ := os.ReadDir(f.repo.Abs(string(path.Dir())))
		if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == path.Base() }) {
			return false
		}
	}
	return true
}
