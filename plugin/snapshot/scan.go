package snapshot

import (
	"context"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// scan returns every path at which the working tree may differ from HEAD, and brings
// the cache's view of the refs and of the private index up to date.
func (k *Keeper) scan(ctx context.Context, c *cache, excludes string) (*gitexec.Status, error) {
	reconfigured, err := k.private.Configure(k.Git, excludes)
	if err != nil {
		return nil, err
	}
	movedHead, err := k.private.SetHead(c.Seed.Head)
	if err != nil {
		return nil, err
	}
	intact := !reconfigured && !movedHead && k.intact(c.Seed)

	// HEAD has seldom moved, so the scan starts before git has said where it is.
	waitForHead := background(func() (gitexec.Hash, error) { return k.syncRefs(ctx, c) })
	var status *gitexec.Status
	if intact && c.Seed.UserIndex == store.StampOf(k.Repo.IndexPath()) {
		status, err = k.private.Status(ctx)
		intact = err == nil
	}
	head, err := waitForHead()
	if err != nil {
		return nil, err
	}
	intact = intact && head == c.Seed.Head
	if intact && status == nil {
		status, err = k.reseed(ctx, &c.Seed, head, true)
	}
	if !intact || err != nil || !slices.Equal(k.embedded(status), c.Seed.Embedded) {
		if status, err = k.reseed(ctx, &c.Seed, head, false); err != nil {
			return nil, err
		}
	}
	c.Seed.PrivateIndex = store.StampOf(k.private.IndexPath())

	for path, entry := range c.Seed.Hidden {
		dirty := status.Dirty[path]
		dirty.Base = entry
		status.Dirty[path] = dirty
	}
	return status, k.addIncluded(ctx, status)
}

// addIncluded adds the ignored files that the user wants saved anyway.
func (k *Keeper) addIncluded(ctx context.Context, status *gitexec.Status) error {
	var roots []gitexec.Path
	for _, root := range k.Settings.Include.Roots() {
		if root == "" || gitexec.Path(root).Storable(gitexec.Regular) {
			roots = append(roots, gitexec.Path(root))
		}
	}
	if len(roots) == 0 {
		return nil
	}
	return k.private.ListUntracked(ctx, roots, func(listed gitexec.Path) {
		path := gitexec.Path(strings.TrimSuffix(string(listed), "/"))
		if _, ok := k.Settings.Include.Match(string(path)); ok {
			status.Dirty[path] = gitexec.Dirty{Base: status.Dirty[path].Base}
		}
	})
}
