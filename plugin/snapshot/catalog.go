package snapshot

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

// Catalog is the repository's snapshots and pins at one moment, of every working tree.
type Catalog struct {
	reader                 Reader
	listed, pinned, nested map[ID]gitexec.Hash
	latest                 gitexec.Hash

	savePoints map[string]SavePoint
	saveRefs   map[string]gitexec.Hash
	saved      map[ID]string

	// days are the refs of daily pins, and daily has all of their pins by id.
	days  []day
	daily map[ID]Pin
}

// Catalog reads the refs.
func (r Reader) Catalog(ctx context.Context) (*Catalog, error) {
	refs, err := r.Repo.RefStore().List(ctx, refPrefix, pinPrefix, nestedPrefix, dailyPrefix)
	catalog, daysErr := r.catalogOf(ctx, refs)
	return catalog, r.explain(cmp.Or(err, daysErr))
}

func (r Reader) catalogOf(ctx context.Context, refs []gitexec.Ref) (_ *Catalog, err error) {
	var days []string
	c := &Catalog{
		reader: r,
		listed: map[ID]gitexec.Hash{}, pinned: map[ID]gitexec.Hash{}, nested: map[ID]gitexec.Hash{},
	}
	saveRefs := map[string]gitexec.Hash{}
	for _, ref := range refs {
		pin := strings.TrimPrefix(ref.Name, pinPrefix)
		if id, ok := parseID(strings.TrimPrefix(ref.Name, refPrefix)); ok {
			c.listed[id] = ref.Hash
		} else if id, ok := parseID(pin); ok {
			c.pinned[id] = ref.Hash
		} else if id, ok := parseID(strings.TrimPrefix(ref.Name, nestedPrefix)); ok {
			c.nested[id] = ref.Hash
		} else if n, ok := savePointNumber(pin); ok && pin == savePointName(n) {
			saveRefs[pin] = ref.Hash
		} else if ref.Name == latestRef {
			c.latest = ref.Hash
		} else if strings.HasPrefix(ref.Name, dailyPrefix) {
			days = append(days, ref.Name)
		}
	}
	c.addSavePoints(saveRefs)
	c.daily = map[ID]Pin{}
	c.days, err = r.readDays(ctx, days)
	for _, d := range c.days {
		for _, pin := range d.pins {
			c.daily[pin.ID] = pin
		}
	}
	return c, err
}

func parseID(name string) (ID, bool) {
	n, err := strconv.ParseInt(name, 10, 64)
	return ID(n), err == nil && n > 0 && ID(n).String() == name
}

// Listed are the snapshots that have not been pruned, oldest first.
func (c *Catalog) Listed() []ID { return slices.Sorted(maps.Keys(c.listed)) }

// Pinned are the snapshots that have a pin with a ref of its own, oldest first.
func (c *Catalog) Pinned() []ID { return slices.Sorted(maps.Keys(c.pinned)) }

// All are the snapshots that are listed or pinned, oldest first.
func (c *Catalog) All() []ID {
	ids := slices.AppendSeq(append(c.Listed(), c.Pinned()...), maps.Keys(c.saved))
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(ids, maps.Keys(c.daily)))))
}

// orphans returns the ids that have a ref for nested files, but no ref for the snapshot itself.
func (c *Catalog) orphans() []ID {
	for _, point := range c.savePoints {
		if point.Snapshot == 0 { // Its record is lost, so it may be any of them.
			return nil
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.nested)), func(id ID) bool { return c.commitByRef(id) != "" })
}

// KeepsNested reports whether a ref keeps the snapshot's nested files, if it has any.
func (c *Catalog) KeepsNested(s *Snapshot) bool {
	return s.NestedCommit == "" || c.nested[s.ID] == s.NestedCommit || c.daily[s.ID].nested == s.NestedCommit
}

func (c *Catalog) highest() ID { return slices.Max(append(c.All(), 0)) }

// Has reports whether the snapshot is listed or pinned.
func (c *Catalog) Has(id ID) bool { return c.commit(id) != "" }

func (c *Catalog) commit(id ID) gitexec.Hash { return cmp.Or(c.commitByRef(id), c.daily[id].Commit) }

func (c *Catalog) commitByRef(id ID) gitexec.Hash {
	return cmp.Or(c.listed[id], c.pinned[id], c.saveRefs[c.saved[id]])
}

func (c *Catalog) ref(id ID) string {
	switch {
	case c.listed[id] != "":
		return refPrefix + id.String()
	case c.pinned[id] != "":
		return pinPrefix + id.String()
	case c.saved[id] == "":
		return string(c.daily[id].Commit)
	}
	return pinPrefix + c.saved[id]
}

// Load reads the snapshots in order, passing over any that the catalog or the repository lacks.
func (c *Catalog) Load(ctx context.Context, ids []ID) (snapshots []*Snapshot, err error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id ID) bool { return !c.Has(id) })
	commits := make([]gitexec.Hash, len(ids))
	for i, id := range ids {
		commits[i] = c.commit(id)
	}
	err = c.reader.Repo.Objects().ReadCommits(ctx, commits, func(i int, commit gitexec.Commit) {
		if commit.Tree != "" {
			snapshots = append(snapshots, fromCommit(ids[i], c.ref(ids[i]), commit))
		}
	})
	return snapshots, err
}

// Get reads one snapshot that the catalog has.
func (c *Catalog) Get(ctx context.Context, id ID) (*Snapshot, error) {
	found, err := c.Load(ctx, []ID{id})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, advice.Corrupt.Errorf(advice.Damaged, "snapshot %s is a %w", id, gitexec.ErrMissingObject)
	}
	return found[0], found[0].CheckFormat()
}

// ErrPruned reports a snapshot that is gone.
var ErrPruned = errors.New("has been pruned")

// GetMarked reads the snapshot that a journal record names by id and tree. It fails if that snapshot is gone or has
// another tree.
func (c *Catalog) GetMarked(ctx context.Context, id ID, tree gitexec.Hash, step string) (*Snapshot, error) {
	if !c.Has(id) {
		return nil, advice.Pruned.Errorf("Pick a step that tm timeline does not mark as pruned.",
			"the snapshot of step %s (%s) %w", step, id, ErrPruned)
	}
	found, err := c.Get(ctx, id)
	if err == nil && found.Tree != tree {
		return nil, advice.Corrupt.Errorf(advice.Damaged, "snapshot %s %w of step %s", id, ErrAltered, step)
	}
	return found, err
}

// Own reads this working tree's snapshots, oldest first. A snapshot of imprnt's plugin names no working tree, so it
// counts as this one's.
func (c *Catalog) Own(ctx context.Context, ids []ID) ([]*Snapshot, error) {
	snapshots, err := c.Load(ctx, ids)
	return slices.DeleteFunc(snapshots, func(s *Snapshot) bool { return !c.owns(s) }), err
}

func (c *Catalog) owns(s *Snapshot) bool {
	return s.Format == 0 || s.Worktree == c.reader.Store.Worktree
}

// OwnAndRemoved reads all of this working tree's snapshots, and those of linked ones that are gone, oldest first.
func (c *Catalog) OwnAndRemoved(ctx context.Context) (own, removed []*Snapshot, err error) {
	snapshots, err := c.Load(ctx, c.All())
	roots := c.reader.Store.LinkedRoots()
	for _, s := range snapshots {
		if c.owns(s) {
			own = append(own, s)
		} else if strings.HasPrefix(s.Worktree, store.Linked) && roots[s.Worktree] == "" {
			removed = append(removed, s)
		}
	}
	return own, removed, err
}

// Find returns the snapshot that name stands for: an id, with or without its
// ref's prefix, "latest", a save point, or the start of a commit hash. It returns nil for any other name.
func (c *Catalog) Find(ctx context.Context, name string) (*Snapshot, error) {
	if point, ok := c.SavePoint(name); ok {
		return c.Open(ctx, point)
	}
	bare := name
	for _, prefix := range []string{refPrefix, pinPrefix} {
		if rest, ok := strings.CutPrefix("refs/"+strings.TrimPrefix(name, "refs/"), prefix); ok {
			bare = rest
		}
	}
	if bare == "latest" {
		own, err := c.Own(ctx, c.Listed())
		if err != nil || len(own) == 0 {
			return nil, err
		}
		return own[len(own)-1], own[len(own)-1].CheckFormat()
	}
	if id, ok := parseID(bare); ok && c.Has(id) {
		return c.Get(ctx, id)
	}
	const shortestHash = 8
	matches := slices.DeleteFunc(c.All(), func(id ID) bool {
		return len(name) < shortestHash || !strings.HasPrefix(string(c.commit(id)), strings.ToLower(name))
	})
	matches = slices.CompactFunc(matches, func(a, b ID) bool { return c.commit(a) == c.commit(b) })
	switch len(matches) {
	case 0:
		return nil, nil
	case 1:
		return c.Get(ctx, matches[0])
	}
	return nil, advice.Ambiguous.Errorf("Give more of the hash, or an id from: tm list",
		"%s is ambiguous: it starts the hash of snapshots %s and %s", text.Name(name), matches[0], matches[1])
}

// DiskUsage is the size of the objects that only snapshots and pins keep alive.
func (r Reader) DiskUsage(ctx context.Context) (int64, error) {
	return r.Repo.Objects().DiskUsage(ctx, allPrefixes()...)
}

// Pin is the pin that would keep the snapshot, if the catalog has it.
func (c *Catalog) Pin(id ID) (Pin, bool) {
	return Pin{ID: id, Commit: c.commit(id), nested: cmp.Or(c.nested[id], c.daily[id].nested)}, c.Has(id)
}
