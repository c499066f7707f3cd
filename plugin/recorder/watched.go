package recorder

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/internal/effect"
	"timemachine/plugin/internal/follow"
	"timemachine/plugin/journal"
	"timemachine/plugin/shell"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// mostWatched bounds the paths that are looked at around one call.
const mostWatched = 200

// Fingerprints of what is not a file. A folder's own times change too often to mean anything.
const (
	absent   = 0
	isFolder = 1
)

func fingerprint(path string) uint32 {
	switch stamp := store.StampOf(path); {
	case stamp == store.Stamp{}:
		return absent
	case stamp.Mode.IsDir():
		return isFolder
	default:
		return max(isFolder+1, crc32.ChecksumIEEE(fmt.Append(nil, stamp.Size, stamp.Modified, stamp.Inode)))
	}
}

// named are the absolute paths that the event's call names.
func (r *recording) named() []string {
	if tool := &r.event.Tool; tool.Class != journal.Shell {
		return tool.Paths
	}
	dir, _ := gitexec.RealPath(r.event.Dir)
	return shell.Paths(r.event.Tool.Command, dir, mostWatched/2)
}

// noteStateBefore stores in a call what no snapshot shows of the moment before it runs. Hidden are more paths to
// watch.
func (r *recording) noteStateBefore(ctx context.Context, call *journal.Call, hidden []gitexec.Path) {
	repo, command := r.store.Repo, r.event.Tool.Command
	named := r.named()
	if call.Class != journal.Shell {
		call.Watched, call.Began = fingerprintAll(repo, nil, named), r.store.FileTime()
		return
	}
	// Ignored files are in no scan, so this is how tm can say that a step changed one.
	likely := slices.Clone(named)
	var savedAtTop map[string]bool
	if r.draft != nil {
		savedAtTop = r.draft.SavedAtTop()
	}
	for _, folder := range append([]string{repo.Root}, named...) {
		if _, inside := repo.Relative(folder); inside && len(likely) < mostWatched {
			for _, name := range shell.FirstNames(folder, mostWatched-len(likely)) {
				if folder != repo.Root || !savedAtTop[name] {
					likely = append(likely, filepath.Join(folder, name))
				}
			}
		}
	}
	for _, path := range hidden {
		likely = append(likely, repo.Abs(string(path)))
	}
	dir, _ := gitexec.RealPath(r.event.Dir)
	call.Watched = fingerprintAll(repo, likely, effect.Outputs(command, dir))
	call.Sources = sourcesOf(repo, command, dir)
	noteGit(ctx, repo, call)
	call.Began = r.store.FileTime()
}

// fingerprintAll fingerprints all the certain paths, and those of the likely ones that exist. A likely path that
// does not exist is not stored, since that word may be a password.
func fingerprintAll(repo *gitexec.Repo, likely, certain []string) map[gitexec.Path]uint32 {
	watched, speller := map[gitexec.Path]uint32{}, gitexec.Speller{}
	for i, abs := range slices.Concat(likely, certain) {
		abs = speller.Path(abs)
		print := fingerprint(abs)
		if print == absent && i < len(likely) {
			continue
		}
		if rel, inside := repo.Relative(abs); inside && gitexec.Path(rel).Storable(gitexec.Regular) {
			watched[gitexec.Path(rel)] = print
		} else if !inside && !isScratch(repo, abs) {
			if path := fromRoot(repo, abs); isOutside(path) {
				watched[path] = print
			}
		}
	}
	return watched
}

// isScratch reports whether a path outside the project is a device or a temporary file, which nobody would miss.
func isScratch(repo *gitexec.Repo, path string) bool {
	devices := gitexec.Within([]gitexec.Path{"/dev", "/proc", "/sys"})
	return follow.IsTemporary(repo, path) || devices(gitexec.Path(path))
}

// unsavedChanges returns those of a call's watched paths that have changed, and that are ignored or outside.
func unsavedChanges(
	ctx context.Context, reader snapshot.Reader, d *snapshot.Draft, call journal.Call,
) ([]snapshot.LeftOut, error) {
	changed := changedUnseen(reader.Repo, d, call)
	if len(changed) == 0 || d.Before == nil {
		return nil, nil
	}
	reasons, asked := map[gitexec.Path]snapshot.Reason{}, map[gitexec.Path]gitexec.Path{}
	for path, before := range changed {
		switch exists := store.Exists(reader.Repo.Abs(string(path))); {
		case isOutside(path):
			reasons[path] = snapshot.Outside
		case before > isFolder && !exists && call.Before == d.Before.ID:
			reasons[path] = snapshot.Ignored // Or its deletion would be among the changes.
		case before == isFolder || store.StampOf(reader.Repo.Abs(string(path))).Mode.IsDir():
			// Ask about a path inside it: the folder may be gone, and then a rule for folders matches only that.
			asked[path] = path + "/_"
		default:
			asked[path] = path
		}
	}
	if len(asked) > 0 {
		paths := slices.Collect(maps.Values(asked))
		then, err := reader.IgnoredAt(ctx, d.Before, paths)
		if err != nil {
			return nil, err
		}
		// A .gitignore that ignores itself is in no snapshot. Git cannot answer for a path in a nested repository.
		now, _ := reader.Repo.IgnoreRules().Ignored(ctx, slices.DeleteFunc(paths, func(path gitexec.Path) bool {
			_, included := reader.Settings.Include.Match(string(path))
			return included || then[path] || d.Now.NestedRoot(path) != ""
		}))
		for path, question := range asked {
			if then[question] || now[question] {
				reasons[path] = snapshot.Ignored
			}
		}
	}
	for path, reason := range reasons {
		if _, secret := reader.Settings.Secrets.Match(string(path), false); secret && reason == snapshot.Ignored {
			reasons[path] = snapshot.Secret
		}
	}
	return snapshot.SortedLeftOut(reasons), nil
}

// changedUnseen returns the watched paths that the call changed and the draft does not show, with their old
// fingerprints.
func changedUnseen(repo *gitexec.Repo, d *snapshot.Draft, call journal.Call) map[gitexec.Path]uint32 {
	changed := map[gitexec.Path]uint32{}
	for path, before := range call.Watched {
		leftOut := d.Now.Lacks(path) != "" || d.Before != nil && d.Before.Lacks(path) != ""
		if !leftOut && fingerprint(repo.Abs(string(path))) != before {
			changed[path] = before
		}
	}
	for _, change := range d.Changes {
		for path := change.Path; path != "" && len(changed) > 0; path = path.Dir() {
			delete(changed, path)
		}
	}
	if len(changed) > 0 && call.Class == journal.Shell {
		scope := scopeOf(repo, call)
		maps.DeleteFunc(changed, func(path gitexec.Path, _ uint32) bool {
			return !scope.Includes(repo.Abs(string(path)), true)
		})
	}
	return changed
}
