package follow

import (
	"context"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/internal/side"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// unknownContent names a version that is not saved and was not read. It matches no file.
const unknownContent = "unknown"

// compare notes a file's version in the index, and adds its change if it has one.
func (l *look) compare(ctx context.Context, path gitexec.Path, was, now file, known bool) {
	saved := now.Version.Exists()
	differs := was.Version.Name != now.Version.Name || was.Version.Perm != now.Version.Perm
	if saved && differs {
		if !known && !l.Before && !l.inPartial(path) {
			l.note(ctx, side.Entry{Path: path, Time: -1})
		}
		l.note(ctx, side.Entry{Path: path, Version: now.Version})
	}
	if saved && (!known || was.Version.Exists()) {
		l.examine(path)
	}
	change := l.newChange(path, was, now)
	switch {
	case known && (was.sameStamps(now) && (!saved || !was.Version.Exists()) || saved && !differs):
		return
	case known && !was.Version.Exists():
		change.Left = was.Left
	case known && !saved:
		l.examine(path)
		change.New = l.reader.SideFile(path, l.identify(path, now))
	case known:
	case l.inPartial(path):
		change.Left = snapshot.TooSlow
	case !saved:
		change.Left = now.Left
	default:
		change.Old = l.versionInGit(ctx, l.Draft.Before, path)
		if change.Old.Exists() && l.matches(ctx, path, change.Old) {
			return
		}
	}
	if !insideGit(path) {
		l.Changes = append(l.Changes, change)
	}
}

func (l *look) newChange(path gitexec.Path, was, now file) Change {
	change := Change{Stamp: now.Stamp, Was: was.Stamp, Change: snapshot.Change{
		Path: path, Old: l.reader.SideFile(path, was.Version), New: l.reader.SideFile(path, now.Version),
	}}
	for i, w := range l.watches {
		if l.entered[i].find(path) != nil {
			change.Calls = append(change.Calls, w.Call)
		}
	}
	return change
}

func (l *look) examine(path gitexec.Path) {
	for ; path != "" && !l.Examined[path]; path = path.Dir() {
		l.Examined[path] = true
	}
}

func (l *look) inPartial(path gitexec.Path) bool {
	a := l.targeted.find(path)
	return a != nil && a.Partial
}

func (l *look) matches(ctx context.Context, path gitexec.Path, version snapshot.File) bool {
	same, err := l.reader.MatchesDisk(ctx, path, version)
	return same && err == nil
}

// identify names a version that could not be saved, where that is quick.
func (l *look) identify(path gitexec.Path, now file) side.Version {
	if !now.Version.Database && now.Left != snapshot.Secret {
		if version, err := l.reader.Side().Identify(l.reader.Repo.Abs(string(path))); err == nil {
			return version
		}
	}
	return side.Version{Name: unknownContent, Mode: gitexec.Regular}
}

// versionInGit is a snapshot's version of a file that has just left the snapshots or entered them.
func (l *look) versionInGit(ctx context.Context, s *snapshot.Snapshot, path gitexec.Path) snapshot.File {
	d := l.Draft
	if s == nil || d.Before == d.Now || path.Outside() || s.Lacks(path) != "" {
		return snapshot.File{}
	}
	if s == d.Before && d.Now.Lacks(path) == "" && !slices.Contains(d.Hidden, path) {
		return snapshot.File{}
	}
	files, _ := l.reader.Files(ctx, s, []gitexec.Path{path}) // Without it, the change is not known.
	return files[path]
}

// findGone goes through the rows that the walk should have met and did not.
func (l *look) findGone(ctx context.Context) {
	for path, was := range l.table.Files {
		if _, found := l.files[path]; found || l.quiet[path] || !l.lookedFor(path) {
			continue
		}
		change := l.newChange(path, was, file{})
		info, err := l.disk.Lstat(path)
		switch {
		case snapshot.IsAbsent(err) || err == nil && info.IsDir():
			l.addDeletion(ctx, change, was)
		case err != nil || l.inPartial(path):
			continue
		case l.fileOf(info).Stamp != was.Stamp && was.Version.Exists():
			change.Stamp = store.StampFrom(info)
			if change.New = l.versionInGit(ctx, l.Draft.Now, path); change.New.Exists() && !l.matches(ctx, path, change.Old) {
				l.examine(path)
				l.Changes = append(l.Changes, change)
			}
		}
		delete(l.table.Files, path)
		l.changed = true
	}
}

func (l *look) addDeletion(ctx context.Context, change Change, was file) {
	// Of another repository's own files, only the loss of them all is a change.
	if gitDir := side.GitDirOf(change.Path); gitDir != "" && store.Exists(l.reader.Repo.Abs(string(gitDir))) {
		return
	}
	if change.Left = was.Left; was.Version.Exists() {
		change.Left = ""
		l.examine(change.Path)
		l.note(ctx, side.Entry{Path: change.Path})
	}
	l.Changes = append(l.Changes, change)
}

// lookedFor reports whether this look covers a row. One that only another session's call targets is left to that.
func (l *look) lookedFor(path gitexec.Path) bool {
	if l.targeted.find(path) != nil || slices.Contains(l.Also, path) {
		return true
	}
	return !l.OnlyTargets && !l.watched(path)
}
