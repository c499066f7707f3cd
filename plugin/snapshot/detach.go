package snapshot

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/store"
	"timemachine/secrets"
)

// Imported stands for the working tree of what came in a bundle.
const Imported = "imported"

// In is the keeper with its refs and objects in another vault.
func (k *Keeper) In(repo *gitexec.Repo) *Keeper {
	other := *k
	other.Repo, other.private = repo, repo.Private(repo.StoreGitDir+"/private")
	return &other
}

// NewWriter writes to the keeper's vault. The caller must Close.
func (k *Keeper) NewWriter() *gitexec.Writer { return k.private.NewWriter(k.Git.ObjectFormat()) }

// Detach makes a copy of each snapshot that can travel: it has no parent, and no secret-shaped path even if HEAD had it.
func (k *Keeper) Detach(ctx context.Context, snapshots []*Snapshot) ([]*Snapshot, error) {
	changes := make([][]Change, len(snapshots))
	err := k.History(ctx, snapshots, nil, func(i int, c Change) {
		_, byShape := secrets.Paths{}.Match(string(c.Path), true)
		if _, bySetting := k.Settings.Secrets.Match(string(c.Path), true); byShape || bySetting {
			changes[i] = append(changes[i], c)
		}
	})
	if err != nil {
		return nil, err
	}
	writer := k.NewWriter()
	defer writer.Close()
	copies, secret := make([]*Snapshot, len(snapshots)), map[gitexec.Path]bool{}
	for i, s := range snapshots {
		fetched, err := k.Fetched(ctx, s)
		if err != nil {
			return nil, err
		}
		for _, change := range changes[i] {
			secret[change.Path] = change.New.Exists()
		}
		c := &Snapshot{ID: s.ID, Subject: s.Subject, Format: store.Format, Worktree: Imported, Rules: s.Rules, LeftOut: maps.Clone(fetched.LeftOut), Filtered: s.Filtered}
		request := gitexec.CommitRequest{Tree: fetched.Tree, Time: s.ID.Time().UTC()}
		for path, held := range secret {
			if held {
				c.LeftOut[path], request.Edits = Secret, append(request.Edits, gitexec.Difference{Path: path})
			}
		}
		request.Message = c.message()
		if c.Commit, c.Tree, err = writer.Commit(ctx, request); err != nil {
			return nil, err
		}
		copies[i] = c
	}
	return copies, nil
}

// ReadDetached reads what Detach made, and refuses anything else.
func (k *Keeper) ReadDetached(ctx context.Context, commits map[ID]gitexec.Hash) (map[ID]*Snapshot, error) {
	ids, snapshots := slices.Sorted(maps.Keys(commits)), map[ID]*Snapshot{}
	hashes := make([]gitexec.Hash, len(ids))
	for i, id := range ids {
		hashes[i] = commits[id]
	}
	err := k.Repo.Objects().ReadCommits(ctx, hashes, func(i int, commit gitexec.Commit) { snapshots[ids[i]] = fromCommit(ids[i], "", commit) })
	for id, s := range snapshots {
		if id <= 0 || !s.Tree.Valid() || s.Head != "" || s.Commit != s.Whole() || len(s.Nested) > 0 || s.Worktree != Imported || s.Format != store.Format {
			return nil, fmt.Errorf("snapshot %s is not one that tm bundle wrote", id)
		}
	}
	return snapshots, err
}
