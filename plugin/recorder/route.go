package recorder

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/internal/effect"
	"timemachine/plugin/internal/posixpath"
	"timemachine/plugin/journal"
	"timemachine/plugin/shell"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/verdict"
)

// ErrTimeout is the cause with which the hook's context ends.
var ErrTimeout = errors.New("out of time")

// Handle records an event in every repository that it concerns. Once a repository's
// settings are known it passes their time limit to setLimit. It never fails:
// what went wrong is among the notices.
func Handle(ctx context.Context, event Event, setLimit func(time.Duration)) Outcome {
	var outcome Outcome
	if event.Received.IsZero() {
		event.Received = time.Now()
	}
	for _, dir := range []*string{&event.Dir, &event.ProjectDir} {
		if strings.HasPrefix(*dir, "/") { // After a cd in Git Bash, an agent may say /c/Users.
			*dir = cmp.Or(posixpath.Native(*dir), *dir)
		}
	}
	event.Tool.Paths = realPaths(event.Dir, event.Tool.Paths)
	if !rescueRecords(ctx, &event, &outcome) {
		return outcome
	}
	stores, err := route(ctx, &event)
	if event.ProjectDir == "" && len(stores) > 0 {
		if event.ProjectDir = startedAround(stores[0], event.Session); event.ProjectDir != "" {
			stores, err = route(ctx, &event)
		}
	}
	if err != nil && !errors.Is(err, errDisabled) && event.beginsWork() {
		outcome.Notices = append(outcome.Notices, offNotice(err))
	}
	stores, firstNested := nestedLast(stores, cmp.Or(event.ProjectDir, event.Dir))
	for i, s := range stores {
		outcome.leaveWorktree() // What follows reads the cache of the working tree before, and may need its lock.
		if i >= firstNested && recordedAround(s, stores[:i], &event) {
			continue
		}
		r := &recording{store: s, event: &event, outcome: &outcome, setLimit: setLimit, visiting: i > 0, all: stores}
		if err := r.run(ctx); err != nil {
			r.report(err)
		}
		if event.Kind == Stop && event.Subagent == "" {
			r.endTurn()
		}
	}
	if event.beginsWork() {
		outcome.Notices = append(outcome.Notices, noSnapshotsNotices(stores)...)
	}
	if len(stores) > 0 {
		for _, s := range reachedWorktrees(stores[0], &event) {
			outcome.leaveWorktree()
			snapshotOnly := &Event{Kind: Snapshot, Dir: s.Repo.Root, Received: event.Received}
			r := &recording{store: s, event: snapshotOnly, outcome: &outcome, setLimit: setLimit}
			if err := r.run(ctx); err != nil {
				r.report(err)
			}
		}
	}
	if len(outcome.named) > 0 && !effect.OnlyReads(event.Tool.Command) {
		awaitForgotten(ctx, outcome.named)
	}
	return outcome
}

// endTurn starts the work that waits for the agent to be idle.
func (r *recording) endTurn() {
	if err := verdict.StartAuto(r.store, r.event.Session); err != nil {
		r.notify(err.Error(), sentence(err.Error(), advice.Next(err)))
	}
	if snapshot.TakePackingNote(r.store) {
		r.outcome.Unpacked = append(r.outcome.Unpacked, r.store.Repo.Root)
	}
}

func realPaths(dir string, paths []string) (resolved []string) {
	for _, path := range paths {
		if path, err := gitexec.RealPath(posixpath.Locate(dir, path)); err == nil {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

// route finds the working trees to record in, one for each repository: the agent's own,
// the one that it started in, and any that holds a file which it edits.
// The error says why there is none.
func route(ctx context.Context, event *Event) (stores []*store.Store, err error) {
	dirs := []string{event.Dir}
	if event.ProjectDir != "" && event.ProjectDir != event.Dir {
		dirs = append(dirs, event.ProjectDir)
	}
	dirs = append(dirs, event.OtherRoots...)
	firstEdited := len(dirs)
	if event.Tool.Class == journal.Edit {
		for _, path := range event.Tool.Paths {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	for i, dir := range dirs {
		s, openErr := openFor(ctx, event, dir)
		if openErr != nil {
			if i == 0 || dir == event.ProjectDir {
				err = openErr
			}
			continue
		}
		if same := slices.IndexFunc(stores, func(other *store.Store) bool { return other.Dir == s.Dir }); same < 0 {
			stores = append(stores, s)
		} else if i >= firstEdited {
			stores[same] = s
		}
	}
	if len(stores) > 0 {
		return stores, nil
	}
	return nil, err
}

// startedAround finds where an agent started, if it does not say and has since gone into a nested repository. That
// is the enclosing working tree which has its session. Otherwise it returns "".
func startedAround(s *store.Store, session string) string {
	outer := snapshot.Covering(s)
	if outer != s && session != "" && store.Exists(journal.Path(outer, journal.KeyOf(session))) {
		return outer.Repo.Root
	}
	return ""
}

// reachedWorktrees returns the repository's other linked working trees that a shell command may touch: it names
// one, or a path inside it or just above it. The call is not a step there, but it may write or remove them, so they
// get a snapshot.
func reachedWorktrees(own *store.Store, event *Event) (reached []*store.Store) {
	if event.Tool.Command == "" {
		return nil
	}
	var named []string
	within := func(path, dir string) bool { return gitexec.Absolute(path).Within(gitexec.Absolute(dir)) }
	for name, root := range own.LinkedRoots() {
		if named == nil {
			named = realPaths(event.Dir, shell.Places(event.Tool.Command, event.Dir, mostWatched))
		}
		reaches := func(path string) bool {
			return within(path, root) || within(root, path) && !within(own.Repo.Root, path)
		}
		if name != own.Worktree && slices.ContainsFunc(named, reaches) {
			if s, err := store.Open(root); err == nil && s.Dir == own.Dir {
				reached = append(reached, s)
			}
		}
	}
	return reached
}

// nestedLast moves the repositories that lie inside the project's to the end.
func nestedLast(stores []*store.Store, projectDir string) (sorted []*store.Store, firstNested int) {
	if len(stores) < 2 {
		return stores, len(stores)
	}
	project, err := store.Open(projectDir)
	if err != nil {
		return stores, len(stores)
	}
	var nested []*store.Store
	for _, s := range stores {
		if rel, _ := project.Repo.Relative(s.Repo.Root); rel != "" && s.Dir != project.Dir {
			nested = append(nested, s)
		} else {
			sorted = append(sorted, s)
		}
	}
	return append(sorted, nested...), len(sorted)
}

// recordedAround reports whether a nested repository needs no record of its own, because an outer snapshot has its
// files. One that the outer snapshot ignores or excludes gets a record from the first call that can change it, and
// so does one in a folder without git, where it is a project in its own right.
func recordedAround(s *store.Store, outer []*store.Store, event *Event) bool {
	isCall := event.Kind == BeforeTool || event.Kind == AfterTool
	changes := event.Kind == Snapshot || isCall && event.Tool.Class != journal.Read
	return !changes && !store.Exists(s.Dir) || slices.ContainsFunc(outer, func(around *store.Store) bool {
		return around.Repo.HasGit() && snapshot.Covers(around, s.Repo.Root)
	})
}
