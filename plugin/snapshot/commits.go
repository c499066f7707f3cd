package snapshot

import (
	"context"
	"slices"
	"strings"

	"timemachine/gitexec"
)

// FindCommit returns the commit of the project that a name such as HEAD~2 stands for, or "".
func (r Reader) FindCommit(ctx context.Context, name string) gitexec.Hash {
	if !r.Repo.HasGit() || name == "" || strings.ContainsAny(name, ":\n") {
		return ""
	}
	found, err := r.Repo.Project().RefStore().Resolve(ctx, name+"^{commit}")
	if err != nil {
		return ""
	}
	return found[0]
}

// SinceCommit lists how a snapshot differs from a commit, within the paths if there are any. It skips a file that
// differs only by git's conversions: the file on disk matches the snapshot, and git add would give the commit's
// blob.
func (r Reader) SinceCommit(
	ctx context.Context, commit gitexec.Hash, s *Snapshot, paths []gitexec.Path,
) ([]Change, error) {
	onCommit := *s
	onCommit.Head = commit
	changes, err := r.Uncommitted(ctx, &onCommit, paths)
	if err != nil {
		return nil, err
	}
	edited := Paths(changes, func(c Change) bool {
		return c.Old.Mode == c.New.Mode && c.New.Mode.IsFile() && s.NestedRoot(c.Path) == "" && r.isFile(c.Path)
	})
	added := map[gitexec.Path]gitexec.Hash{}
	hashes, _ := r.Repo.Project().Filters().HashFiles(ctx, edited) // Where git cannot say, they differ.
	for i, hash := range hashes {
		added[edited[i]] = hash
	}
	return slices.DeleteFunc(changes, func(c Change) bool {
		if !c.Old.Exists() || added[c.Path] != c.Old.Hash {
			return false
		}
		onDisk, _ := r.MatchesDisk(ctx, c.Path, c.New)
		return onDisk
	}), nil
}
