package snapshot

import (
	"context"
	"maps"
	"slices"

	"timemachine/gitexec"
)

// unfetched returns the deletion of each file of the snapshot's HEAD that a partial clone has never fetched,
// and the outermost paths that hold nothing else.
func (k *Keeper) unfetched(ctx context.Context, s *Snapshot) (deletions []Change, paths map[gitexec.Path]Reason, err error) {
	if !k.Repo.IsPartial(k.Git) || s.Head == "" {
		return nil, nil, nil
	}
	missing, err := k.Repo.Unfetched(ctx, s.Head+"^{tree}")
	if err != nil || len(missing) == 0 {
		return nil, nil, err
	}
	inUse := map[gitexec.Path]bool{"": true}
	err = k.Repo.ListTree(ctx, s.Tree, nil, func(file gitexec.TreeFile) {
		if missing[file.Hash] {
			deletions = append(deletions, Change{Path: file.Path, Old: File{Entry: file.Entry}})
			return
		}
		for dir := file.Path.Dir(); !inUse[dir]; dir = dir.Dir() {
			inUse[dir] = true
		}
	})
	paths = map[gitexec.Path]Reason{}
	for _, deletion := range deletions {
		path := deletion.Path
		for !inUse[path.Dir()] {
			path = path.Dir()
		}
		paths[path] = Unfetched
	}
	return deletions, paths, err
}

// Fetched is the snapshot as far as it can be rebuilt without the network. What a partial clone never fetched, which is
// what lies outside its sparse checkout, is among what that leaves out.
func (k *Keeper) Fetched(ctx context.Context, s *Snapshot) (*Snapshot, error) {
	deletions, leftOut, err := k.unfetched(ctx, s)
	if err != nil || len(deletions) == 0 {
		return s, err
	}
	base := *s
	maps.Copy(leftOut, s.LeftOut)
	base.LeftOut = leftOut
	return k.Compose(ctx, &base, deletions)
}

// NeverFetched returns a test for the changes that would make a file of the snapshot's HEAD which a partial clone never fetched.
func (k *Keeper) NeverFetched(ctx context.Context, s *Snapshot, changes []Change) (func(Change) bool, error) {
	var unfetched map[gitexec.Hash]bool
	test := func(c Change) bool { return Created(c) && unfetched[c.New.Hash] }
	if !k.Repo.IsPartial(k.Git) || s.Head == "" {
		return test, nil
	}
	missing, err := k.Missing(ctx, changes)
	if err == nil && slices.ContainsFunc(changes, missing) {
		unfetched, err = k.Repo.Unfetched(ctx, s.Head+"^{tree}")
	}
	return test, err
}
