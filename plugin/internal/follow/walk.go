package follow

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"timemachine/gitexec"
	"timemachine/plugin/internal/side"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// walker finds the files of areas. It never follows a link.
type walker struct {
	reader snapshot.Reader
	disk   gitexec.Disk
	// deadline, if set, is when it gives up.
	deadline time.Time
	started  time.Time
	files    map[gitexec.Path]file
	// folders are those that a restore could not make again from their files alone.
	folders map[gitexec.Path]side.Entry
	// own are the folders that belong to git or to tm.
	own []gitexec.Path
	// listed are the areas that ListAhead has listed whole.
	listed map[area]listing
}

func newWalker(reader snapshot.Reader, deadline time.Time) *walker {
	state, _ := store.UserDir()
	state, _ = gitexec.RealPath(state)
	repo := reader.Repo
	w := &walker{
		reader: reader, disk: repo.Disk().Exact(), deadline: deadline, started: time.Now(),
		files: map[gitexec.Path]file{}, folders: map[gitexec.Path]side.Entry{},
	}
	for _, own := range []string{state, repo.CommonDir, repo.GitDir, repo.Abs(".git")} {
		if own != "" {
			w.own = append(w.own, gitexec.Absolute(own))
		}
	}
	return w
}

// listing is what one area holds.
type listing struct {
	files map[gitexec.Path]file
	// folderTimes has when each folder last changed.
	folderTimes map[gitexec.Path]int64
	whole       bool
}

// list walks an area, breadth first, until it has found more than most files. Only a targeted area is followed into
// other repositories.
func (w *walker) list(a area, targeted bool, most int) listing {
	l := listing{files: map[gitexec.Path]file{}, folderTimes: map[gitexec.Path]int64{}, whole: true}
	if w.isOwn(a.Path) || !a.Declared && w.skips(a.Path) {
		return l
	}
	info, err := w.disk.Lstat(a.Path)
	if err != nil || info.IsDir() && !a.Tree {
		return l
	}
	for queue := w.add(&l, nil, a.Path, info); len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		names, err := namesIn(w.reader.Repo.Abs(string(dir)), most-len(l.files)+1)
		if err != nil || slices.ContainsFunc(names, isGeneratedMark) || !targeted && slices.Contains(names, ".git") {
			continue
		}
		if len(names) == 0 && targeted {
			w.noteFolder(dir, store.StampOf(w.reader.Repo.Abs(string(dir))).Mode, true)
		}
		l.whole = len(l.files)+len(names) <= most
		for _, name := range names {
			path := composed(w.disk, join(dir, name))
			if l.whole = l.whole && (w.deadline.IsZero() || time.Now().Before(w.deadline)); !l.whole {
				return l
			}
			if side.IsGenerated(name, a.Ignored && !insideGit(dir)) || snapshot.IsRestoreTemporary(name) || w.skips(path) {
				continue
			}
			if info, err := gitexec.Lstat(w.reader.Repo.Abs(string(path))); err == nil && (!info.IsDir() || !w.isOwn(path)) {
				queue = w.add(&l, queue, path, info)
			}
		}
	}
	return l
}

// add notes a file, or returns the queue with a folder added.
func (w *walker) add(l *listing, queue []gitexec.Path, path gitexec.Path, info fs.FileInfo) []gitexec.Path {
	const usual = 0o755
	switch mode := info.Mode(); {
	case mode.IsDir():
		l.folderTimes[path] = info.ModTime().UnixNano()
		if mode.Perm() != usual {
			w.noteFolder(path, mode, false)
		}
		return append(queue, path)
	case mode.IsRegular() || mode&fs.ModeSymlink != 0:
		l.files[path] = w.fileOf(info)
	}
	return queue
}

func (w *walker) noteFolder(path gitexec.Path, mode fs.FileMode, empty bool) {
	w.folders[path] = side.Entry{Path: path, Folder: true, Empty: empty, Version: side.Version{Perm: side.PermOf(mode)}}
}

func (w *walker) fileOf(info fs.FileInfo) file {
	f := file{Stamp: store.StampFrom(info), OneName: !store.HasHardLinks(info)}
	if f.Settled = f.Stamp.SettledBy(w.started); f.Stamp.Size >= side.Large {
		f.Stamp.Changed = 0
	}
	return f
}

// isOwn reports whether the path is in the project's git directory or in tm's state folder. So is the project itself,
// seen from outside.
func (w *walker) isOwn(path gitexec.Path) bool {
	abs := gitexec.Absolute(w.reader.Repo.Abs(string(path)))
	return path.Outside() && abs == gitexec.Absolute(w.reader.Repo.Root) || slices.ContainsFunc(w.own, abs.Within)
}

// skips reports whether timemachine.sideSkip has the path.
func (w *walker) skips(path gitexec.Path) bool {
	_, skipped := w.reader.Settings.SideSkip.Match(strings.TrimPrefix(string(path), "/"))
	return skipped
}

// composed gives a path with decomposed accents the spelling under which the table has it.
func composed(disk gitexec.Disk, path gitexec.Path) gitexec.Path {
	if norm.NFC.IsNormalString(string(path)) {
		return path
	}
	return disk.Spelling(path)
}

func isGeneratedMark(name string) bool { return slices.Contains(side.GeneratedMarks, name) }

func insideGit(path gitexec.Path) bool { return side.GitDirOf(path) != "" }

func join(dir gitexec.Path, name string) gitexec.Path {
	if dir == "" || name == "" {
		return dir + gitexec.Path(name)
	}
	return gitexec.Path(strings.TrimSuffix(string(dir), "/") + "/" + name)
}

// namesIn lists no more than most of a folder's names, and then any mark that was not among them.
func namesIn(dir string, most int) ([]string, error) {
	folder, err := gitexec.OpenPlain(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	var names []string
	for err == nil && len(names) < most {
		var more []string
		more, err = folder.Readdirnames(most - len(names))
		names = append(names, more...)
	}
	if len(names) < most {
		return names, nil
	}
	for _, mark := range side.GeneratedMarks {
		if store.Exists(filepath.Join(dir, mark)) {
			names = append(names, mark)
		}
	}
	return names, nil
}

// foldCompanions takes the files that SQLite keeps beside a database out of those found, and gives each database the
// stamp of its log.
func (w *walker) foldCompanions(known map[gitexec.Path]file) {
	for path, f := range w.files {
		if known[path].Version.Database {
			f.Log = w.logStamp(path, f)
			w.files[path] = f
		}
		name, isCompanion := side.DatabaseOf(string(path))
		if isCompanion && (known[gitexec.Path(name)].Version.Database || side.IsDatabase(w.reader.Repo.Abs(name))) {
			delete(w.files, path)
		}
	}
}

// logStamp stamps the write-ahead log of a file that may be a database, whose size is always a number of pages.
func (w *walker) logStamp(database gitexec.Path, f file) store.Stamp {
	if f.Stamp.Size%side.SmallestPage != 0 {
		return store.Stamp{}
	}
	return store.StampOf(w.reader.Repo.Abs(string(database)) + "-wal")
}
