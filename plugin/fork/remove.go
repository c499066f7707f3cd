package fork

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// tokenFile identifies the fork's worktree. It is in git's folder for that worktree, so it goes when git forgets
// the worktree. A path or a name would prove nothing: git gives both to the next worktree that asks.
const tokenFile = "timemachine-fork"

func (f *Fork) gitName() string { return strings.TrimPrefix(f.Worktree, store.Linked) }

func (f *Fork) gitPath(s *store.Store, name string) string {
	return filepath.Join(s.Repo.CommonDir, "worktrees", f.gitName(), name)
}

// claim marks the worktree that was just added at the fork's folder as the fork.
func (f *Fork) claim() error {
	s, err := store.Open(f.Dir)
	if err != nil {
		return err
	}
	f.Worktree, f.Token = s.Worktree, rand.Text()
	return store.WriteBytesDurably(f.gitPath(s, tokenFile), []byte(f.Token))
}

// worktreeAdded is when git added the worktree that now has the fork's name. Git writes commondir only once.
func (f *Fork) worktreeAdded(s *store.Store) (added time.Time, exists bool) {
	stamp := store.StampOf(f.gitPath(s, "commondir"))
	return time.Unix(0, stamp.Modified), stamp != store.Stamp{}
}

// ownsWorktree reports whether the worktree that git knows by the fork's name is the one that Make added.
func (f *Fork) ownsWorktree(s *store.Store) bool {
	if f.Token == "" { // The record is older than tokens.
		added, exists := f.worktreeAdded(s)
		return exists && added.Before(f.Made)
	}
	token, _ := os.ReadFile(f.gitPath(s, tokenFile))
	return string(token) == f.Token
}

// follow finds the fork after `git worktree move`.
func (f *Fork) follow(s *store.Store) {
	if root := s.Repo.Worktrees().LinkedRoot(f.gitName()); root != "" && f.Saved == "" && f.ownsWorktree(s) {
		f.Dir = root
	}
}

// open returns the store of the fork's folder, or nil if the folder is not provably the fork.
func (f *Fork) open() *store.Store {
	s, err := store.Open(f.Dir)
	if err != nil || s.Repo.Root != f.Dir || s.Worktree != f.Worktree || !f.ownsWorktree(s) ||
		f.project != "" && s.Dir != f.project {
		return nil
	}
	return s
}

// Exists reports whether the fork is still at its folder. If not, Remove deletes no file.
func (f *Fork) Exists() bool { return f.open() != nil }

// Remove makes a save point of the fork's files, and deletes its folder. Its branch goes too, unless it has moved on
// or is checked out. Whatever else has taken the fork's place stays.
func (f *Fork) Remove(ctx context.Context, m *snapshot.Manager) error {
	state, err := f.State(ctx, m)
	if err != nil {
		return err
	}
	unlock, err := m.Store.Lock(ctx, store.SnapshotLock)
	if err != nil {
		return err
	}
	defer unlock()
	if err := m.Reader().CheckIntact(ctx, state); err != nil && f.Exists() {
		return advice.Corrupt.Errorf(advice.Damaged, "fork %s cannot be saved, so nothing was removed: %w", f.Name, err)
	}
	point, err := m.Pinner().Save(ctx, state, "fork "+f.Name)
	if err != nil {
		return err
	}
	if err := f.removeWorktree(ctx, m.Store); err != nil {
		return err
	}
	f.Saved, f.Removed = point.Name, time.Now()
	return f.Keep(m.Store)
}

func (f *Fork) removeWorktree(ctx context.Context, s *store.Store) error {
	switch {
	case f.Exists():
		if err := s.Repo.Worktrees().Remove(ctx, f.Dir); err != nil {
			return err
		}
	case f.ownsWorktree(s) && !store.Exists(f.Dir):
		_ = s.Repo.Worktrees().Remove(ctx, f.Dir) // Only git's entry is left, which git prunes in time anyway.
	}
	project, ref := s.Repo.Project(), "refs/heads/"+f.Branch
	tip, err := project.RefStore().Resolve(ctx, ref)
	if err != nil || tip[0] != f.Commit {
		return err
	}
	if inUse, err := project.Worktrees().IsCheckedOut(ctx, ref); inUse || err != nil {
		return err
	}
	f.Branch = ""
	return project.RefStore().Update(ctx, gitexec.RefUpdate{Ref: gitexec.Ref{Name: ref}, Old: f.Commit})
}
