package dropped

import (
	"context"
	"maps"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// Discard is uncommitted edits that git overwrote with versions of its own.
type Discard struct {
	// Last is the snapshot that holds them, and Files are their blobs.
	Last  snapshot.ID                   `json:"last"`
	Files map[gitexec.Path]gitexec.Hash `json:"files"`
}

// discarded finds the edits that git overwrote, among the changes from one snapshot to the next. It returns nil if
// there are none.
func (f *finder) discarded(ctx context.Context, changes []snapshot.Change) (*Discard, error) {
	now := map[gitexec.Path]gitexec.Entry{}
	for _, c := range changes {
		if !snapshot.Created(c) && !snapshot.Deleted(c) {
			now[c.Path] = c.New.Entry
		}
	}
	if len(now) == 0 {
		return nil, nil
	}
	paths := slices.Collect(maps.Keys(now))
	edits, err := f.reader.Uncommitted(ctx, f.before, paths)
	if err != nil || len(edits) == 0 {
		return nil, err
	}
	checkedOut, err := f.checkedOut(ctx, paths)
	if err != nil {
		return nil, err
	}
	staged := f.old.Worktrees[f.reader.Store.Worktree].Staged
	edits = slices.DeleteFunc(edits, func(edit snapshot.Change) bool {
		is := now[edit.Path].Hash
		return is == edit.New.Hash || is != edit.Old.Hash && is != staged[edit.Path].Hash && !checkedOut(edit.Path)
	})
	d := &Discard{Last: f.before.ID, Files: map[gitexec.Path]gitexec.Hash{}}
	inGit := FindVersions(ctx, f.reader.Repo, f.after.Head, snapshot.Paths(edits, nil))
	for _, edit := range edits {
		if !inGit.Has(edit.Path, edit.New.Hash) {
			d.Files[edit.Path] = edit.New.Hash
		}
	}
	if len(d.Files) == 0 {
		return nil, nil
	}
	return d, nil
}

// checkedOut returns a test for the files that match HEAD, if HEAD has moved to an older commit. A new commit does
// not count: it may have the edits, in the form that a formatter or a rebase gave them.
func (f *finder) checkedOut(ctx context.Context, paths []gitexec.Path) (func(gitexec.Path) bool, error) {
	var made time.Time
	if f.after.Head != f.before.Head && f.after.Head != "" {
		_ = f.repo.Objects().ReadCommits(ctx, []gitexec.Hash{f.after.Head}, func(_ int, head gitexec.Commit) {
			made = head.Time
		})
	}
	if made.IsZero() || made.Unix() >= f.before.ID.Time().Unix() {
		return func(gitexec.Path) bool { return false }, nil
	}
	changes, err := f.reader.Uncommitted(ctx, f.after, paths)
	differs := map[gitexec.Path]bool{}
	for _, change := range changes {
		differs[change.Path] = true
	}
	return func(path gitexec.Path) bool { return !differs[path] }, err
}

// Discards lists this working tree's discards, including one that no hook has seen yet. It writes nothing.
func Discards(
	ctx context.Context, m *snapshot.Manager, last, present *snapshot.Snapshot,
) (discards []*Discard, err error) {
	for _, d := range all(m.Store) {
		if d.Discard != nil && d.Worktree == m.Store.Worktree {
			discards = append(discards, d.Discard)
		}
	}
	if last == nil || last.Tree == present.Tree || !m.Repo.HasGit() {
		return discards, nil
	}
	changes, err := m.Reader().Diff(ctx, last, present, nil)
	if err != nil {
		return nil, err
	}
	f := &finder{reader: m.Reader(), repo: m.Repo.Project(), old: readState(m.Store), before: last, after: present}
	unseen, err := f.discarded(ctx, changes)
	if unseen != nil {
		discards = append(discards, unseen)
	}
	return discards, err
}
