package snapshot

import (
	"context"
	"maps"
	"slices"

	"timemachine/gitexec"
)

// Fetched is the snapshot as far as it can be rebuilt without the network. What a partial clone never fetched, which is
// what lies outside its sparse checkout, is among what that leaves out, by the outermost paths that hold nothing else.
func (k *Keeper) Fetched(ctx context.Context, s *Snapshot) (*Snapshot, error) {
	missing, err := k.unfetched(ctx, s.Head)
	if err != nil || len(missing) == 0 {
		return s, err
	}
	var deletions []Change
	inUse := map[gitexec.Path]bool{"": true}
	err = k.Repo.Objects().ListTree(ctx, s.Tree, nil, func(file gitexec.TreeFile) {
		if missing[file.Hash] {
			deletions = append(deletions, Change{Path: file.Path, Old: File{Entry: file.Entry}})
			return
		}
		for dir := file.Path.Dir(); !inUse[dir]; dir = dir.Dir() {
			inUse[dir] = true
		}
	})
	if err != nil || len(deletions) == 0 {
		return s, err
	}
	base := *s
	base.LeftOut = map[gitexec.Path]Reason{}
	for _, deletion := range deletions {
		path := deletion.Path
		for !inUse[path.Dir()] {
			path = path.Dir()
		}
		base.LeftOut[path] = Unfetched
	}
	maps.Copy(base.LeftOut, s.LeftOut)
	return k.Compose(ctx, &base, deletions)
}

// unfetched returns the objects of a commit that a partial clone has never fetched. Snapshots in a row mostly share their HEAD.
func (k *Keeper) unfetched(ctx context.Context, head gitexec.Hash) (map[gitexec.Hash]bool, error) {
	if !k.Repo.Objects().IsPartial(k.Git) || head == "" {
		return nil, nil
	}
	if k.lastUnfetched.head != head {
		objects, err := k.Repo.Objects().Unfetched(ctx, head+"^{tree}")
		if err != nil {
			return nil, err
		}
		k.lastUnfetched.head, k.lastUnfetched.objects = head, objects
	}
	return k.lastUnfetched.objects, nil
}

// NeverFetched returns a test for the changes that would make a file of the snapshot's HEAD which a partial clone never fetched.
func (k *Keeper) NeverFetched(ctx context.Context, s *Snapshot, changes []Change) (func(Change) bool, error) {
	var unfetched map[gitexec.Hash]bool
	test := func(c Change) bool { return Created(c) && unfetched[c.New.Hash] }
	if !k.Repo.Objects().IsPartial(k.Git) || s.Head == "" {
		return test, nil
	}
	missing, err := k.Missing(ctx, changes)
	if err == nil && slices.ContainsFunc(changes, missing) {
		unfetched, err = k.unfetched(ctx, s.Head)
	}
	return test, err
}
