package snapshot

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// worthAProcess is the number of restored files from which the next snapshot goes out of its way to spare work.
const worthAProcess = 100

// Written is what a restore knows of the files that it has just put in place.
type Written struct {
	// Changes are sorted by path.
	Changes []Change
	// Stamps has, for each change, a stamp that any later write is sure to alter, or the zero Stamp. While the file has
	// that stamp, it has the bytes and the mode of the change's new entry.
	Stamps []store.Stamp
}

func (w Written) find(path gitexec.Path) (i int, found bool) {
	return slices.BinarySearchFunc(w.Changes, path, func(c Change, path gitexec.Path) int {
		return cmp.Compare(c.Path, path)
	})
}

// DraftAfter is Draft for the snapshot after a restore. It looks at every file, but does not read those that are still
// as the restore wrote them.
func (t Taker) DraftAfter(ctx context.Context, subject string, written Written) (*Draft, error) {
	if len(t.keptFilters()) == 0 { // With a filter, the same bytes can make another blob.
		t.written = written
		defer func() { t.written = Written{} }()
	}
	return t.Draft(ctx, subject)
}

// stillWritten returns the entry of the file that has this stamp, if that is still as the restore wrote it.
func (t Taker) stillWritten(path gitexec.Path, stamp store.Stamp) (gitexec.Entry, bool) {
	i, found := t.written.find(path)
	if !found || stamp == (store.Stamp{}) || stamp != t.written.Stamps[i] {
		return gitexec.Entry{}, false
	}
	return t.written.Changes[i].New.Entry, true
}

// mayBeUnignored reports whether a file that is new in the snapshot can have been there before, as an ignored one.
// One that a restore has just made from git cannot.
func (t Taker) mayBeUnignored(change Change) bool {
	i, found := t.written.find(change.Path)
	return Created(change) && (!found || !Created(t.written.Changes[i]) || t.written.Changes[i].InSide())
}

// restoreLeaves reports whether this is the snapshot after a large restore, and what was found of the tracked files
// just before that still holds: all that it wrote has one name and the usual permission bits, as have the folders
// above.
func (t Taker) restoreLeaves(tracked trackedFiles) bool {
	const recently = time.Minute
	if len(t.written.Changes) < worthAProcess || tracked.Mixed || len(tracked.Linked) > 0 ||
		time.Since(time.Unix(0, tracked.Seen)).Abs() > recently {
		return false
	}
	seen := map[gitexec.Path]bool{"": true}
	isUsual := func(path gitexec.Path, mode fs.FileMode) bool {
		if mode == 0 {
			mode = store.StampOf(t.Repo.Abs(string(path))).Mode
		}
		return mode&^fs.ModeDir&fs.ModeType != 0 || tracked.UsualPerm.isUsual(mode)
	}
	for i, change := range t.written.Changes {
		if Deleted(change) || change.InSide() {
			continue
		} else if !isUsual(change.Path, t.written.Stamps[i].Mode) {
			return false
		}
		for dir := change.Path.Dir(); !seen[dir]; dir = dir.Dir() {
			if seen[dir] = true; !isUsual(dir, 0) {
				return false
			}
		}
	}
	return true
}

// statusAfterRestore is status, without git's reading of the files that a restore has made HEAD's again. Git learns of
// them in a copy of the private index, so the next scan checks them as it does any other.
func (t Taker) statusAfterRestore(ctx context.Context, c *cache) (*gitexec.Status, error) {
	if len(t.written.Changes) < worthAProcess || c.Last == nil || c.Last.Head != c.Seed.Head {
		return t.status(ctx)
	}
	var committed []gitexec.Path
	var stamps []*store.Stamp
	for i, change := range t.written.Changes {
		it := c.Overlay[change.Path]
		if t.written.Stamps[i] != (store.Stamp{}) && !it.Inner && it.Base == change.New.Entry {
			committed, stamps = append(committed, change.Path), append(stamps, &t.written.Stamps[i])
		}
	}
	if len(committed) < worthAProcess {
		return t.status(ctx)
	}
	waitForCheck := background(func() (bool, error) { return t.haveStamps(committed, stamps), nil })
	status, err := t.statusAssuming(ctx, committed) // It fails if one of them is not in the index, as after git rm.
	if same, _ := waitForCheck(); !same || err != nil {
		return t.status(ctx)
	}
	return status, nil
}

func (t Taker) haveStamps(paths []gitexec.Path, stamps []*store.Stamp) bool {
	disk := t.Repo.Disk()
	for i, path := range paths {
		if !disk.IsFolder(path.Dir()) || store.StampOf(t.Repo.Root+"/"+string(path)) != *stamps[i] {
			return false
		}
	}
	return true
}

func (t Taker) statusAssuming(ctx context.Context, unchanged []gitexec.Path) (*gitexec.Status, error) {
	private, discard, err := t.private.AssumingUnchanged(ctx, unchanged)
	if err != nil {
		return nil, err
	}
	defer discard()
	assuming := *t.shared
	assuming.private = private
	return Taker{&assuming}.status(ctx)
}
