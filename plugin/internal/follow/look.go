package follow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/internal/side"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// Limits on the files that one look takes in.
const (
	mostInOneArea = 2000
	mostFollowed  = 5000
	mostTargeted  = 100_000
)

// Request says what to look at, and why.
type Request struct {
	Draft *snapshot.Draft
	// Session is the one whose calls' targets are looked at.
	Session string
	// OnlyTargets leaves the other files alone, but for those in Also.
	OnlyTargets bool
	Also        []gitexec.Path
	// Before says that a call is about to run.
	Before bool
	// Time is when the event came. Deadline, if set, is when saving has to stop.
	Time, Deadline time.Time
}

// Change is a change to a followed file.
type Change struct {
	snapshot.Change
	// Left is set if the earlier version is not saved, or a new file is not. Only Path counts then.
	Left snapshot.Reason
	// Calls are those that target the path.
	Calls []Call
	// Stamp is that of the file as it is, and Was that of the file as it was.
	Stamp, Was store.Stamp
}

// Result is what a look found.
type Result struct {
	Changes []Change
	// Unprotected are the targets that exist and are not safe from what their calls may do.
	Unprotected []snapshot.LeftOut
	// Examined has the files that seemed to differ and are saved, and the folders above them.
	Examined map[gitexec.Path]bool
	// Unfinished says that the background process has something to save.
	Unfinished bool
	// Err is why the store could not be written.
	Err error
}

// look is one comparison of the table with the disk.
type look struct {
	*Follower
	*walker
	Request
	saver
	Result

	reader   snapshot.Reader
	targeted areaIndex
	watches  []*watch
	// entered has the areas of each of those watches.
	entered []areaIndex
	// next has the table's new rows.
	next map[gitexec.Path]file
	// quiet are the files that need no look, and quietBytes is the size of those that are saved.
	quiet      map[gitexec.Path]bool
	quietBytes int64
}

// Look saves what is new, and returns what has changed since the last look.
func (f *Follower) Look(ctx context.Context, request Request) Result {
	l := &look{
		Follower: f, Request: request, reader: f.reader, walker: f.takeWalker(request.Deadline),
		saver: saver{reader: f.reader, time: request.Time.UnixMilli()}, targeted: areaIndex{},
		next: map[gitexec.Path]file{}, Result: Result{Examined: map[gitexec.Path]bool{}},
		quiet: make(map[gitexec.Path]bool, len(f.table.Ignored)),
	}
	l.walkTargets()
	l.walkFollowed()
	l.foldCompanions(f.table.Files)
	l.saveAll(ctx)
	l.findGone(ctx)
	l.findGoneInCrowded(ctx)
	maps.DeleteFunc(l.folders, func(path gitexec.Path, e side.Entry) bool {
		return !l.Examined[path] && (!e.Empty || l.batch == nil)
	})
	l.noteFolders(ctx, l.folders)
	if l.Err = l.commit(); l.Err != nil {
		l.forgetSaved()
	}
	maps.Copy(f.table.Files, l.next)
	l.markQuiet()
	if f.changed = f.changed || len(l.next) > 0; f.changed {
		f.table.Generation = f.reader.Side().Generation()
	}
	f.table.Added += l.added
	l.findUnprotected()
	slices.SortFunc(l.Changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return l.Result
}

func (l *look) walkTargets() {
	for i := range l.table.Watches {
		w := &l.table.Watches[i]
		if w.Call.Session != l.Session {
			continue
		}
		for n, a := range w.Areas {
			found := l.list(a, true, mostTargeted-len(l.files))
			maps.Copy(l.files, found.files)
			if !found.whole && !a.Partial {
				w.Areas[n].Partial, l.changed = true, true
			}
		}
		l.watches, l.entered = append(l.watches, w), append(l.entered, indexAreas(w.Areas))
		l.targeted.add(w.Areas...)
	}
}

func (l *look) walkFollowed() {
	areas := l.followedAreas(l.Draft.Now)
	if l.OnlyTargets {
		index := indexAreas(areas)
		areas = nil
		for _, path := range l.Also {
			if a := index.find(path); a != nil {
				areas = append(areas, area{Path: path, Ignored: a.Ignored})
			}
		}
	}
	room := mostFollowed
	for _, a := range areas {
		if _, crowded := l.table.Crowded[a.Path]; crowded || l.reader.Store.TargetsOnly() {
			continue
		}
		if l.takeQuiet(a) {
			room--
			continue
		}
		found, listed := l.listed[a]
		if !listed || len(found.files) > room {
			found = l.list(a, false, min(mostInOneArea, room))
		}
		if found.whole {
			maps.Copy(l.files, found.files)
			room -= len(found.files)
		} else if !l.OnlyTargets {
			l.markCrowded(a.Path, found)
		}
	}
}

// saveAll saves the files that are new or may have changed: the targets first, and the smallest first.
func (l *look) saveAll(ctx context.Context) {
	var stale []gitexec.Path
	followedBytes := l.quietBytes
	for path, now := range l.files {
		was, known := l.table.Files[path]
		switch {
		case l.heldByGit(path):
			delete(l.files, path)
		case !known || !was.sameStamps(now) || !was.Settled || l.needsAnotherTry(path, was):
			stale = append(stale, path)
		case was.Version.Exists():
			followedBytes += was.Stamp.Size
		}
	}
	rank := func(path gitexec.Path) int64 {
		if l.targeted.find(path) != nil {
			return l.files[path].Stamp.Size
		}
		return 1<<62 + l.files[path].Stamp.Size
	}
	ranks := make(map[gitexec.Path]int64, len(stale))
	for _, path := range stale {
		ranks[path] = rank(path)
	}
	slices.SortFunc(stale, func(a, b gitexec.Path) int {
		return cmp.Or(cmp.Compare(ranks[a], ranks[b]), cmp.Compare(a, b))
	})
	var targetedBytes int64
	for _, path := range stale {
		used, limit := &followedBytes, followedShare(l.reader)
		if l.targeted.find(path) != nil {
			used, limit = &targetedBytes, l.reader.Settings.SideLimit
		}
		size := l.files[path].Stamp.Size
		if l.update(ctx, path, *used+size <= limit, len(stale)) {
			*used += size
		}
	}
}

// heldByGit reports whether the snapshot has a file although it lies in an area: it is included, or no longer ignored.
func (l *look) heldByGit(path gitexec.Path) bool {
	return !path.Outside() && l.Draft.Saved(path)
}

// needsAnotherTry reports whether an unchanged file lacks a protection that it may now get.
func (l *look) needsAnotherTry(path gitexec.Path, was file) bool {
	if a := l.targeted.find(path); a != nil && l.Before {
		return !was.Version.Exists() || a.InPlace && was.Stamp.Size >= side.Large
	}
	switch was.Left {
	case "", snapshot.Unreadable:
		return false
	case snapshot.TooSlow:
		return was.Stamp.Size < side.Large
	}
	return l.Before && l.reader.SideRefuses(path) == ""
}

// update brings one file's row up to date, and reports whether the file is saved.
func (l *look) update(ctx context.Context, path gitexec.Path, fits bool, among int) bool {
	was, known := l.table.Files[path]
	now, target := l.files[path], l.targeted.find(path)
	if target == nil && onlyGrew(l.reader.Repo.Abs(string(path)), was, now) {
		return true
	}
	now.Version.Database = was.Version.Database
	gone := false
	if reason := l.reader.SideRefuses(path); reason != "" {
		now = now.leftOut(reason)
	} else if !fits {
		now = now.leftOut(snapshot.OverSideLimit)
	} else if ready, found := l.preparedVersion(path, now, among); found {
		now = ready
	} else if now, gone = l.saveNow(ctx, path, now, was, target); gone {
		delete(l.files, path)
		return false
	}
	if !known {
		was, known = l.earlierRow(path, now)
	}
	if now != was {
		l.next[path] = now
	}
	l.compare(ctx, path, was, now, known)
	return now.Version.Exists()
}

func (l *look) saveNow(ctx context.Context, path gitexec.Path, now, was file, target *area) (_ file, gone bool) {
	from, deadline := side.FromRemoval, l.Deadline
	if l.Before && (target == nil || target.InPlace) {
		from = side.FromWrites
	}
	// A large file that keeps changing must not slow every call.
	if soon := time.Now().Add(400 * time.Millisecond); target == nil && was.Stamp.Size > 0 && soon.Before(deadline) {
		deadline = soon
	}
	// The log is stamped first, so that a write during the copy shows at the next look.
	log := l.logStamp(path, now)
	if now, gone = l.save(ctx, path, now, from, deadline); now.Version.Database {
		now.Log = log
		now.Settled = now.Settled && log.SettledBy(l.started)
	}
	linked := now.Stamp.Size >= side.Large && target == nil
	l.Unfinished = l.Unfinished || now.Left == snapshot.TooSlow || linked
	return now, gone
}

// preparedVersion returns the row of the background process for a file that has not changed since. That table is read
// only where it can save time.
func (l *look) preparedVersion(path gitexec.Path, now file, among int) (_ file, found bool) {
	const many = 100
	if path.Outside() || l.prepared == nil && among < many && now.Stamp.Size < smallestLog {
		return file{}, false
	}
	ready := l.preparedFiles()[path]
	ready.Quiet = false // That table may have the row from an earlier one of the hook's.
	if ready.Version.Database {
		now.Log = l.logStamp(path, ready)
	}
	return ready, ready.Settled && ready.sameStamps(now) && ready.Version.Exists() && ready.Left == ""
}

func (f *Follower) preparedFiles() map[gitexec.Path]file {
	if f.prepared == nil {
		f.prepared = loadTable(f.reader.Side(), preparedTable)
		f.prepared.forgetLost(f.reader.Side())
	}
	return f.prepared.Files
}

// earlierRow stands in for the row of a file that an edit tool changes in a crowded folder, where the agent reports the
// call only after it has run.
func (l *look) earlierRow(path gitexec.Path, now file) (was file, known bool) {
	if l.Before || !slices.Contains(l.Also, path) || l.targeted.find(path) != nil {
		return file{}, false
	}
	was, known = l.preparedFiles()[path]
	return was, known && !was.sameStamps(now)
}

// forgetSaved takes back all that rested on a batch that failed.
func (l *look) forgetSaved() {
	reason := snapshot.SideFailed
	if side.IsDiskFull(l.Err) {
		reason = snapshot.NoRoom
	}
	for path, now := range l.next {
		if now.Left == snapshot.Unreadable || now.Version.Exists() && !l.reader.Side().Has(now.Version.Name) {
			l.next[path] = now.leftOut(reason)
		}
	}
}

func (l *look) findUnprotected() {
	if !l.Before {
		return
	}
	reasons := map[gitexec.Path]snapshot.Reason{}
	for path := range l.files {
		a, f := l.targeted.find(path), l.table.Files[path]
		if a != nil && f.Left != "" && (a.InPlace || !f.Version.Exists()) {
			reasons[path] = f.Left
		}
	}
	for path, a := range l.targeted {
		if a.Partial {
			reasons[cmp.Or(path, ".")] = snapshot.TooSlow
		}
	}
	l.Unprotected = snapshot.SortedLeftOut(reasons)
}
