package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"syscall"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/store"
	"timemachine/plugin/watch"
)

// overlay describes a snapshot by the paths at which it may differ from HEAD.
type overlay map[gitexec.Path]item

// item is what a scan found at one path.
type item struct {
	// Base is HEAD's entry, and File is the snapshot's.
	Base gitexec.Entry
	File File
	Left Reason
	// Settled says that Stamp is old enough to trust. While the stamp stays the same, the file is not read again.
	Stamp   store.Stamp
	Settled bool
	// Inner marks a path in a nested repository, and Committed one that is in that repository's HEAD. Entered marks
	// a nested repository whose files were scanned.
	Inner, Committed, Entered bool
	// Growths counts the snapshots at which the file had grown, since it last shrank or was replaced.
	Growths int
	// Linked marks a file of a nested repository that has a hard link.
	Linked bool
}

// uncommitted reports whether the snapshot has a file here that HEAD does not.
func (it item) uncommitted() bool {
	return it.File.Exists() && it.File.Entry != it.Base && it.File.Mode != gitexec.Gitlink
}

// whole is the path's entry in the tree that has the files of nested repositories.
func (it item) whole() gitexec.Entry {
	if it.Entered {
		return gitexec.Entry{}
	}
	return it.File.Entry
}

// outer is the path's entry in the tree that has only their gitlinks.
func (it item) outer() gitexec.Entry {
	if it.Inner {
		return gitexec.Entry{}
	}
	return it.File.Entry
}

// committed counts the paths that HEAD has.
func (o overlay) committed() (count int) {
	for _, it := range o {
		if it.Base.Exists() {
			count++
		}
	}
	return count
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

// scanner is the state of one scan. It lists the changed paths, decides which to save, and stores them.
type scanner struct {
	Taker
	// old is the last overlay. Its items can be reused only under the same policy.
	old        overlay
	samePolicy bool
	started    time.Time
	// question is nil unless the watcher has been asked.
	question *watch.Question
	// watcherPaths are the paths that the watcher named. They are always read, because a write through a memory map
	// may leave their stamps as they were.
	watcherPaths map[gitexec.Path]bool

	items   overlay
	ignored IgnoredListing
	// sideInStep says that nested.news has all that has changed since the side store's last look.
	sideInStep bool
	// leftDirs are folders left out whole.
	leftDirs map[gitexec.Path]Reason
	// unread are the files whose contents have to be read.
	unread      []gitexec.Path
	unreadBytes int64
	// nestedToScan are the nested repositories whose files have yet to be listed.
	nestedToScan []gitexec.Path
	nested       nestedScan
	// budget is what has been stored today, this snapshot included.
	budget budget
	writer *gitexec.Writer
	// transaction will write the snapshot's refs. It is started as soon as a new snapshot is likely.
	transaction *gitexec.RefTransaction
}

// worthCaching reports whether an overlay differs from the cached one. That a few small files have settled does not
// count before a call: reading them once more after it is quicker than writing the cache and decoding it again.
func (s *scanner) worthCaching(now, cached overlay) bool {
	const fewFiles, fewBytes = 4, 64 << 10
	canWait := s.Served && !s.ExpectChange && len(s.unread) <= fewFiles && s.unreadBytes <= fewBytes
	return !maps.EqualFunc(now, cached, func(now, cached item) bool {
		cached.Settled = cached.Settled || canWait && now.Settled
		return now == cached
	})
}

func (s *scanner) classifyAll(ctx context.Context, status *gitexec.Status) error {
	s.items, s.leftDirs = make(overlay, len(status.Dirty)), map[gitexec.Path]Reason{}
	s.unread, s.nestedToScan = nil, nil
	err := s.classifyEach(ctx, status, func(gitexec.Path) item { return item{} })
	for ; err == nil && len(s.nestedToScan) > 0; s.nestedToScan = s.nestedToScan[1:] {
		err = s.scanNested(ctx, s.nestedToScan[0])
	}
	if err != nil {
		return err
	}
	return s.loadOtherTables()
}

func (s *scanner) classifyEach(ctx context.Context, status *gitexec.Status, blank func(gitexec.Path) item) error {
	for _, path := range status.Unreadable {
		s.leftDirs[path] = Unreadable
	}
	left := &Snapshot{LeftOut: s.leftDirs}
	for _, path := range slices.Sorted(maps.Keys(status.Dirty)) {
		dirty := status.Dirty[path]
		if !dirty.Base.Exists() && (left.Lacks(path) != "" || isTemporary(path)) {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		it, err := s.classify(ctx, path, dirty, blank(path))
		if err != nil {
			return err
		}
		s.items[path] = it
	}
	return nil
}

// classify decides whether a listed path is absent, unchanged or left out. If it is none of these, it joins s.unread.
func (s *scanner) classify(ctx context.Context, path gitexec.Path, dirty gitexec.Dirty, it item) (item, error) {
	it.Base = dirty.Base
	if dirty.Gone {
		return s.classifyAbsent(path, it), nil
	}
	info, err := gitexec.Lstat(s.Repo.Abs(string(path)))
	switch {
	case IsAbsent(err) && dirty.Trusted: // It is outside a sparse checkout.
		it.File.Entry = it.Base
		return it, nil
	case IsAbsent(err):
		return s.classifyAbsent(path, it), nil
	case err != nil:
		it.Left = Unreadable
		return s.leaveOutByName(path, it), nil
	case info.IsDir():
		return s.classifyFolder(ctx, path, it, dirty.Gitlink)
	}
	it.Stamp, it.Linked = store.StampFrom(info), it.Inner && store.HasHardLinks(info)
	old := s.old[path]
	sameReason := old.Left == "" || old.Left == OverBudget && s.overBudget(info.Size())
	sameOrigin := old.Base.Exists() == it.Base.Exists() && old.Inner == it.Inner && old.Committed == it.Committed
	if s.unchanged(old, it) && !s.watcherPaths[path] && sameReason && sameOrigin {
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
	it = s.leaveOutByName(path, it)
	if stored := s.stored[path]; it.Left == "" && stored.File.Exists() && stored.Settled && stored.Stamp == it.Stamp {
		it.File, it.Settled = stored.File, true
		s.budget.Bytes += it.Stamp.Size
	} else if entry, known := s.stillWritten(path, it.Stamp); it.Left == "" && known {
		it.File.Entry, it.Settled = entry, true
	} else if it.Left == "" {
		s.unread = append(s.unread, path)
	}
	return it, nil
}

func (s *scanner) unchanged(old, now item) bool {
	return s.samePolicy && old.Settled && old.Stamp == now.Stamp
}

// leaveOutByName leaves out a secret or excluded path. A secret keeps HEAD's version.
func (s *scanner) leaveOutByName(path gitexec.Path, it item) item {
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

// classifyAbsent classifies a path with no file at it.
func (s *scanner) classifyAbsent(path gitexec.Path, it item) item {
	if !it.Base.Exists() || it.Base.Mode == gitexec.Gitlink {
		return it
	}
	_, secret := s.Settings.Secrets.Match(string(path), true)
	if _, excluded := s.Settings.Exclude.Match(string(path)); !secret && !excluded {
		return it
	}
	// A tree cannot keep a secret below what has become a file.
	if _, blocker := s.Repo.Disk().Deepest(path.Dir()); blocker != "" {
		return it
	}
	return s.leaveOutByName(path, it)
}

// describe fills in what the snapshot's trailers say about the overlay.
func (s *scanner) describe(snapshot *Snapshot) {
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

// modeLike is modeOf for a file that had the mode known. Windows has no executable bit, and without core.symlinks git
// checks a link out there as a plain file. Like git, tm takes both to be as they were.
func (r Reader) modeLike(known gitexec.Mode, info fs.FileInfo) gitexec.Mode {
	if runtime.GOOS == "windows" && info.Mode().IsRegular() &&
		(known == gitexec.Executable || known == gitexec.Symlink && !r.Git.IsTrue("core.symlinks")) {
		return known
	}
	return modeOf(info)
}

// IsAbsent reports whether an error from the file system proves that nothing is at the path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
