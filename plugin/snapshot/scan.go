package snapshot

import (
	"context"
	"maps"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// list returns every path at which the working tree may differ from HEAD, from the watcher's events or
// else a scan. It brings the cache's view of the refs and of the private index up to date.
func (s *scanner) list(ctx context.Context, c *cache, excludes string) (*gitexec.Status, error) {
	reconfigured, err := s.private.Configure(s.Git, excludes)
	if err != nil {
		return nil, err
	}
	movedHead, err := s.private.SetHead(c.Seed.Head)
	if err != nil {
		return nil, err
	}
	intact := !reconfigured && !movedHead && s.indexIntact(c.Seed)
	found, err := s.listWatched(ctx, c, intact, func(thorough bool) (*gitexec.Status, error) {
		return s.scan(ctx, c, intact, thorough)
	})
	if err != nil {
		return nil, err
	}
	status := *found
	status.Dirty = make(map[gitexec.Path]gitexec.Dirty, len(found.Dirty)+len(c.Seed.Hidden))
	maps.Copy(status.Dirty, found.Dirty)
	for path, entry := range c.Seed.Hidden {
		dirty := status.Dirty[path]
		dirty.Base = entry
		status.Dirty[path] = dirty
	}
	for path, entry := range c.Seed.Tracked.Linked {
		if _, listed := status.Dirty[path]; !listed && c.Cursor.Token != "" {
			status.Dirty[path] = gitexec.Dirty{Base: entry}
		}
	}
	for path, entry := range c.Seed.Gitlinks {
		if _, listed := status.Dirty[path]; !listed {
			status.Dirty[path] = gitexec.Dirty{Base: entry, Trusted: true}
		}
	}
	if err := s.addIncluded(ctx, &status); err != nil || !s.Repo.IgnoresCase() {
		return &status, err
	}
	return &status, s.respell(ctx, c.Seed.Head, &status)
}

// scan runs git status on the whole working tree. With thorough, it also renews the cache's trackedFiles.
func (t Taker) scan(ctx context.Context, c *cache, intact, thorough bool) (status *gitexec.Status, err error) {
	seeded, tracked := c.Seed.Head, c.Seed.Tracked
	t.private.MostlyChanged = c.Overlay.committed() > c.Seed.Files/2
	waitForTracked := func() (trackedFiles, error) { return tracked, nil }
	if thorough && intact && !t.restoreLeaves(tracked) {
		waitForTracked = background(func() (trackedFiles, error) { return t.scanTracked(ctx, seeded) })
	}
	// HEAD has seldom moved, so the scan starts before git has said where it is.
	waitForHead := background(func() (gitexec.Hash, error) { return t.head(ctx, c) })
	if intact && c.Seed.UserIndex == store.StampOf(t.Repo.Index().Path()) {
		status, err = t.statusAfterRestore(ctx, c)
		intact = err == nil
	}
	head, err := waitForHead()
	if err != nil {
		return nil, err
	}
	intact = intact && head == c.Seed.Head
	if intact && status == nil {
		if intact = t.sameShape(ctx, &c.Seed); intact {
			status, err = t.status(ctx)
		}
	}
	if intact && err == nil {
		c.Seed.Tracked, err = waitForTracked()
	}
	if !intact || err != nil || !slices.Equal(t.embedded(status), c.Seed.Embedded) {
		if status, err = t.scanFromNewIndex(ctx, &c.Seed, head); err != nil {
			return nil, err
		}
	}
	c.Seed.PrivateIndex = store.StampOf(t.private.IndexPath())
	return status, nil
}

// addIncluded adds the ignored files that the user wants saved anyway.
func (t Taker) addIncluded(ctx context.Context, status *gitexec.Status) error {
	var roots []gitexec.Path
	for _, root := range t.Settings.Include.Roots() {
		if root == "" || gitexec.Path(root).Storable(gitexec.Regular) {
			roots = append(roots, gitexec.Path(root))
		}
	}
	if len(roots) == 0 || t.Store.TargetsOnly() {
		return nil
	}
	return t.private.ListUntracked(ctx, roots, func(listed gitexec.Path) {
		path := gitexec.Path(strings.TrimSuffix(string(listed), "/"))
		if _, ok := t.Settings.Include.Match(string(path)); ok {
			status.Dirty[path] = gitexec.Dirty{Base: status.Dirty[path].Base}
		}
	})
}
