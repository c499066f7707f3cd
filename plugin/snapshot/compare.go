package snapshot

import (
	"context"
	"maps"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// compare works out what happened since the snapshot before.
func (s *survey) compare(ctx context.Context, d *Draft, edits []gitexec.Difference, newPathsTracked bool) (err error) {
	before, now := d.Before, d.Now
	if before == nil {
		return nil
	}
	d.Touched = s.touched(before, now)
	if edits, err = s.withPermChanges(ctx, before, now, nil, edits); err != nil {
		return err
	}
	changes := vouchedFor(before, now, edits)
	// A file that left the tree and is still on disk has become ignored.
	changes = slices.DeleteFunc(changes, func(change Change) bool {
		hidden := Deleted(change) && s.isFile(change.Path)
		if hidden {
			d.Hidden = append(d.Hidden, change.Path)
		}
		return hidden
	})
	newRules := before.Rules != now.Rules || slices.ContainsFunc(edits, func(edit gitexec.Difference) bool { return edit.Path.Base() == ignoreFile })
	var ignored map[gitexec.Path]bool
	if newRules || newPathsTracked {
		ignored, err = s.IgnoredAt(ctx, before, Paths(changes, Created))
	}
	d.Unignored = slices.Sorted(maps.Keys(ignored))
	d.Changes = slices.DeleteFunc(changes, func(c Change) bool { return ignored[c.Path] })
	return err
}

// isFile reports whether a file or link is at the path, and not behind a link to a folder.
func (k *Keeper) isFile(path gitexec.Path) bool {
	info, err := k.Repo.Disk().Lstat(path)
	return err == nil && !info.IsDir()
}

func (s *survey) touched(before, now *Snapshot) []LeftOut {
	touched := map[gitexec.Path]Reason{}
	for _, side := range []*Snapshot{before, now} {
		for path, reason := range side.LeftOut {
			if before.LeftOut[path] == now.LeftOut[path] {
				if old, known := s.old[path]; known && !s.items[path].Stamp.Mode.IsDir() && old.Stamp != s.items[path].Stamp {
					touched[path] = reason
				}
			} else if stamp := store.StampOf(s.Repo.Abs(string(path))); stamp.Changed == 0 || !stamp.SettledBy(before.ID.Time()) {
				touched[path] = reason
			}
		}
	}
	return SortedLeftOut(touched)
}
