// Package follow keeps the side store up to date, and finds what has changed among the files that belong there.
//
// Ignored and oversize files are followed all the time. Any other path is followed only while a call that targets it
// runs.
package follow

import (
	"bytes"
	"encoding/gob"
	"io"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/internal/predecode"
	"timemachine/plugin/internal/side"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// tableVersion changes whenever the meaning of a table does. A table of another version is dropped.
const tableVersion = 1

// The kinds of table. Hooks write the first, under the snapshot lock, and the background process writes the second.
const (
	followedTable = "followed"
	preparedTable = "prepared"
)

// table is what was last seen of some files. It is a cache: if it is lost, the next look starts a new one.
type table struct {
	Version    int
	Generation [2]store.Stamp
	Files      map[gitexec.Path]file

	// Ignored are the topmost ignored paths. ManyIgnored says that listing them is slow.
	Ignored     []gitexec.Path
	ManyIgnored bool
	// Crowded are those of them that hold too many files to look at around every call. Each has the times of its
	// uppermost folders instead.
	Crowded map[gitexec.Path]map[gitexec.Path]int64
	Watches []watch
	// Temporary are the latest paths that calls have made in the temporary folder.
	Temporary []gitexec.Path
	// Added counts the bytes saved since the store's size was last checked.
	Added int64
}

// file is one followed file or link.
type file struct {
	// Stamp has no change time for a large file, since a hard link alters that. Log is that of a database's log.
	Stamp, Log store.Stamp
	// Settled says that any later write is sure to change the stamps.
	Settled bool
	// Version is zero if the file is not saved. Left then says why.
	Version side.Version
	Left    snapshot.Reason
	// Tail is a checksum of the last bytes of a file that may be a log.
	Tail uint32
	// OneName says that it has no hard link, through which it could change unreported.
	OneName bool
	// Quiet says that the row holds until the watcher reports the file.
	Quiet bool
}

func (f file) sameStamps(other file) bool { return f.Stamp == other.Stamp && f.Log == other.Log }

// Call identifies a tool call.
type Call struct {
	Session, ID string
	// Sign is its journal.SignOf.
	Sign uint32
}

// watch is what one call targets.
type watch struct {
	Call  Call
	Time  time.Time
	Areas []area
}

// area is a file, or a folder with all below it.
type area struct {
	Path gitexec.Path
	// Tree says to look inside it if it is a folder, and Ignored that git ignores it.
	Tree, Ignored bool
	// InPlace says that a call may write its bytes in place. Declared says that an edit tool named it.
	InPlace, Declared bool
	// Partial says that there was no time to look at all of it.
	Partial bool
}

func ignoredArea(path gitexec.Path) area { return area{Path: path, Tree: true, Ignored: true} }

func (a area) covers(path gitexec.Path) bool { return path == a.Path || a.Tree && path.Within(a.Path) }

var tables = predecode.Decoder[table]{Decode: decodeTable}

// PrepareTable decodes the table for this process's next Opens.
func (f *Follower) PrepareTable(opens int) {
	tables.Prepare(f.reader.Side().CachePath(followedTable), opens)
}

func loadTable(s *side.Store, kind string) *table { return tables.Read(s.CachePath(kind)) }

func decodeTable(content []byte) *table {
	t := &table{}
	if gob.NewDecoder(bytes.NewReader(content)).Decode(t) != nil || t.Version != tableVersion {
		t = &table{}
	}
	if t.Files == nil {
		t.Files = map[gitexec.Path]file{}
	}
	return t
}

// forgetLost marks as unsaved the files whose versions the store has lost since the table was written.
func (t *table) forgetLost(s *side.Store) (changed bool) {
	if len(t.Files) == 0 || t.Generation == s.Generation() {
		return false
	}
	for path, f := range t.Files {
		if name := f.Version.Name; name != "" && (!s.Has(name) || s.CheckKey(name) != nil) {
			f.Version, f.Left = side.Version{Database: f.Version.Database}, snapshot.Evicted
			t.Files[path] = f
		}
	}
	return true
}

func (t *table) save(s *side.Store, kind string) error {
	if len(t.Files)+len(t.Ignored)+len(t.Watches)+len(t.Temporary) == 0 && !t.ManyIgnored && t.Added == 0 {
		return store.Remove(s.CachePath(kind))
	}
	if err := s.Create(); err != nil {
		return err
	}
	t.Version = tableVersion
	return store.WriteCache(s.CachePath(kind), func(w io.Writer) error { return gob.NewEncoder(w).Encode(t) })
}

// topmost sorts paths, and drops those that lie within another.
func topmost(paths []gitexec.Path) []gitexec.Path {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	within := gitexec.Within(paths)
	return slices.DeleteFunc(paths, func(path gitexec.Path) bool { return path.Dir() != "" && within(path.Dir()) })
}
