package recorder

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"timemachine/gitexec"
	"timemachine/plugin/journal"
	"timemachine/plugin/shell"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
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

// watch fingerprints the paths that a call is likely to touch: those that it names,
// what is directly in those, and the top of the tree. Ignored files are in no scan,
// so this is how tm can say that a step changed one.
func (r *recording) watch() map[gitexec.Path]uint32 {
	tool, repo := &r.event.Tool, r.store.Repo
	paths := tool.Paths
	if tool.Class == journal.Shell {
		dir, _ := gitexec.RealPath(r.event.Dir)
		paths = shell.Paths(tool.Command, dir, mostWatched/2)
		for _, folder := range append([]string{repo.Root}, paths...) {
			if _, inside := repo.Relative(folder); !inside || len(paths) >= mostWatched {
				continue
			}
			for _, name := range shell.FirstNames(folder, mostWatched-len(paths)) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	watched := map[gitexec.Path]uint32{}
	for _, path := range paths {
		// A word that names nothing may be anything, a password too.
		if rel, _ := repo.Relative(path); gitexec.Path(rel).Storable(gitexec.Regular) {
			if print := fingerprint(path); print != absent || tool.Class == journal.Edit {
				watched[gitexec.Path(rel)] = print
			}
		}
	}
	return watched
}

// ignoredChanges returns the ignored paths among the watched ones that have changed.
func ignoredChanges(ctx context.Context, k *snapshot.Keeper, d *snapshot.Draft, watched map[gitexec.Path]uint32) ([]snapshot.LeftOut, error) {
	// A rule for a folder matches only what is inside it, now that the folder may be gone.
	const inside = "/_"
	changed := map[gitexec.Path]gitexec.Path{}
	for path, before := range watched {
		if fingerprint(k.Repo.Abs(string(path))) == before || d.Now.Lacks(path) != "" || d.Before != nil && d.Before.Lacks(path) != "" {
			continue
		}
		if changed[path] = path; before == isFolder {
			changed[path] += inside
		}
	}
	for _, change := range d.Changes {
		for path := change.Path; path != "" && len(changed) > 0; path = path.Dir() {
			delete(changed, path)
		}
	}
	if len(changed) == 0 || d.Before == nil {
		return nil, nil
	}
	ignored, err := k.IgnoredAt(ctx, d.Before, slices.Collect(maps.Values(changed)))
	reasons := map[gitexec.Path]snapshot.Reason{}
	for path, asked := range changed {
		if _, secret := k.Settings.Secrets.Match(string(path), false); secret && ignored[asked] {
			reasons[path] = snapshot.Secret
		} else if ignored[asked] {
			reasons[path] = snapshot.Ignored
		}
	}
	return snapshot.SortedLeftOut(reasons), err
}

// startIgnoreCheck asks git, beside the scan, whether the paths about to be edited are ignored.
func (r *recording) startIgnoreCheck(ctx context.Context) (wait func() map[gitexec.Path]bool) {
	var ignored map[gitexec.Path]bool
	var asking sync.WaitGroup
	if paths := r.declaredPaths(&r.event.Tool); r.aboutToEdit() && len(paths) > 0 {
		asking.Go(func() { ignored, _ = r.keeper.Repo.Ignored(ctx, paths) }) // A failure costs only a warning.
	}
	return func() map[gitexec.Path]bool {
		asking.Wait()
		return ignored
	}
}

func (r *recording) aboutToEdit() bool {
	return r.event.Kind == BeforeTool && r.event.Tool.Class == journal.Edit
}

// warnOfUnsaved tells the user when a tool is about to edit what no snapshot holds.
func (r *recording) warnOfUnsaved(ctx context.Context, d *snapshot.Draft, ignored func() map[gitexec.Path]bool) {
	if !r.aboutToEdit() {
		return
	}
	for _, abs := range r.event.Tool.Paths {
		rel, inside := r.store.Repo.Relative(abs)
		path := gitexec.Path(rel)
		_, missing := os.Lstat(abs)
		switch {
		case !inside && len(r.all) == 1 && missing == nil:
			r.notify("outside", fmt.Sprintf("%s is in no git repository, so tm cannot take back changes to it.", text.Name(abs)))
		case inside && !d.Saved(path):
			if reason := r.whyUnsaved(ctx, d.Now, path, ignored()[path]); reason != "" {
				r.notify("unsaved "+rel, strings.TrimSpace(fmt.Sprintf("%s is %s, so it is not saved and tm cannot take back changes to it. %s",
					text.Name(path), reason.Explain(), Cover(path, reason))))
			}
		}
	}
}

func (r *recording) whyUnsaved(ctx context.Context, now *snapshot.Snapshot, path gitexec.Path, ignored bool) snapshot.Reason {
	settings := r.keeper.Settings
	committed := func() bool {
		files, err := r.keeper.Files(ctx, now, []gitexec.Path{path})
		return err == nil && files[path].Exists()
	}
	_, secretIfNew := settings.Secrets.Match(string(path), false)
	_, secretAlways := settings.Secrets.Match(string(path), true)
	_, excluded := settings.Exclude.Match(string(path))
	_, included := settings.Include.Match(string(path))
	switch reason := now.Lacks(path); {
	case reason == snapshot.Nested && len(r.all) > 1: // It is protected in its own repository.
		return ""
	case reason != "":
		return reason
	case secretAlways || secretIfNew && !committed():
		return snapshot.Secret
	case excluded:
		return snapshot.Excluded
	case store.StampOf(r.store.Repo.Abs(string(path))).Size > settings.MaxFileSize:
		return snapshot.TooLarge
	case !included && r.ignoredInNested(ctx, now, path):
		return snapshot.Ignored
	case ignored && now.NestedRoot(path) == "" && !included && !committed():
		return snapshot.Ignored
	}
	return ""
}

func (r *recording) ignoredInNested(ctx context.Context, now *snapshot.Snapshot, path gitexec.Path) bool {
	if now.NestedRoot(path) == "" {
		return false
	}
	ignored, _ := r.keeper.IgnoredAt(ctx, now, []gitexec.Path{path}) // A failure costs only a warning.
	return ignored[path]
}

// Cover says which setting would have a left-out path saved, or "" if none would.
func Cover(path gitexec.Path, reason snapshot.Reason) string {
	switch reason {
	case snapshot.Secret:
		return "To save it: git config --add timemachine.notSecret " + text.Shell(path.Glob())
	case snapshot.Ignored:
		return "To save it: git config --add timemachine.include " + text.Shell(path.Glob())
	case snapshot.TooLarge:
		return "To save it, raise timemachine.maxFileSize with git config."
	case snapshot.OverBudget:
		return "To save it, raise timemachine.dailyLimit with git config."
	case snapshot.Excluded:
		return "To save it, remove its glob from timemachine.exclude with git config."
	default:
		return ""
	}
}
