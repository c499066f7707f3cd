package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// TemporaryPrefix starts the name of a file that a restore is about to move into place.
const TemporaryPrefix = ".tm-restore-"

// overlay is a snapshot as its differences from HEAD.
type overlay map[gitexec.Path]item

// item is the verdict on one path.
type item struct {
	// Base is HEAD's entry, and File is the snapshot's.
	Base gitexec.Entry
	File File
	Left Reason
	// While a Settled stamp holds, the file need not be read again.
	Stamp   store.Stamp
	Settled bool
}

// editsFrom lists what turns the tree of one overlay into that of another on the same HEAD.
func (o overlay) editsFrom(old overlay) (edits []gitexec.Difference) {
	for path, now := range o {
		before, known := old[path]
		if !known {
			before.File.Entry = now.Base
		}
		if before.File.Entry != now.File.Entry {
			edits = append(edits, gitexec.Difference{Path: path, Old: before.File.Entry, New: now.File.Entry})
		}
	}
	for path, before := range old {
		if _, known := o[path]; !known && before.File.Entry != before.Base {
			edits = append(edits, gitexec.Difference{Path: path, Old: before.File.Entry, New: before.Base})
		}
	}
	slices.SortFunc(edits, func(a, b gitexec.Difference) int { return cmp.Compare(a.Path, b.Path) })
	return edits
}

// survey judges the paths that a scan listed.
type survey struct {
	*Keeper
	// old is the last overlay; its verdicts can be reused only under the same policy.
	old        overlay
	samePolicy bool
	started    time.Time

	items overlay
	// leftDirs are folders left out whole.
	leftDirs map[gitexec.Path]Reason
	// unread are the files whose contents have to be read.
	unread []gitexec.Path
	writer *gitexec.Writer
}

func (s *survey) judgeAll(ctx context.Context, status *gitexec.Status) error {
	s.items, s.leftDirs = make(overlay, len(status.Dirty)), map[gitexec.Path]Reason{}
	for _, path := range status.Unreadable {
		s.leftDirs[path] = Unreadable
	}
	left := &Snapshot{LeftOut: s.leftDirs}
	for _, path := range slices.Sorted(maps.Keys(status.Dirty)) {
		dirty := status.Dirty[path]
		if !dirty.Base.Exists() && (left.Lacks(path) != "" || strings.HasPrefix(path.Base(), TemporaryPrefix)) {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		verdict, err := s.judge(ctx, path, dirty)
		if err != nil {
			return err
		}
		s.items[path] = verdict
	}
	return nil
}

func (s *survey) judge(ctx context.Context, path gitexec.Path, dirty gitexec.Dirty) (item, error) {
	it := item{Base: dirty.Base}
	if dirty.Gone {
		return s.gone(path, it), nil
	}
	info, err := os.Lstat(s.Repo.Abs(string(path)))
	switch {
	case IsAbsent(err) && dirty.Trusted: // It is outside a sparse checkout.
		it.File.Entry = it.Base
		return it, nil
	case IsAbsent(err):
		return s.gone(path, it), nil
	case err != nil:
		it.Left = Unreadable
		return s.byName(path, it), nil
	case info.IsDir():
		return s.folder(ctx, path, it)
	}
	it.Stamp = store.StampFrom(info)
	if old := s.old[path]; s.unchanged(old, it) && old.Left == "" && old.Base.Exists() == it.Base.Exists() {
		old.Base = it.Base
		return old, nil
	}
	switch {
	case modeOf(info) == "":
		it.Left = Special
	case !path.Storable(modeOf(info)):
		it.Left = BadName
	case info.Size() > s.Settings.MaxFileSize:
		it.Left = TooLarge
	}
	if it = s.byName(path, it); it.Left == "" {
		s.unread = append(s.unread, path)
	}
	return it, nil
}

func (s *survey) unchanged(old, now item) bool {
	return s.samePolicy && old.Settled && old.Stamp == now.Stamp
}

// byName leaves out a secret or excluded path. A secret keeps HEAD's version.
func (s *survey) byName(path gitexec.Path, it item) item {
	part, secret := s.Settings.Secrets.Match(string(path), it.Base.Exists())
	if secret {
		it.Left, it.File.Entry = Secret, it.Base
	} else if excluded, ok := s.Settings.Exclude.Match(string(path)); ok {
		it.Left, part = Excluded, excluded
	} else {
		return it
	}
	if part != string(path) {
		s.leftDirs[gitexec.Path(part)] = it.Left
	}
	return it
}

// gone is the verdict on a path with no file at it.
func (s *survey) gone(path gitexec.Path, it item) item {
	if !it.Base.Exists() || it.Base.Mode == gitexec.Gitlink {
		return it
	}
	// A tree cannot keep a secret below what has become a file.
	for dir := path.Dir(); dir != ""; dir = dir.Dir() {
		if info, err := os.Lstat(s.Repo.Abs(string(dir))); err == nil && !info.IsDir() {
			return it
		}
	}
	return s.byName(path, it)
}

// folder is the verdict on a path that git tracks or lists, and that is a folder on disk.
func (s *survey) folder(ctx context.Context, path gitexec.Path, it item) (item, error) {
	gitDir, isRepository := gitexec.GitDirOf(s.Repo.Abs(string(path)))
	if !isRepository {
		if it.Base.Mode == gitexec.Gitlink { // A submodule that is not checked out.
			it.File.Entry = it.Base
			return it, nil
		}
		return s.gone(path, it), nil
	}
	// Moving HEAD takes a lock in the git directory, which changes its stamp.
	it.Left, it.Stamp = Nested, store.StampOf(gitDir)
	it.Settled = it.Stamp.SettledBy(s.started)
	if old := s.old[path]; s.unchanged(old, it) {
		it.File = old.File
		return it, nil
	}
	head, err := gitexec.HeadOf(ctx, gitDir)
	if len(head) == len(s.Git.ObjectFormat().EmptyTree()) && path.Storable(gitexec.Gitlink) {
		it.File.Entry = gitexec.Entry{Mode: gitexec.Gitlink, Hash: head}
	}
	return it, err
}

// describe fills in what the snapshot's trailers say about the overlay.
func (s *survey) describe(snapshot *Snapshot) {
	snapshot.LeftOut, snapshot.Filtered = maps.Clone(s.leftDirs), map[gitexec.Path]string{}
	dirs := &Snapshot{LeftOut: s.leftDirs}
	for path, it := range s.items {
		if it.Left != "" && dirs.Lacks(path) == "" {
			snapshot.LeftOut[path] = it.Left
		}
		if it.File.Filter != "" {
			snapshot.Filtered[path] = it.File.Filter
		}
	}
}

// modeOf is the kind of entry that a file becomes, or "" if git cannot hold it.
func modeOf(info fs.FileInfo) gitexec.Mode {
	switch mode := info.Mode(); {
	case mode&fs.ModeSymlink != 0:
		return gitexec.Symlink
	case !mode.IsRegular():
		return ""
	case mode&0o100 != 0:
		return gitexec.Executable
	}
	return gitexec.Regular
}

// IsAbsent reports whether an error from the file system proves that nothing is at the path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
