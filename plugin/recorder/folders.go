package recorder

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/journal"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/upkeep"
)

// projects are the folders that the agent was started on, as opposed to those that it visits.
func (e *Event) projects() []string {
	return append([]string{cmp.Or(e.ProjectDir, e.Dir)}, e.OtherRoots...)
}

// beginsWork reports whether files may change after the event, so that it is the time to speak of what is not covered.
func (e *Event) beginsWork() bool {
	return e.Kind <= Prompt || e.Kind == BeforeTool && e.Tool.Class != journal.Read
}

// isProject reports whether the store's own folder is one of the agent's projects.
func (e *Event) isProject(s *store.Store) bool {
	return slices.Contains(realPaths(e.Dir, e.projects()), s.Repo.Root)
}

// errDisabled says that a folder gets no store because the user has turned recording off.
var errDisabled = errors.New("timemachine.enabled is false")

// openFor opens the store that records a folder for this agent. A project that has none gets one.
func openFor(ctx context.Context, event *Event, dir string) (s *store.Store, err error) {
	if s = event.opened[dir]; s == nil {
		s, err = store.Open(dir)
	}
	switch {
	case err != nil && !errors.Is(err, gitexec.ErrNoRepository):
		return nil, err
	case err == nil && s.TargetsOnly() && !event.isProject(s):
		err = advice.NoRepository.Errorf("Start the agent in it.", "%s is %w", text.Name(dir), gitexec.ErrNoRepository)
	case err == nil:
		if err = s.CheckRecordable(); err == nil {
			return s, nil
		}
	}
	root, _ := gitexec.RealPath(dir)
	if !event.beginsWork() || !slices.Contains(event.projects(), dir) || !isPlainFolder(root) {
		return nil, err
	}
	clear(event.opened)
	if enabled, err := upkeep.Adopt(ctx, root); err != nil {
		return nil, advice.Errorf(cmp.Or(advice.Next(err), "Check that git is installed, and your state folder writable."),
			"make a record for %s: %w", text.Name(root), err)
	} else if !enabled {
		return nil, errDisabled
	}
	return store.Open(root)
}

// isPlainFolder reports whether a folder is there, and is neither a git directory nor beside a broken one. Mending
// that is a better fix than a second record.
func isPlainFolder(root string) bool {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return false
	}
	isGitDir := store.Exists(filepath.Join(root, "HEAD")) && store.Exists(filepath.Join(root, "objects"))
	return store.CheckFolder(root) != nil || !isGitDir && !store.Exists(filepath.Join(root, ".git"))
}

// noSnapshotsNotices tell the user of each project in which only the targets of calls are saved.
func noSnapshotsNotices(stores []*store.Store) (notices []Notice) {
	for _, s := range stores {
		if s.TargetsOnly() && !store.Exists(s.OffMarker()) {
			notices = append(notices, Notice{Cause: "no snapshots of " + s.Repo.Root, Text: upkeep.WhyNoSnapshots(s)})
		}
	}
	return notices
}
