package snapshot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// Draft is the present state, written to git's objects but named by no ref until Publish.
// A command that only looks, or that refuses, closes it unpublished.
type Draft struct {
	// Now holds the present state. It is Before itself when nothing differs.
	Now *Snapshot
	// Before is the working tree's previous snapshot, or nil if it has none.
	Before  *Snapshot
	Changes []Change
	// Touched are left-out paths that changed since Before.
	Touched []LeftOut
	// Unignored are files that Before passed over as ignored. They are not among the Changes.
	Unignored []gitexec.Path
	// Hidden are files that Before holds and that git now ignores. They are not among the Changes either.
	Hidden []gitexec.Path
	// KeepAll has Publish leave the pruning to the next snapshot.
	KeepAll bool

	survey *survey
	cache  *cache
	loaded cache
	policy string
	// committed is the time in Now's commit.
	committed time.Time
}

// Draft scans the working tree and stores what is new. The caller must Close the result.
func (k *Keeper) Draft(ctx context.Context, subject string) (*Draft, error) {
	if err := k.Store.CheckRecordable(); err != nil {
		return nil, err
	}
	d := &Draft{survey: &survey{Keeper: k, started: time.Now(), writer: k.NewWriter()}}
	d.cache = loadCache(k.Store)
	d.loaded = *d.cache
	err := k.checkRecentObjects(ctx, d.cache)
	if err == nil {
		d.survey.writer.UseCachedTrees(d.cache.Trees)
		err = d.prepare(ctx, subject)
	}
	if err != nil {
		d.Close()
		return nil, k.explain(err)
	}
	return d, nil
}

func (d *Draft) prepare(ctx context.Context, subject string) error {
	s, c := d.survey, d.cache
	rules := s.presentRules()
	status, err := s.list(ctx, c, rules.Excludes)
	if err != nil {
		*c = d.loaded
		return err
	}
	d.policy = fmt.Sprint(s.Settings.MaxFileSize, s.Settings.Exclude, s.Settings.Secrets, s.keptFilters())
	s.old, s.samePolicy, s.budget = c.Overlay, d.policy == c.Policy, c.Budget.on(s.started)
	if err := s.judgeAll(ctx, status); err != nil {
		return err
	}
	if err := s.readAll(ctx); err != nil {
		return err
	}
	d.Before = c.Last
	d.Now = &Snapshot{Head: c.Seed.Head, Subject: subject, Format: store.Format, Worktree: s.Store.Worktree, Rules: rules.name()}
	s.describe(d.Now)
	s.describePerms(d.Now, d.Before, c.Seed.Tracked)
	edits, err := d.commit(ctx)
	if err != nil {
		return err
	}
	if d.Now.sameState(d.Before) {
		d.Now = d.Before
	} else if err := s.saveRules(rules); err != nil {
		return err
	}
	return s.compare(ctx, d, edits, c.Seed.Shape != d.loaded.Seed.Shape)
}

// expectCommit starts git early, so that it is ready by the time that there are refs to write.
func (s *survey) expectCommit(ctx context.Context) {
	if s.transaction == nil {
		s.transaction, _ = s.Repo.RefStore().Begin(ctx) // A failure comes again then.
	}
}

const nestedMessage = "The files of a snapshot, with those of its nested repositories\n"

// commit gives the draft its tree and, unless it is plainly the last state, its commit.
// It returns how the tree differs from the last snapshot's.
func (d *Draft) commit(ctx context.Context) (edits []gitexec.Difference, err error) {
	s, now := d.survey, d.Now
	d.committed = time.Now()
	whole := gitexec.CommitRequest{Parent: now.Head, Time: d.committed, Message: nestedMessage}
	outer, old := whole, overlay(nil)
	onLast := s.old != nil && d.Before.Head == now.Head
	if onLast {
		whole.Tree, outer.Tree, old = d.Before.Tree, d.Before.Commit, s.old
	}
	whole.Edits = s.items.editsFrom(old, item.whole)
	if now.Tree = whole.Tree; onLast && len(whole.Edits) == 0 && now.sameState(d.Before) {
		return nil, nil
	}
	s.expectCommit(ctx)
	if len(now.Nested) == 0 {
		whole.Message = now.message()
		now.Commit, now.Tree, err = s.writer.Commit(ctx, whole)
	} else if now.NestedCommit, now.Tree, err = s.writer.Commit(ctx, whole); err == nil {
		outer.Edits, outer.Message = s.items.editsFrom(old, item.outer), now.message()
		now.Commit, _, err = s.writer.Commit(ctx, outer)
	}
	if err != nil {
		return nil, err
	}
	now.ID = max(ID(whole.Time.UnixMilli()), d.cache.Highest+1)
	now.Ref = refPrefix + now.ID.String()
	if onLast || d.Before == nil {
		return whole.Edits, nil
	}
	if edits, err = s.differences(ctx, d.Before, now, nil); err != nil && ctx.Err() == nil && s.CheckIntact(ctx, d.Before) != nil {
		d.Before, err = nil, nil // It is damaged, so nothing is known to have changed. Recording goes on.
	}
	return edits, err
}

// Publish names the snapshot if it is new, makes the pins and prunes, in one transaction.
func (d *Draft) Publish(ctx context.Context, pins ...Pin) error {
	s, c := d.survey, d.cache
	updates, err := s.pinUpdates(ctx, pins)
	if err != nil {
		return s.explain(err)
	}
	kept := c.Kept
	if d.Now != d.Before {
		kept = append(slices.Clone(kept), d.Now.ID)
		updates = append(d.Now.Pin().keepNested(updates),
			gitexec.RefUpdate{Ref: gitexec.Ref{Name: d.Now.Ref, Hash: d.Now.Commit}, Create: true},
			gitexec.RefUpdate{Ref: gitexec.Ref{Name: latestRef, Hash: d.Now.Commit}})
	}
	// Should the user's git hold the packed refs, pruning waits for the next snapshot.
	excess := len(kept) - s.Settings.Keep
	if d.Now != d.Before && excess > 0 && !d.KeepAll && len(s.Settings.Problems) == 0 &&
		d.update(ctx, slices.Concat(updates, deletions(refPrefix, kept[:excess]), s.unneededNested(ctx, c, kept[:excess], pins))) == nil {
		kept = kept[excess:]
	} else if err := d.update(ctx, updates); err != nil {
		return s.explain(err)
	}
	if d.Now != d.Before {
		c.Last, c.Kept, c.Latest, c.Highest = d.Now, kept, d.Now.Commit, d.Now.ID
		c.OwnFiles, c.Budget, c.Taken, c.Trees = s.ownRefFiles(c), s.budget, c.Taken+1, s.writer.TreesToCache()
		c.LastTime = d.committed
		s.noteObjects(c, s.writer.Loose())
		if d.Now.NestedCommit != "" {
			c.LastNested = d.Now.ID
		}
	}
	c.Overlay, c.Policy = s.items, d.policy
	return nil
}

func (d *Draft) update(ctx context.Context, updates []gitexec.RefUpdate) error {
	transaction := d.survey.transaction
	if transaction == nil || len(updates) == 0 {
		return d.survey.Repo.RefStore().Update(ctx, updates...)
	}
	d.survey.transaction = nil
	return transaction.Commit(updates...)
}

// Close ends git's processes, and keeps what the scan has learned for the next one.
func (d *Draft) Close() {
	d.survey.writer.Close()
	if d.survey.transaction != nil {
		d.survey.transaction.Abandon()
		d.survey.transaction = nil
	}
	c, old := d.cache, &d.loaded
	changed := c.Last != old.Last || c.Latest != old.Latest || c.Policy != old.Policy || !maps.Equal(c.Overlay, old.Overlay) ||
		c.Cursor != old.Cursor || c.HeadFiles != old.HeadFiles || c.OwnFiles != old.OwnFiles || c.Seed.UserIndex != old.Seed.UserIndex || c.Seed.PrivateIndex != old.Seed.PrivateIndex ||
		c.Seed.Tracked.Seen != old.Seed.Tracked.Seen || len(c.Recent) != len(old.Recent)
	// These grow with the number of changed files, and writing the cache takes as much again.
	d.Changes, d.survey.old, d.survey.items, d.survey.unread, old.Overlay = nil, nil, nil, nil, nil
	if changed {
		_ = d.survey.saveCache(c) // The snapshot stands without it, and the next scan rebuilds it.
	}
	c.Overlay = nil
	d.loaded = *c
}

// Saved reports whether the draft is known to hold the path, without asking git.
func (d *Draft) Saved(path gitexec.Path) bool {
	it := d.survey.items[path]
	return it.File.Exists() && it.Left == ""
}

// UncommittedBefore is UncommittedBlobs for Before. Mostly the last scan has left the answer, and git is not asked.
func (d *Draft) UncommittedBefore(ctx context.Context, paths []gitexec.Path) (map[gitexec.Path]gitexec.Hash, error) {
	if d.survey.old == nil || len(d.Before.Nested) > 0 {
		return d.survey.UncommittedBlobs(ctx, d.Before, paths)
	}
	blobs, chosen := map[gitexec.Path]gitexec.Hash{}, gitexec.Within(paths)
	for path, it := range d.survey.old {
		if it.File.Exists() && it.File.Entry != it.Base && it.File.Mode != gitexec.Gitlink && chosen(path) && d.Before.Lacks(path) == "" {
			blobs[path] = it.File.Hash
		}
	}
	return blobs, nil
}

// Between stores a state that lay between Before and Now: Before with these changes. The result keeps it.
func (d *Draft) Between(ctx context.Context, subject string, changes []Change) (Pin, error) {
	base := *d.Before
	base.Head, base.Subject = d.Now.Head, subject
	between, err := d.survey.Compose(ctx, &base, changes)
	if err != nil {
		return Pin{}, err
	}
	// It takes Now's id, and Now the next.
	between.ID = d.Now.ID
	d.Now.ID++
	d.Now.Ref = refPrefix + d.Now.ID.String()
	return between.Pin().Daily(), nil
}
