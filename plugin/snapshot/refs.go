package snapshot

import (
	"context"
	"errors"
	"slices"
	"strings"

	"timemachine/gitexec"
)

// head returns HEAD, and brings the cache's view of the refs up to date. It asks git only if their files have changed.
func (k *Keeper) head(ctx context.Context, c *cache) (_ gitexec.Hash, err error) {
	headFiles, ownFiles := k.Repo.Project().RefStore().Fingerprint("HEAD"), k.ownRefFiles(c)
	if headFiles != c.HeadFiles || ownFiles != c.OwnFiles {
		c.Head, err = k.syncRefs(ctx, c)
		c.HeadFiles, c.OwnFiles = headFiles, ownFiles
	}
	return c.Head, err
}

func (k *Keeper) ownRefFiles(c *cache) string {
	if c.Last == nil {
		return k.Repo.RefStore().Fingerprint(refPrefix)
	}
	return k.Repo.RefStore().Fingerprint(refPrefix, latestRef, c.Last.Ref, nestedPrefix+c.Last.ID.String())
}

// syncRefs returns HEAD, and rereads the refs if they are not as the cache left them.
func (k *Keeper) syncRefs(ctx context.Context, c *cache) (gitexec.Hash, error) {
	disturbed, err := k.Repo.RefStore().Sweep(refPrefix)
	if err != nil {
		return "", err
	}
	names := []string{"HEAD", latestRef}
	if c.Last != nil {
		names = append(names, c.Last.Ref, nestedPrefix+c.Last.ID.String())
	}
	hashes, err := k.Repo.RefStore().Resolve(ctx, names...)
	if err != nil {
		return "", err
	}
	head, latest := hashes[0], hashes[1]
	if k.Repo.Outside() {
		if head, err = k.takeInHead(ctx, c.Head); err != nil {
			return "", err
		}
	}
	if !disturbed && c.Last != nil && hashes[2] == c.Last.Commit && hashes[3] == c.Last.NestedCommit && latest == c.Latest {
		return head, nil
	}

	catalog, err := k.Repair(ctx)
	if err != nil {
		return "", err
	}
	listed, err := catalog.Load(ctx, catalog.Listed())
	if err != nil {
		return "", err
	}
	var last *Snapshot
	c.Kept, c.Latest, c.Highest = nil, catalog.latest, max(c.Highest, catalog.highest())
	for _, snapshot := range listed {
		if snapshot.Worktree != k.Store.Worktree {
			continue
		}
		if err := snapshot.CheckFormat(); err != nil {
			return "", err
		}
		if c.Kept = append(c.Kept, snapshot.ID); catalog.KeepsNested(snapshot) {
			last = snapshot
		}
		if snapshot.NestedCommit != "" {
			c.LastNested = snapshot.ID
		}
	}
	if last == nil || c.Last == nil || last.Commit != c.Last.Commit {
		c.Overlay = nil
	}
	c.Last = last
	return head, nil
}

// takeInHead returns the user's HEAD once the outside store has its files too. The one before spares copying what they share.
func (k *Keeper) takeInHead(ctx context.Context, before gitexec.Hash) (gitexec.Hash, error) {
	theirs, err := k.Repo.Project().RefStore().Resolve(ctx, "HEAD", string(before))
	if err != nil || theirs[0] == "" {
		return "", err
	}
	ours, err := k.Repo.RefStore().Resolve(ctx, string(theirs[0]), string(theirs[1]))
	if err != nil || ours[0] != "" {
		return theirs[0], err
	}
	return theirs[0], k.Repo.Packs().CopyCommits(ctx, nil, theirs[:1], ours[1])
}

// CopyTo copies every ref of tm's, and all that it needs, into a new vault.
func (k *Keeper) CopyTo(ctx context.Context, vault *gitexec.Repo) error {
	catalog, err := k.Repair(ctx)
	if err != nil {
		return err
	}
	refs, err := k.Repo.RefStore().List(ctx, refPrefix, pinPrefix, nestedPrefix, dailyPrefix)
	if err != nil {
		return err
	}
	var commits, days []gitexec.Hash
	updates := make([]gitexec.RefUpdate, len(refs))
	for i, ref := range refs {
		if updates[i].Ref = ref; strings.HasPrefix(ref.Name, dailyPrefix) {
			days = append(days, ref.Hash)
		} else {
			commits = append(commits, ref.Hash)
		}
	}
	for _, pin := range catalog.daily {
		commits = append(commits, pin.Commit, pin.whole())
	}
	var bases []gitexec.Hash
	err = k.Repo.Objects().ReadCommits(ctx, commits, func(_ int, commit gitexec.Commit) {
		if commit.Parent != "" && !slices.Contains(bases, commit.Parent) {
			bases = append(bases, commit.Parent)
		}
	})
	if err := errors.Join(err, vault.Packs().CopyCommits(ctx, append(commits, days...), bases, "")); err != nil {
		return err
	}
	return vault.RefStore().Update(ctx, updates...)
}

// Repair removes those of tm's refs that a crash has broken, since they break the user's
// git fetch too, and those of nested files that nothing needs. It returns the rest.
func (k *Keeper) Repair(ctx context.Context) (*Catalog, error) {
	for _, prefix := range allPrefixes() {
		if _, err := k.Repo.RefStore().Sweep(prefix); err != nil {
			return nil, err
		}
	}
	refs, err := k.Repo.RefStore().List(ctx, allPrefixes()...)
	if err != nil {
		return nil, err
	}
	missing, err := k.Repo.Objects().Missing(ctx, hashesOf(refs))
	if err != nil {
		return nil, err
	}
	var updates []gitexec.RefUpdate
	refs = slices.DeleteFunc(refs, func(ref gitexec.Ref) bool {
		if missing[ref.Hash] && ref.Name != latestRef {
			updates = append(updates, gitexec.RefUpdate{Ref: gitexec.Ref{Name: ref.Name}})
		}
		return missing[ref.Hash] && ref.Name != latestRef
	})
	catalog, err := k.catalogOf(ctx, refs)
	if err != nil {
		return nil, err
	}
	days, err := catalog.repairDays(ctx)
	if err != nil {
		return nil, err
	}
	updates = slices.Concat(updates, days, deletions(nestedPrefix, catalog.orphans()))
	var newest gitexec.Hash
	if listed := catalog.Listed(); len(listed) > 0 {
		newest = catalog.listed[listed[len(listed)-1]]
	}
	if newest != catalog.latest {
		updates = append(updates, gitexec.RefUpdate{Ref: gitexec.Ref{Name: latestRef, Hash: newest}})
		catalog.latest = newest
	}
	return catalog, k.Repo.RefStore().Update(ctx, updates...)
}

// Wipe deletes every snapshot and pin of the repository. Their objects stay until git collects them.
func (k *Keeper) Wipe(ctx context.Context) error {
	catalog, err := k.Repair(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(k.deleteRefs(ctx, catalog.Listed(), catalog.Pinned()), k.deleteSavePoints(ctx, catalog.SavePoints()...)); err != nil {
		return err
	}
	dropped, err := k.Repo.RefStore().List(ctx, DroppedPrefix, dailyPrefix)
	updates := make([]gitexec.RefUpdate, len(dropped))
	for i, ref := range dropped {
		updates[i].Name = ref.Name
	}
	if err := errors.Join(err, k.Repo.RefStore().Update(ctx, updates...)); err != nil {
		return err
	}
	_, err = k.Repair(ctx)
	return err
}

func (k *Keeper) deleteRefs(ctx context.Context, snapshots, pins []ID, others ...string) error {
	updates := append(deletions(refPrefix, snapshots), deletions(pinPrefix, pins)...)
	for _, name := range others {
		updates = append(updates, gitexec.RefUpdate{Ref: gitexec.Ref{Name: name}})
	}
	return k.Repo.RefStore().Update(ctx, updates...)
}

func deletions(prefix string, ids []ID) (updates []gitexec.RefUpdate) {
	for _, id := range ids {
		updates = append(updates, gitexec.RefUpdate{Ref: gitexec.Ref{Name: prefix + id.String()}})
	}
	return updates
}

func hashesOf(refs []gitexec.Ref) []gitexec.Hash {
	hashes := make([]gitexec.Hash, len(refs))
	for i, ref := range refs {
		hashes[i] = ref.Hash
	}
	return hashes
}
