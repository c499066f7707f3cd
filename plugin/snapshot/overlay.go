package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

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
	// Inner marks a path in a nested repository, which may have Committed it. Entered marks such a repository.
	Inner, Committed, Entered bool
	// Growths counts the snapshots running at which the file had become longer.
	Growths int
}

// whole is the entry in the tree that has nested repositories' files, and outer that in the one with their gitlinks.
func (it item) whole() gitexec.Entry {
	if it.Entered {
		return gitexec.Entry{}
	}
	return it.File.Entry
}

func (it item) outer() gitexec.Entry {
	if it.Inner {
		return gitexec.Entry{}
	}
	return it.File.Entry
}

// editsFrom lists what turns the tree of one overlay into that of another on the same HEAD.
func (o overlay) editsFrom(old overlay, entry func(item) gitexec.Entry) (edits []gitexec.Difference) {
	for path, now := range o {
		was := now.Base
		if before, known := old[path]; known {
			was = entry(before)
		}
		if was != entry(now) {
			edits = append(edits, gitexec.Difference{Path: path, Old: was, New: entry(now)})
		}
	}
	for path, before := range old {
		if _, known := o[path]; !known && entry(before) != before.Base {
			edits = append(edits, gitexec.Difference{Path: path, Old: entry(before), New: before.Base})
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
	// heard are the paths that the watcher named. A write through a memory map may leave their stamps as they were.
	heard map[gitexec.Path]bool

	items overlay
	// leftDirs are folders left out whole.
	leftDirs map[gitexec.Path]Reason
	// unread are the files whose contents have to be read.
	unread      []gitexec.Path
	unreadBytes int64
	// unentered are the nested repositories whose files have yet to be listed.
	unentered []gitexec.Path
	// budget is what has been stored today, this snapshot included.
	budget budget
	writer *gitexec.Writer
	// transaction is the git that will name the snapshot, once one is likely.
	transaction *gitexec.RefTransaction
}

func (s *survey) judgeAll(ctx context.Context, status *gitexec.Status) error {
	s.items, s.leftDirs = make(overlay, len(status.Dirty)), map[gitexec.Path]Reason{}
	err := s.judgeEach(ctx, status, func(gitexec.Path) item { return item{} })
	for ; err == nil && len(s.unentered) > 0; s.unentered = s.unentered[1:] {
		err = s.enter(ctx, s.unentered[0])
	}
	return err
}

func (s *survey) judgeEach(ctx context.Context, status *gitexec.Status, blank func(gitexec.Path) item) error {
	for _, path := range status.Unreadable {
		s.leftDirs[path] = Unreadable
	}
	left := &Snapshot{LeftOut: s.leftDirs}
	for _, path := range slices.Sorted(maps.Keys(status.Dirty)) {
		dirty := status.Dirty[path]
		if !dirty.Base.Exists() && (left.Lacks(path) != "" || isTemporary(path.Base())) {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		verdict, err := s.judge(ctx, path, dirty, blank(path))
		if err != nil {
			return err
		}
		s.items[path] = verdict
	}
	return nil
}

func (s *survey) judge(ctx context.Context, path gitexec.Path, dirty gitexec.Dirty, it item) (item, error) {
	if it.Base = dirty.Base; dirty.Gone {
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
		return s.folder(ctx, path, it, dirty.Gitlink)
	}
	it.Stamp = store.StampFrom(info)
	if old := s.old[path]; s.unchanged(old, it) && !s.heard[path] && (old.Left == "" || old.Left == OverBudget && s.overBudget(info.Size())) &&
		old.Base.Exists() == it.Base.Exists() && old.Inner == it.Inner && old.Committed == it.Committed {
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
	it = s.byName(path, it)
	if stored := s.stored[path]; it.Left == "" && stored.File.Exists() && stored.Settled && stored.Stamp == it.Stamp {
		it.File, it.Settled = stored.File, true
		s.budget.Bytes += it.Stamp.Size
	} else if it.Left == "" {
		s.unread = append(s.unread, path)
	}
	return it, nil
}

func (s *survey) unchanged(old, now item) bool {
	return s.samePolicy && old.Settled && old.Stamp == now.Stamp
}

// byName leaves out a secret or excluded path. A secret keeps HEAD's version.
func (s *survey) byName(path gitexec.Path, it item) item {
	part, secret := s.Settings.Secrets.Match(string(path), it.Base.Exists() || it.Committed)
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
	if _, blocker := s.Repo.Disk().Deepest(path.Dir()); blocker != "" {
		return it
	}
	return s.byName(path, it)
}

// describe fills in what the snapshot's trailers say about the overlay.
func (s *survey) describe(snapshot *Snapshot) {
	snapshot.LeftOut, snapshot.Filtered = maps.Clone(s.leftDirs), map[gitexec.Path]string{}
	snapshot.Nested = map[gitexec.Path]gitexec.Hash{}
	dirs := &Snapshot{LeftOut: s.leftDirs}
	for path, it := range s.items {
		if it.Left != "" && dirs.Lacks(path) == "" {
			snapshot.LeftOut[path] = it.Left
		}
		if it.File.Filter != "" {
			snapshot.Filtered[path] = it.File.Filter
		}
		if it.Entered {
			snapshot.Nested[path] = it.File.Hash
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
