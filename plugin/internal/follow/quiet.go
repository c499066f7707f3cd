package follow

import (
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// An ignored file in a folder that is not ignored is seen by the watcher. Once it has been left alone for quietAfter, a
// look takes the watcher's word for it. A file in use is still looked at every time, since a write through a memory map
// raises no event.
const quietAfter = 10 * time.Minute

// mayBeQuiet reports whether an ignored path has a row, and that is old enough.
func (f *Follower) mayBeQuiet(path gitexec.Path) bool {
	row, known := f.table.Files[path]
	return f.usesEvents && known && row.Stamp.Modified < f.opened.Add(-quietAfter).UnixNano()
}

// noteEvents takes in which paths the watcher has reported since the last look.
func (f *Follower) noteEvents(d *snapshot.Draft) {
	paths, complete := d.EventsSinceSideLook()
	if f.inStep = complete && f.usesEvents; !f.inStep || len(paths) == 0 {
		return
	}
	changed := gitexec.Within(paths)
	for path, row := range f.table.Files {
		if row.Quiet && changed(path) {
			row.Quiet = false
			f.table.Files[path], f.changed = row, true
		}
	}
}

// takeQuiet enters an ignored file as its row has it, if the watcher vouches for that.
func (l *look) takeQuiet(a area) bool {
	row := l.table.Files[a.Path]
	if !l.inStep || !row.Quiet || !a.Ignored || l.OnlyTargets || l.targeted.find(a.Path) != nil || l.skips(a.Path) {
		return false
	}
	l.files[a.Path] = file{Stamp: row.Stamp, Settled: row.Settled, OneName: true}
	return true
}

// markQuiet follows a look at all of the ignored files. A row is quiet only if its file was looked at after the watcher
// was asked, since any later write is then among the next events.
func (l *look) markQuiet() {
	if l.OnlyTargets {
		return
	}
	quiet := make(map[gitexec.Path]bool, len(l.table.Ignored))
	for _, path := range l.table.Ignored {
		row, now := l.table.Files[path], l.files[path]
		_, listedAhead := l.listed[ignoredArea(path)]
		quiet[path] = now.OneName && !listedAhead && l.mayBeQuiet(path) &&
			row.Settled && row.sameStamps(now) && !row.Version.Database
	}
	for path, row := range l.table.Files {
		if row.Quiet != quiet[path] {
			row.Quiet = quiet[path]
			l.table.Files[path], l.changed = row, true
		}
	}
	l.inStep = l.usesEvents
}

// InStep reports whether the table has taken in all of the watcher's events, up to the draft's.
func (f *Follower) InStep() bool { return f.inStep }
