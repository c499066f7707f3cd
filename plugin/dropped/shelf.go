package dropped

import (
	"context"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// Shelf is the versions of files that git holds away from HEAD, so that their leaving the working tree is no loss.
type Shelf map[gitexec.Path][]gitexec.Hash

// Has reports whether the version is among them.
func (s Shelf) Has(path gitexec.Path, blob gitexec.Hash) bool { return slices.Contains(s[path], blob) }

// AddSubmodules adds the committed files of those of the snapshot's submodules that git has put away since.
func (s Shelf) AddSubmodules(ctx context.Context, m *snapshot.Manager, before *snapshot.Snapshot) {
	for root, head := range before.Nested {
		if repo := m.Repo.DeinitedSubmodule(root); repo != nil && head != "" {
			_ = repo.Objects().ListTree(ctx, head, nil, func(file gitexec.TreeFile) {
				path := root + "/" + file.Path
				s[path] = append(s[path], file.Hash)
			})
		}
	}
}

// Shelved looks for the paths in the latest stashes, and at the tips of the latest branches.
// What git cannot show is not relied on.
func Shelved(ctx context.Context, m *snapshot.Manager, head gitexec.Hash, paths []gitexec.Path) Shelf {
	const most = 10
	shelf, repo := Shelf{}, m.Repo.Project()
	if !m.Repo.HasGit() || len(paths) == 0 {
		return shelf
	}
	tips, _ := repo.History().LatestBranches(ctx, most)
	stashes, _ := repo.History().Stashes(ctx)
	for _, stash := range stashes[:min(most, len(stashes))] {
		tips = append(append(tips, stash.Hash), stash.Parents[min(len(stash.Parents), untrackedFiles):]...)
	}
	names := []string{string(head) + "^{tree}"}
	for _, tip := range tips {
		names = append(names, string(tip)+"^{tree}")
	}
	trees, err := repo.RefStore().Resolve(ctx, names...)
	if err != nil {
		return shelf
	}
	var pairs []gitexec.TreePair
	for _, tree := range trees[1:] {
		pairs = append(pairs, gitexec.TreePair{Old: trees[0], New: tree})
	}
	_ = repo.Differ().DiffTrees(ctx, pairs, paths, func(_ int, d gitexec.Difference) { shelf[d.Path] = append(shelf[d.Path], d.New.Hash) })
	return shelf
}
