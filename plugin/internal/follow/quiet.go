package follow

import (
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/internal/side"
	"timemachine/plugin/snapshot"
)

// An ignored file in a folder that is not ignored is seen by the watcher. Once it has been left alone for quietAfter, a
// look takes the watcher's word for it. A file in use is still looked at every time, since a write through a memory map
// raises no event.
const quietAfter = 10 * time.Minute

// mayBeQuiet reports whether an ignored path has a row, and that is old enough.
func (f *Follower) mayBeQuiet(path gitexec.Path) bool {
	row, known := f.table.Files[path]
	return known && f.isOld(&row)
}

func (f *Follower) isOld(row *file) bool {
	return f.usesEvents && row.Stamp.Modified < f.opened.UnixNano()-int64(quietAfter)
}

// noteEvents takes in which paths the watcher has reported since the last look.
func (f *Follower) noteEvents(d *snapshot.Draft) {
	paths, complete := d.EventsSinceSideLook()
	if f.inStep = complete && f.usesEvents; !f.inStep {
		return
	}
	for _, changed := range paths {
		// Only an ignored path is taken for quiet, and those that start alike are neighbours.
		first, _ := slices.BinarySearch(f.table.Ignored, changed)
		for _, path := range f.table.Ignored[first:] {
			if !strings.HasPrefix(string(path), string(changed)) {
				break
			} else if row := f.table.Files[path]; row.Quiet && path.Within(changed) {
				row.Quiet = false
				f.table.Files[path], f.changed = row, true
			}
		}
	}
}

// takeQuiet leaves an ignored file out of the look, if the watcher vouches for its row and nothing else could alter
// that.
func (l *look) takeQuiet(a area) bool {
	if !l.inStep || !a.Ignored || l.OnlyTargets {
		return false
	}
	row := l.table.Files[a.Path]
	_, isCompanion := side.DatabaseOf(string(a.Path))
	if !row.Quiet || !l.isOld(&row) || isCompanion || l.targeted.find(a.Path) != nil || l.skips(a.Path) ||
		l.heldByGit(a.Path) || l.needsAnotherTry(a.Path, row) {
		return false
	}
	if l.quiet[a.Path] = true; row.Version.Exists() {
		l.quietBytes += row.Stamp.Size
	}
	return true
}

// markQuiet follows a look at all of the ignored files. A row is quiet only if its file was looked at after the watcher
// was asked, since any later write is then among the next events.
func (l *look) markQuiet() {
	if l.OnlyTargets {
		return
	}
	for _, path := range l.table.Ignored {
		if now, found := l.files[path]; found {
			row := l.table.Files[path]
			_, listedAhead := l.listed[ignoredArea(path)]
			l.quiet[path] = now.OneName && !listedAhead && l.mayBeQuiet(path) &&
				row.Settled && row.sameStamps(now) && !row.Version.Database
		}
	}
	for path, row := range l.table.Files {
		if row.Quiet != l.quiet[path] {
			row.Quiet = l.quiet[path]
			l.table.Files[path], l.changed = row, true
		}
	}
	l.inStep = l.usesEvents
}

// InStep reports whether the table has taken in all of the watcher's events, up to the draft's.
func (f *Follower) InStep() bool { return f.inStep }
