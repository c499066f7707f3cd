package snapshot

import (
	"context"
	"maps"
	"slices"

	"timemachine/gitexec"
)

// Fetched returns as much of the snapshot as can be rebuilt without the network. A partial clone never fetched the
// files outside its sparse checkout. The result lists them as left out, by the outermost paths that hold nothing
// else.
func (b Builder) Fetched(ctx context.Context, s *Snapshot) (*Snapshot, error) {
	missing, err := b.unfetched(ctx, s.Head)
	if err != nil || len(missing) == 0 {
		return s, err
	}
	var deletions []Change
	inUse := map[gitexec.Path]bool{"": true}
	err = b.Repo.Objects().ListTree(ctx, s.Tree, nil, func(file gitexec.TreeFile) {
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
	return b.Compose(ctx, &base, deletions)
}

// unfetched returns the objects of a commit that a partial clone has never fetched. It caches the last answer,
// since consecutive snapshots mostly share their HEAD.
func (r Reader) unfetched(ctx context.Context, head gitexec.Hash) (map[gitexec.Hash]bool, error) {
	if !r.Repo.Objects().IsPartial(r.Git) || head == "" {
		return nil, nil
	}
	if r.lastUnfetched.head != head {
		objects, err := r.Repo.Objects().Unfetched(ctx, head+"^{tree}")
		if err != nil {
			return nil, err
		}
		r.lastUnfetched.head, r.lastUnfetched.objects = head, objects
	}
	return r.lastUnfetched.objects, nil
}

// NeverFetched returns a test for the changes that would create a file whose blob a partial clone never fetched.
// Such a blob belongs to the snapshot's HEAD.
func (r Reader) NeverFetched(ctx context.Context, s *Snapshot, changes []Change) (func(Change) bool, error) {
	var unfetched map[gitexec.Hash]bool
	test := func(c Change) bool { return Created(c) && unfetched[c.New.Hash] }
	if !r.Repo.Objects().IsPartial(r.Git) || s.Head == "" {
		return test, nil
	}
	missing, err := r.Missing(ctx, changes)
	if err == nil && slices.ContainsFunc(changes, missing) {
		unfetched, err = r.unfetched(ctx, s.Head)
	}
	return test, err
}
