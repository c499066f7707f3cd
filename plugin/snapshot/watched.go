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
	// watchFrom is the number of tracked files from which a scan costs enough for the hook to start a watcher.
	watchFrom = 3000
	// trustFor bounds how long events alone are relied on, where no prompt brings on a scan.
	trustFor = 10 * time.Minute
)

func (k *Keeper) scanDueMarker() string { return k.Store.WorktreePath("scan-due") }

func (k *Keeper) mayWatch() bool { return k.Settings.Watch && !watch.Stopped(k.Store) }

// ScanSoon makes the next snapshot Thorough, in whichever process it is taken. It reports whether a watcher is relied
// on here, so that such a snapshot takes far longer than others.
func (k *Keeper) ScanSoon() bool {
	c := loadCache(k.Store)
	if c.Last == nil || store.WriteCache(k.scanDueMarker(), func(io.Writer) error { return nil }) != nil {
		return false
	}
	return (c.Cursor.Token != "" || c.Seed.Files >= watchFrom) && k.mayWatch()
}

// watched lists from the watcher's events where that is sure to equal a scan, and otherwise scans.
// Only the hook does so: before a command changes files, every file is looked at.
func (s *survey) watched(ctx context.Context, c *cache, intact bool, scan func(thorough bool) (*gitexec.Status, error)) (*gitexec.Status, error) {
	var news watch.Answer
	var askErr error
	if s.forHook && s.mayWatch() {
		// The token comes first: whatever the listing then misses is among the next events.
		news, askErr = watch.Changes(ctx, s.Store, c.Cursor, s.Settings.Timeout/3)
		c.Cursor.Token = news.Token
	} else if s.forHook && c.Cursor.Token != "" {
		c.Cursor.Token = ""
		watch.Dismiss(s.Store)
	}
	if s.ExpectChange && (!news.Complete || len(news.Paths) > 0) {
		s.expectCommit(ctx)
	}
	thorough := s.Thorough || !s.forHook || store.Exists(s.scanDueMarker()) || s.namedAreNew(c)
	s.heard = make(map[gitexec.Path]bool, len(news.Paths))
	for _, path := range news.Paths {
		s.heard[path] = true
		// Its other names have changed with it, and have raised no event.
		if info, err := os.Lstat(s.Repo.Abs(string(path))); err == nil && c.Seed.Tracked.hasNewLink(path, info) {
			thorough = true
		}
	}
	if news.Complete && intact && !thorough && s.trustsEvents(ctx, c) {
		if status := s.revise(ctx, &c.Seed, c.Listing, news.Paths); status != nil && slices.Equal(s.embedded(status), c.Seed.Embedded) {
			c.Listing = status
			return status, nil
		}
	}

	if err := store.Remove(s.scanDueMarker()); err != nil {
		return nil, err
	}
	status, err := scan(thorough)
	if err != nil {
		return nil, err
	}
	if c.Listing = nil; c.Cursor.Token != "" {
		c.Listing, c.Cursor.Scanned = status, time.Now().UnixNano()
	}
	if news.Token != "" {
		watch.Prepare(s.Store, c.Cursor)
	} else if errors.Is(askErr, watch.ErrNotRunning) && c.Seed.Files >= watchFrom {
		_ = watch.Start(s.Store) // Without one, the next call scans too.
	}
	return status, nil
}

// trustsEvents reports whether nothing that the last scan rested on has changed, other than working files.
func (k *Keeper) trustsEvents(ctx context.Context, c *cache) bool {
	if c.Listing == nil || time.Since(time.Unix(0, c.Cursor.Scanned)).Abs() > trustFor {
		return false
	}
	head, err := k.head(ctx, c)
	return err == nil && head == c.Seed.Head && k.sameShape(ctx, &c.Seed)
}

// Serve is the watcher's process.
func (k *Keeper) Serve(ctx context.Context) error { return watch.Serve(ctx, k.Store, k.private) }

// Watching says how the hook finds changes here.
type Watching struct {
	// Source is what the watcher listens to, or "" if the hook scans.
	Source string `json:"source"`
	PID    int    `json:"pid,omitempty"`
	// Why says why it scans.
	Why string `json:"why,omitempty"`
}

// Watching asks the watcher.
func (k *Keeper) Watching(ctx context.Context) Watching {
	switch {
	case !k.Settings.Watch:
		return Watching{Why: "timemachine.watch is false"}
	case watch.Stopped(k.Store):
		return Watching{Why: "the watcher was stopped; tm watch starts it"}
	}
	answer, err := watch.Describe(ctx, k.Store)
	switch notRunning := errors.Is(err, watch.ErrNotRunning); {
	case notRunning && loadCache(k.Store).Seed.Files < watchFrom:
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
