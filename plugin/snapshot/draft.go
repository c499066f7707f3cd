package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/store"
	"timemachine/plugin/watch"
)

// Draft is the present state, written to git's objects but named by no ref until Publish. A hook's objects are
// synced in the background until then.
// A command that only looks, or that refuses, closes it unpublished.
type Draft struct {
	// Now holds the present state. It is Before itself when nothing differs.
	Now *Snapshot
	// Before is the working tree's previous snapshot, or nil if it has none.
	Before  *Snapshot
	Changes []Change
	// Touched are left-out paths that changed since Before.
	Touched []LeftOut
	// Unignored are files that Before skipped as ignored. They are not among the Changes.
	Unignored []gitexec.Path
	// Hidden are files that Before holds and that git now ignores. They are not among the Changes either.
	Hidden []gitexec.Path
	// KeepAll tells Publish to leave the pruning to the next snapshot.
	KeepAll bool

	scanner   *scanner
	cache     *cache
	loaded    cache
	policy    string
	published bool
	// committed is the time in Now's commit.
	committed time.Time
	// gcPercent, if set, is the collector's setting from before the draft lowered it.
	gcPercent int
}

// Draft scans the working tree and stores what is new. The caller must Close the result.
func (t Taker) Draft(ctx context.Context, subject string) (*Draft, error) {
	if err := t.Store.CheckRecordable(); err != nil {
		return nil, err
	}
	return t.draftFrom(ctx, subject, loadCache(t.Store))
}

// RepairAndDraft is Maintainer.RepairObjects and then Draft. What stays damaged is found where it is needed.
func (t Taker) RepairAndDraft(ctx context.Context, subject string) (*Draft, error) {
	if err := t.Store.CheckRecordable(); err != nil {
		return nil, err
	}
	c := loadCache(t.Store)
	_ = t.maintainer().repairAndSave(ctx, c)
	return t.draftFrom(ctx, subject, c)
}

func (t Taker) draftFrom(ctx context.Context, subject string, c *cache) (*Draft, error) {
	d := &Draft{scanner: &scanner{Taker: t, started: time.Now(), writer: t.builder().NewWriter()}}
	d.cache = c
	d.loaded = *d.cache
	if t.forHook && t.mayWatch() {
		d.scanner.question = watch.Ask(t.Store, c.Cursor)
		defer d.scanner.question.Close()
	}
	err := t.checkRecentObjects(ctx, d.cache)
	if err == nil {
		d.scanner.writer.UseCachedTrees(d.cache.Trees)
		err = d.prepare(ctx, subject)
	}
	if err != nil && d.Now != nil && d.Now.Commit != "" {
		err = d.Cause(err)
	}
	if err != nil {
		d.Close()
		return nil, t.explain(err)
	}
	return d, nil
}

func (d *Draft) prepare(ctx context.Context, subject string) error {
	s, c := d.scanner, d.cache
	rules := s.presentRules()
	status, err := s.list(ctx, c, rules.Excludes)
	if err != nil {
		*c = d.loaded
		return err
	}
	if s.forHook && len(status.Dirty) > maxChanged { // They are held in several forms at once.
		d.gcPercent = debug.SetGCPercent(30)
	}
	d.policy = fmt.Sprint(s.Settings.MaxFileSize, s.Settings.Exclude, s.Settings.Secrets, s.keptFilters())
	s.old, s.samePolicy, s.budget = c.Overlay, d.policy == c.Policy, c.Budget.on(s.started)
	s.beginNested(c)
	if err = s.classifyAll(ctx, status); errors.Is(err, errTableLost) {
		s.old = nil // The overlay is not whole without the table, so start from the files.
		s.beginNested(c)
		err = s.classifyAll(ctx, status)
	}
	if err != nil {
		return err
	}
	s.askForNestedReview(c)
	if err := s.readAll(ctx); err != nil {
		return err
	}
	d.Before = c.Last
	d.Now = &Snapshot{
		Head: c.Seed.Head, Subject: subject, Format: store.Format, Worktree: s.Store.Worktree, Rules: rules.name(),
	}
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

// expectCommit starts git update-ref early, so that it is ready when there are refs to write.
func (s *scanner) expectCommit(ctx context.Context) {
	if s.transaction == nil {
		s.transaction, _ = s.Repo.RefStore().Begin(ctx) // If this fails, Publish tries again and reports it.
	}
}

const nestedMessage = "The files of a snapshot, with those of its nested repositories\n"

// commit writes the draft's tree and commit, unless the state is clearly the same as the last one. It returns how
// the tree differs from the last snapshot's.
func (d *Draft) commit(ctx context.Context) (edits []gitexec.Difference, err error) {
	s, now := d.scanner, d.Now
	d.committed = time.Now()
	whole := gitexec.CommitRequest{Parent: now.Head, Time: d.committed, Message: nestedMessage}
	outer, old := whole, overlay(nil)
	onLast := s.old != nil && d.Before.Head == now.Head
	if onLast {
		s.nested.outerTree = cmp.Or(d.cache.Nested.OuterTree, d.Before.Commit)
		whole.Tree, outer.Tree, old = d.Before.Tree, s.nested.outerTree, s.old
	}
	whole.Edits = s.items.editsFrom(old, item.whole)
	now.Tree = whole.Tree
	if onLast && len(whole.Edits) == 0 && now.sameState(d.Before) {
		return nil, nil
	}
	s.expectCommit(ctx)
	sinceLast := whole.Edits
	// After a large undo most trees are HEAD's again, and starting from there writes none of those.
	const manyEdits = 100
	if onLast && len(sinceLast) > manyEdits && len(s.nested.updated) == 0 {
		if sinceHead := s.items.editsFrom(nil, item.whole); len(sinceHead) < len(sinceLast) {
			whole.Tree, whole.Edits = "", sinceHead
		}
	}
	if len(now.Nested) == 0 {
		whole.Message = now.message()
		now.Commit, now.Tree, err = s.writer.StartCommit(ctx, whole)
	} else if now.NestedCommit, now.Tree, err = s.writer.StartCommit(ctx, whole); err == nil {
		outer.Edits, outer.Message = s.items.editsFrom(old, item.outer), now.message()
		now.Commit, s.nested.outerTree, err = s.writer.StartCommit(ctx, outer)
	}
	if err == nil && s.forHook {
		err = s.writer.FlushInBackground()
	} else if err == nil {
		err = s.writer.Flush()
	}
	if err != nil {
		return nil, err
	}
	now.ID = max(ID(whole.Time.UnixMilli()), d.cache.Highest+1)
	now.Ref = refPrefix + now.ID.String()
	if onLast || d.Before == nil {
		return sinceLast, nil
	}
	edits, err = s.reader().differences(ctx, d.Before, now, nil)
	if err != nil && ctx.Err() == nil && s.reader().CheckIntact(ctx, d.Before) != nil {
		d.Before, err = nil, nil // It is damaged, so nothing is known to have changed. Recording goes on.
	}
	return edits, err
}

// PreparePublish has git start on Publish, for the usual case that it gets no pins. It changes no ref.
func (d *Draft) PreparePublish() {
	if s := d.scanner; d.Now != d.Before && s.transaction != nil {
		s.transaction.PrepareAhead(s.writer, d.withOwnRefs(nil)...)
	}
}

// withOwnRefs adds the updates that publish a new snapshot.
func (d *Draft) withOwnRefs(updates []gitexec.RefUpdate) []gitexec.RefUpdate {
	return append(d.Now.Pin().keepNested(updates),
		gitexec.RefUpdate{Ref: gitexec.Ref{Name: d.Now.Ref, Hash: d.Now.Commit}, Create: true},
		gitexec.RefUpdate{Ref: gitexec.Ref{Name: latestRef, Hash: d.Now.Commit}})
}

// Publish creates the snapshot's ref if it is new and makes the pins, in one transaction. It then prunes.
func (d *Draft) Publish(ctx context.Context, pins ...Pin) error {
	s, c := d.scanner, d.cache
	updates, err := s.pinner().pinUpdates(ctx, pins)
	if err != nil {
		return s.explain(err)
	}
	kept := c.Kept
	if d.Now != d.Before {
		kept = append(slices.Clone(kept), d.Now.ID)
		updates = d.withOwnRefs(updates)
	}
	if err := d.update(ctx, s.writer, updates); err != nil {
		return s.explain(err)
	}
	excess := len(kept) - s.Settings.Keep
	if d.Now != d.Before && excess > 0 && !d.KeepAll && len(s.Settings.Problems) == 0 {
		nested := s.pruner().unneededNested(ctx, c, kept[:excess], pins)
		// This fails if the user's git has locked the packed refs. Pruning then waits for the next snapshot.
		if d.update(ctx, nil, append(deletions(refPrefix, kept[:excess]), nested...)) == nil {
			kept = kept[excess:]
		}
	}
	if d.Now != d.Before {
		c.Last, c.Kept, c.Latest, c.Highest = d.Now, kept, d.Now.Commit, d.Now.ID
		c.OwnFiles, c.Budget = s.ownRefFiles(c), s.budget
		c.Taken++
		c.LastTime = d.committed
		s.noteObjects(c, s.writer.Loose())
		if d.Now.NestedCommit != "" {
			c.LastNested = d.Now.ID
		}
	}
	c.Overlay, c.Policy, d.published = s.items, d.policy, true
	return nil
}

// update makes one transaction, once the objects of the writer, if there is one, are stored.
func (d *Draft) update(ctx context.Context, objects *gitexec.Writer, updates []gitexec.RefUpdate) (err error) {
	s := d.scanner
	if len(updates) == 0 {
		return s.writer.Flush()
	} else if s.transaction == nil {
		if s.transaction, err = s.Repo.RefStore().Begin(ctx); err != nil {
			return err
		}
	}
	return s.transaction.CommitAfter(objects, updates...)
}

// Cause returns why the draft's objects could not be stored, if they could not, and otherwise err. Git itself would say
// only that they are missing.
func (d *Draft) Cause(err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(d.scanner.explain(d.scanner.writer.Flush()), err)
}

// Close ends git's processes, and keeps what the scan has learned for the next one.
func (d *Draft) Close() {
	if d.scanner.transaction != nil {
		d.scanner.transaction.Abandon()
		d.scanner.transaction = nil
	}
	c, old := d.cache, &d.loaded
	if d.published && d.Now != d.Before {
		c.Trees = d.scanner.writer.TreesToCache()
	}
	d.scanner.writer.Close()
	if d.published {
		c.Nested, d.published = d.scanner.storeNested(d.Now, c), false
	}
	refsChanged := c.Last != old.Last || c.Latest != old.Latest ||
		c.HeadFiles != old.HeadFiles || c.OwnFiles != old.OwnFiles
	indexChanged := c.Seed.UserIndex != old.Seed.UserIndex || c.Seed.PrivateIndex != old.Seed.PrivateIndex ||
		c.Seed.Tracked.Seen != old.Seed.Tracked.Seen
	changed := refsChanged || indexChanged || c.Policy != old.Policy || c.Cursor != old.Cursor ||
		c.HasIgnored != old.HasIgnored || c.SideInStep != old.SideInStep || len(c.Recent) != len(old.Recent) ||
		d.scanner.worthCaching(c.Overlay, old.Overlay) || !reflect.DeepEqual(c.Nested, old.Nested)
	// Free these first. They grow with the number of changed files, and writing the cache takes as much memory again.
	d.Changes, d.scanner.old, d.scanner.items, d.scanner.unread, old.Overlay = nil, nil, nil, nil, nil
	d.scanner.nested = nestedScan{}
	// The snapshot stands without the cache, and the next scan rebuilds it.
	if changed && d.scanner.saveCache(c) == nil {
		d.scanner.removeUnusedTables(old.Nested, c.Nested)
	}
	c.Overlay = nil
	d.loaded = *c
	if d.gcPercent != 0 {
		debug.SetGCPercent(d.gcPercent)
		d.gcPercent = 0
	}
}

// Saved reports whether the draft is known to hold the path, without asking git.
func (d *Draft) Saved(path gitexec.Path) bool {
	it, listed := d.scanner.items[path]
	if root := d.Now.NestedRoot(path); !listed && d.scanner.nested.updated[root] {
		table, _ := d.scanner.table(root) // A lost one holds nothing.
		return table.has(path)
	}
	return it.File.Exists() && it.Left == ""
}

// SavedAtTop names files at the top of the working tree that the draft is known to hold, without asking git.
func (d *Draft) SavedAtTop() map[string]bool {
	files := d.scanner.writer.CachedFiles(d.Now.Tree)
	maps.DeleteFunc(files, func(name string, _ bool) bool { return d.Now.Lacks(gitexec.Path(name)) != "" })
	return files
}

// UncommittedBefore is UncommittedBlobs for Before. Usually the cache has the answer, and git is not asked.
func (d *Draft) UncommittedBefore(ctx context.Context, paths []gitexec.Path) (map[gitexec.Path]gitexec.Hash, error) {
	if d.scanner.old == nil || len(d.Before.Nested) > 0 {
		return d.scanner.reader().UncommittedBlobs(ctx, d.Before, paths)
	}
	blobs, chosen := map[gitexec.Path]gitexec.Hash{}, gitexec.Within(paths)
	for path, it := range d.scanner.old {
		if it.uncommitted() && chosen(path) && d.Before.Lacks(path) == "" {
			blobs[path] = it.File.Hash
		}
	}
	return blobs, nil
}

// Between stores a state that lay between Before and Now: Before with these changes. It returns the pin that keeps
// that state.
func (d *Draft) Between(ctx context.Context, subject string, changes []Change) (Pin, error) {
	base := *d.Before
	base.Head, base.Subject = d.Now.Head, subject
	between, err := d.scanner.builder().Compose(ctx, &base, changes)
	if err != nil {
		return Pin{}, err
	}
	// The new state takes Now's id, and Now takes the next one.
	between.ID = d.Now.ID
	d.Now.ID++
	d.Now.Ref = refPrefix + d.Now.ID.String()
	return between.Pin().Daily(), nil
}
