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

// Imported is the Worktree of a snapshot that came in a bundle.
const Imported = "imported"

// WithRepo returns a copy of the manager that keeps its refs and objects in the store of repo.
func (m *Manager) WithRepo(repo *gitexec.Repo) *Manager {
	other := *m
	other.Repo, other.private = repo, repo.Private(repo.StoreGitDir+"/private")
	return &other
}

// NewWriter returns a writer of objects to the store. The caller must Close.
func (b Builder) NewWriter() *gitexec.Writer { return b.private.NewWriter(b.Git.ObjectFormat()) }

// Detach makes a copy of each snapshot that is safe to put in a bundle. A copy has no parent, and no secret-shaped
// path even if HEAD had it.
func (b Builder) Detach(ctx context.Context, snapshots []*Snapshot) ([]*Snapshot, error) {
	changes := make([][]Change, len(snapshots))
	err := b.History(ctx, snapshots, nil, func(i int, c Change) {
		_, byShape := secrets.Paths{}.Match(string(c.Path), true)
		if _, bySetting := b.Settings.Secrets.Match(string(c.Path), true); byShape || bySetting {
			changes[i] = append(changes[i], c)
		}
	})
	if err != nil {
		return nil, err
	}
	writer := b.NewWriter()
	defer writer.Close()
	copies, secret := make([]*Snapshot, len(snapshots)), map[gitexec.Path]bool{}
	for i, s := range snapshots {
		fetched, err := b.Fetched(ctx, s)
		if err != nil {
			return nil, err
		}
		for _, change := range changes[i] {
			secret[change.Path] = change.New.Exists()
		}
		c := &Snapshot{
			ID: s.ID, Subject: s.Subject, Format: store.Format, Worktree: Imported, Rules: s.Rules,
			LeftOut: maps.Clone(fetched.LeftOut), Filtered: s.Filtered,
		}
		request := gitexec.CommitRequest{Tree: fetched.Tree, Time: s.ID.Time().UTC()}
		for path, held := range secret {
			if held {
				c.LeftOut[path] = Secret
				request.Edits = append(request.Edits, gitexec.Difference{Path: path})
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
func (r Reader) ReadDetached(ctx context.Context, commits map[ID]gitexec.Hash) (map[ID]*Snapshot, error) {
	ids, snapshots := slices.Sorted(maps.Keys(commits)), map[ID]*Snapshot{}
	hashes := make([]gitexec.Hash, len(ids))
	for i, id := range ids {
		hashes[i] = commits[id]
	}
	err := r.Repo.Objects().ReadCommits(ctx, hashes, func(i int, commit gitexec.Commit) {
		snapshots[ids[i]] = fromCommit(ids[i], "", commit)
	})
	for id, s := range snapshots {
		standsAlone := s.Head == "" && s.Commit == s.Whole() && len(s.Nested) == 0
		if id <= 0 || !s.Tree.Valid() || !standsAlone || s.Worktree != Imported || s.Format != store.Format {
			return nil, fmt.Errorf("snapshot %s is not one that tm bundle wrote", id)
		}
	}
	return snapshots, err
}
