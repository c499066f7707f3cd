package snapshot

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/store"
	"timemachine/plugin/watch"
)

const (
	// watchFrom is the number of tracked or nested files from which a scan costs enough for the hook to start a watcher.
	watchFrom = 3000
	// trustFor is how long the watcher's events are relied on without a scan, if no prompt causes one.
	trustFor = 10 * time.Minute
)

// files counts those that a scan looks at.
func (c *cache) files() int {
	count := c.Seed.Files
	for _, state := range c.Nested.States {
		count += state.Files
	}
	return count
}

func (t Taker) scanDueMarker() string { return t.Store.WorktreePath("scan-due") }

func (t Taker) mayWatch() bool {
	return watch.Unsupported == nil && t.Settings.Watch && !watch.Stopped(t.Store)
}

// ScanSoon makes the next snapshot Thorough, in whichever process it is taken. It reports whether the working tree
// uses a watcher, in which case that snapshot takes far longer than others.
func (t Taker) ScanSoon() bool {
	c := loadCache(t.Store)
	if c.Last == nil || store.WriteCache(t.scanDueMarker(), func(io.Writer) error { return nil }) != nil {
		return false
	}
	return (c.Cursor.Token != "" || c.files() >= watchFrom) && t.mayWatch()
}

// listWatched lists the changed paths from the watcher's events, if that is sure to equal a scan, and otherwise
// scans. Only the hook uses events: before a command changes files, every file is looked at.
func (s *scanner) listWatched(
	ctx context.Context, c *cache, intact bool, scan func(thorough bool) (*gitexec.Status, error),
) (*gitexec.Status, error) {
	var news watch.Answer
	var askErr error
	sideInStep := c.SideInStep
	c.SideInStep = false
	// The files behind HEAD are checked first, since the watcher is still at work.
	trusted := s.question != nil && intact && s.trustsEvents(ctx, c)
	if s.question != nil {
		// Get the token before listing, so that whatever the listing misses is among the next events.
		s.nested.isCurrent = c.Nested.Cursor == c.Cursor
		news, askErr = s.question.Answer(ctx, s.Settings.Timeout/3)
		c.Cursor.Token = news.Token
	} else if s.forHook && c.Cursor.Token != "" {
		c.Cursor.Token = ""
		watch.Dismiss(s.Store)
	}
	if news.MayLag {
		news.Complete, news.Paths = news.Complete && !s.AfterProgram, append(news.Paths, s.namedFiles()...)
	}
	if s.Served || s.ExpectChange && (!news.Complete || len(news.Paths) > 0) {
		s.expectCommit(ctx)
	}
	thorough := s.Thorough || !s.forHook || store.Exists(s.scanDueMarker()) || s.namedAreNew(c) ||
		c.HasIgnored && s.KnowsNoIgnored
	defer func() { c.HasIgnored = len(s.ignored.Paths) > 0 || c.HasIgnored && !s.ignored.Whole }()
	s.watcherPaths = make(map[gitexec.Path]bool, len(news.Paths))
	for _, path := range news.Paths {
		s.watcherPaths[path] = true
		// Its other names have changed with it, and have raised no event.
		if info, err := os.Lstat(s.Repo.Abs(string(path))); err == nil && c.Seed.Tracked.hasNewLink(path, info) {
			thorough = true
		}
	}
	if news.Complete && trusted && !thorough {
		status := s.updateListing(ctx, &c.Seed, c.Listing, news.Paths)
		if status != nil && slices.Equal(s.embedded(status), c.Seed.Embedded) {
			c.Listing, s.nested.news, s.sideInStep = status, news, sideInStep && !news.MayLag
			return status, nil
		}
	}

	if err := store.Remove(s.scanDueMarker()); err != nil {
		return nil, err
	}
	shape, head := c.Seed.Shape, c.Seed.Head
	status, err := s.scanWithIgnored(c, thorough, scan)
	if err != nil {
		return nil, err
	}
	c.Listing = nil
	if c.Cursor.Token != "" {
		c.Cursor.Scanned = time.Now().UnixNano()
	}
	// A command leaves the next hook a scan of its own if other folders may now be ignored, since only a hook lists them.
	// It also does so if it meets very many changes: it is likely to take those back, and then the hook scans anyway.
	sameFolders := intact && shape == c.Seed.Shape && head == c.Seed.Head
	if c.Cursor.Token != "" && (s.forHook || sameFolders && len(status.Dirty) <= maxChanged) {
		c.Listing = status
	}
	if news.Token != "" {
		watch.Prepare(s.Store, c.Cursor)
	} else if errors.Is(askErr, watch.ErrNotRunning) && (s.Served || c.files() >= watchFrom) {
		_ = watch.Start(s.Store) // Without one, the next call scans too.
	}
	return status, nil
}

// namedFiles are the paths in the working tree that the call names.
func (s *scanner) namedFiles() (paths []gitexec.Path) {
	for _, abs := range s.Named {
		if rel, inside := s.Repo.Relative(abs); inside && gitexec.Path(rel).Storable(gitexec.Regular) {
			paths = append(paths, gitexec.Path(rel))
		}
	}
	return paths
}

// trustsEvents reports whether the last scan is recent, and nothing but working files has changed since.
func (t Taker) trustsEvents(ctx context.Context, c *cache) bool {
	if c.Listing == nil || time.Since(time.Unix(0, c.Cursor.Scanned)).Abs() > trustFor {
		return false
	}
	head, err := t.head(ctx, c)
	return err == nil && head == c.Seed.Head && t.sameShape(ctx, &c.Seed)
}

// Serve runs the watcher in this process.
func (t Taker) Serve(ctx context.Context) error { return watch.Serve(ctx, t.Store, t.private) }

// Watching says how the hook finds changes here.
type Watching struct {
	// Source is what the watcher listens to, or "" if the hook scans.
	Source string `json:"source"`
	PID    int    `json:"pid,omitempty"`
	// Why says why it scans.
	Why string `json:"why,omitempty"`
}

// Watching reports how the hook finds changes, after asking the watcher.
func (t Taker) Watching(ctx context.Context) Watching {
	switch {
	case watch.Unsupported != nil:
		return Watching{Why: watch.Unsupported.Error()}
	case !t.Settings.Watch:
		return Watching{Why: "timemachine.watch is false"}
	case watch.Stopped(t.Store):
		return Watching{Why: "the watcher was stopped; tm watch starts it"}
	}
	answer, err := watch.Describe(ctx, t.Store)
	switch notRunning := errors.Is(err, watch.ErrNotRunning); {
	case notRunning && loadCache(t.Store).files() < watchFrom:
		return Watching{Why: "that is quick at this size"}
	case notRunning:
		return Watching{Why: "the next call starts the watcher"}
	case err != nil:
		return Watching{Why: err.Error()}
	case answer.Trouble != "":
		return Watching{PID: answer.PID, Why: answer.Trouble}
	}
	return Watching{Source: answer.Source, PID: answer.PID}
}
