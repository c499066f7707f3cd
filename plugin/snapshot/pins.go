package snapshot

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// Pin keeps a snapshot for timemachine.pinDays from now, whatever is pruned.
type Pin struct {
	ID     ID
	Commit gitexec.Hash
	nested gitexec.Hash
	daily  bool
}

// keepNested adds the ref of the snapshot's nested files, which may have been pruned a moment ago.
func (p Pin) keepNested(updates []gitexec.RefUpdate) []gitexec.RefUpdate {
	update := gitexec.RefUpdate{Ref: gitexec.Ref{Name: nestedPrefix + p.ID.String(), Hash: p.nested}}
	if p.nested == "" || slices.Contains(updates, update) {
		return updates
	}
	return append(updates, update)
}

// unneededNested deletes the nested files' refs of snapshots that are being pruned, unless something pins them.
// Any that it has to leave goes at the next Repair.
func (k *Keeper) unneededNested(ctx context.Context, c *cache, pruned []ID, pins []Pin) []gitexec.RefUpdate {
	if pruned[0] > c.LastNested {
		return nil
	}
	catalog, err := k.Catalog(ctx)
	if err != nil {
		return nil
	}
	for _, id := range pruned {
		if !slices.ContainsFunc(pins, func(pin Pin) bool { return pin.ID == id && !pin.daily }) {
			delete(catalog.listed, id)
		}
	}
	return deletions(nestedPrefix, slices.DeleteFunc(catalog.orphans(), func(id ID) bool { return !slices.Contains(pruned, id) }))
}

// Pin is the pin that keeps the snapshot.
func (s *Snapshot) Pin() Pin { return Pin{ID: s.ID, Commit: s.Commit, nested: s.NestedCommit} }

// pinLog has a line "<id> <unix seconds>" for each time that a snapshot was pinned.
// Its id is no guide: a state can be months old when it is replaced.
func (k *Keeper) pinLog() string { return k.Store.Path("pins.log") }

// Pin makes the pins, or renews them.
func (k *Keeper) Pin(ctx context.Context, pins ...Pin) error {
	updates, err := k.pinUpdates(ctx, pins)
	if err != nil {
		return err
	}
	return k.Repo.RefStore().Update(ctx, updates...)
}

// PinID pins a snapshot unless it is already pruned.
func (k *Keeper) PinID(ctx context.Context, id ID) error {
	commits, err := k.Repo.RefStore().Resolve(ctx, refPrefix+id.String())
	if err != nil || commits[0] == "" {
		return err
	}
	return k.Pin(ctx, Pin{ID: id, Commit: commits[0]})
}

func (k *Keeper) pinUpdates(ctx context.Context, all []Pin) (updates []gitexec.RefUpdate, err error) {
	pins := slices.DeleteFunc(slices.Clone(all), func(pin Pin) bool { return pin.daily })
	daily := slices.DeleteFunc(slices.Clone(all), func(pin Pin) bool {
		return !pin.daily || slices.ContainsFunc(pins, func(other Pin) bool { return other.ID == pin.ID })
	})
	if updates, err = k.addToToday(ctx, daily); err != nil {
		return nil, err
	}
	var lines []byte
	for i, pin := range pins {
		if slices.ContainsFunc(pins[:i], func(earlier Pin) bool { return earlier.ID == pin.ID }) {
			continue
		}
		lines = fmt.Appendf(lines, "%s %d\n", pin.ID, time.Now().Unix())
		updates = append(pin.keepNested(updates), gitexec.RefUpdate{Ref: gitexec.Ref{Name: pinPrefix + pin.ID.String(), Hash: pin.Commit}})
	}
	if len(lines) == 0 {
		return updates, nil
	}
	return updates, store.AppendFile(k.pinLog(), lines)
}

// Expired is what has outlived timemachine.pinDays.
type Expired struct {
	Pins []ID
	// Snapshots are those of working trees that have been removed, which nothing else would prune.
	Snapshots []ID
	// Days are the refs of daily pins.
	Days []string
	log  []byte
}

// HasExpired reports whether t is longer ago than timemachine.pinDays. While a setting is bad, nothing is.
func (k *Keeper) HasExpired(t time.Time) bool {
	return len(k.Settings.Problems) == 0 && time.Since(t) > k.Settings.PinAge
}

// FindExpired looks for what Expire would delete.
func (k *Keeper) FindExpired(ctx context.Context, catalog *Catalog) (*Expired, error) {
	expired, now := &Expired{}, time.Now()
	pinned := map[ID]time.Time{}
	content, _ := os.ReadFile(k.pinLog()) // Without it, every pin starts its time anew.
	for line := range strings.Lines(string(content)) {
		var id, seconds int64
		if _, err := fmt.Sscanf(line, "%d %d\n", &id, &seconds); err == nil && strings.HasSuffix(line, "\n") {
			pinned[ID(id)] = time.Unix(seconds, 0)
		}
	}
	for _, id := range catalog.Pinned() {
		since, known := pinned[id]
		if !known {
			since = now
		}
		if k.HasExpired(since) {
			expired.Pins = append(expired.Pins, id)
		} else {
			expired.log = fmt.Appendf(expired.log, "%s %d\n", id, since.Unix())
		}
	}
	for _, d := range catalog.days {
		if k.HasExpired(d.written) {
			expired.Days = append(expired.Days, d.ref)
		}
	}
	old, err := catalog.Load(ctx, slices.DeleteFunc(catalog.Listed(), func(id ID) bool { return !k.HasExpired(id.Time()) }))
	worktrees := k.Store.Worktrees()
	for _, snapshot := range old {
		if snapshot.Format == store.Format && !worktrees[snapshot.Worktree] {
			expired.Snapshots = append(expired.Snapshots, snapshot.ID)
		}
	}
	return expired, err
}

// Expire deletes the refs.
func (k *Keeper) Expire(ctx context.Context, expired *Expired) error {
	if err := k.deleteRefs(ctx, expired.Snapshots, expired.Pins, expired.Days...); err != nil {
		return err
	}
	return store.WriteFile(k.pinLog(), expired.log)
}
