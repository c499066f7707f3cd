package dropped

import (
	"context"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// Versions are the blobs that git holds for each path outside HEAD: in stashes, on other branches or in submodules.
// If such a version leaves the working tree, nothing is lost.
type Versions map[gitexec.Path][]gitexec.Hash

// Has reports whether git holds this blob for the path.
func (v Versions) Has(path gitexec.Path, blob gitexec.Hash) bool {
	return slices.Contains(v[path], blob)
}

// AddSubmodules adds the committed files of the snapshot's submodules that `git submodule deinit` has emptied since.
func (v Versions) AddSubmodules(ctx context.Context, m *snapshot.Manager, before *snapshot.Snapshot) {
	for root, head := range before.Nested {
		if repo := m.Repo.DeinitedSubmodule(root); repo != nil && head != "" {
			_ = repo.Objects().ListTree(ctx, head, nil, func(file gitexec.TreeFile) {
				path := root + "/" + file.Path
				v[path] = append(v[path], file.Hash)
			})
		}
	}
}

// FindVersions looks for the paths in the latest stashes, and at the tips of the latest branches. It leaves out
// whatever git cannot read.
func FindVersions(ctx context.Context, repo *gitexec.Repo, head gitexec.Hash, paths []gitexec.Path) Versions {
	const most = 10
	found, project := Versions{}, repo.Project()
	if !repo.HasGit() || len(paths) == 0 {
		return found
	}
	tips, _ := project.History().LatestBranches(ctx, most)
	stashes, _ := project.History().Stashes(ctx)
	for _, stash := range stashes[:min(most, len(stashes))] {
		tips = append(append(tips, stash.Hash), stash.Parents[min(len(stash.Parents), untrackedFiles):]...)
	}
	names := []string{string(head) + "^{tree}"}
	for _, tip := range tips {
		names = append(names, string(tip)+"^{tree}")
	}
	trees, err := project.RefStore().Resolve(ctx, names...)
	if err != nil {
		return found
	}
	var pairs []gitexec.TreePair
	for _, tree := range trees[1:] {
		pairs = append(pairs, gitexec.TreePair{Old: trees[0], New: tree})
	}
	_ = project.Differ().DiffTrees(ctx, pairs, paths, func(_ int, d gitexec.Difference) {
		found[d.Path] = append(found[d.Path], d.New.Hash)
	})
	return found
}
