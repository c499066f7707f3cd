package dropped

import (
	"context"
	"maps"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// ForkSubject starts the message of the commit that tm fork makes.
const ForkSubject = "Start fork "

// finder works out what was dropped between two states, which go with two snapshots of one working tree.
type finder struct {
	reader        snapshot.Reader
	repo          *gitexec.Repo
	old, now      state
	before, after *snapshot.Snapshot
}

func (f *finder) find(ctx context.Context) (items []Item, err error) {
	for _, find := range []func(context.Context) ([]Item, error){f.commits, f.stashes, f.staged} {
		found, err := find(ctx)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	missing, err := f.repo.Objects().Missing(ctx, hashes(items))
	return slices.DeleteFunc(items, func(it Item) bool { return missing[it.Hash] }), err
}

func (f *finder) commits(ctx context.Context) ([]Item, error) {
	var items []Item
	created := map[gitexec.Hash]bool{}
	for name, tip := range f.now.Branches {
		created[tip] = created[tip] || f.old.Branches[name] == ""
	}
	for _, name := range slices.Sorted(maps.Keys(f.old.Branches)) {
		switch was, is := f.old.Branches[name], f.now.Branches[name]; {
		case is == "" && !created[was]: // Otherwise it was renamed.
			items = append(items, Item{Kind: Branch, Branch: name, Hash: was})
		case is != "" && is != was:
			items = append(items, Item{Kind: Commits, Branch: name, Hash: was})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.old.Worktrees)) {
		was := f.old.Worktrees[name].Head
		if was != "" && was != f.now.Worktrees[name].Head && !slices.Contains(hashes(items), was) {
			items = append(items, Item{Kind: Commits, Hash: was})
		}
	}
	stranded, err := f.repo.History().Unreachable(ctx, hashes(items), false)
	commits := map[gitexec.Hash]gitexec.LogEntry{}
	for _, commit := range stranded {
		commits[commit.Hash] = commit
	}
	for i, it := range items {
		items[i].Count, items[i].Subject = countFrom(commits, it.Hash), cleaned(commits[it.Hash].Subject)
	}
	return slices.DeleteFunc(items, func(it Item) bool {
		if it.Kind == Commits && it.Count > 0 && f.reworded(ctx, it) {
			return true
		}
		// A branch of tm's own is no loss while it has no commit but the one that started a fork.
		ours := strings.HasPrefix(string(it.Branch), "tm/")
		onlyOurs := it.Count == 1 && strings.HasPrefix(it.Subject, ForkSubject)
		return it.Count == 0 && (it.Kind == Commits || ours) || ours && onlyOurs
	}), err
}

// reworded reports whether each of the item's commits has been replaced by one with the same files,
// as when a message is amended.
func (f *finder) reworded(ctx context.Context, it Item) bool {
	tip := f.now.Branches[it.Branch]
	if it.Branch == "" {
		tip = f.now.Worktrees[f.reader.Store.Worktree].Head
	}
	// A commit that some branch already had is not a replacement.
	if tip == "" || slices.Contains(slices.Collect(maps.Values(f.old.Branches)), tip) {
		return false
	}
	gone, goneErr := f.repo.History().TreesBetween(ctx, tip, it.Hash)
	gained, gainedErr := f.repo.History().TreesBetween(ctx, it.Hash, tip)
	kept := make(map[gitexec.Hash]bool, len(gained))
	for _, tree := range gained {
		kept[tree] = true
	}
	isLost := func(tree gitexec.Hash) bool { return !kept[tree] }
	return goneErr == nil && gainedErr == nil && !slices.ContainsFunc(gone, isLost)
}

func countFrom(commits map[gitexec.Hash]gitexec.LogEntry, tip gitexec.Hash) int {
	seen := map[gitexec.Hash]bool{}
	for queue := []gitexec.Hash{tip}; len(queue) > 0; queue = queue[1:] {
		if commit, ok := commits[queue[0]]; ok && !seen[commit.Hash] {
			seen[commit.Hash] = true
			queue = append(queue, commit.Parents...)
		}
	}
	return len(seen)
}

// staged finds content that has left the index and is in no snapshot, commit or stash.
func (f *finder) staged(ctx context.Context) (items []Item, err error) {
	was, is := f.old.Worktrees[f.reader.Store.Worktree], f.now.Worktrees[f.reader.Store.Worktree]
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(was.Staged)), func(path gitexec.Path) bool {
		return is.Staged[path].Hash == was.Staged[path].Hash
	})
	if len(paths) == 0 {
		return nil, nil
	}
	versions := func(repo *gitexec.Repo, tree gitexec.Hash) map[gitexec.Path]gitexec.Hash {
		blobs := map[gitexec.Path]gitexec.Hash{}
		if tree != "" { // What git cannot show is not relied on.
			_ = repo.Objects().ListTree(ctx, tree, paths, func(file gitexec.TreeFile) { blobs[file.Path] = file.Hash })
		}
		return blobs
	}
	committed, worked := versions(f.repo, is.Head), map[gitexec.Path]gitexec.Hash{}
	if f.before != nil {
		worked = versions(f.reader.Repo, f.before.Tree)
	}
	workedAfter := versions(f.reader.Repo, f.after.Tree)
	elsewhere := []map[gitexec.Path]gitexec.Hash{committed, worked, workedAfter}
	for _, stash := range f.now.Stashes {
		if !hasStash(f.old.Stashes, stash.Hash) && len(stash.Parents) > 1 {
			elsewhere = append(elsewhere, versions(f.repo, stash.Parents[1]))
		}
	}
	var committedBefore map[gitexec.Path]gitexec.Hash
	if was.Head != is.Head {
		committedBefore = versions(f.repo, was.Head)
	}
	for _, path := range paths {
		entry := was.Staged[path]
		// It is no loss if the working file was staged or committed in its place. That is normal use of the index.
		now := is.Staged[path]
		stagedOver := now.Exists() && (now.Hash == worked[path] || now.Hash == workedAfter[path])
		committedOver := was.Head != is.Head && worked[path] != "" &&
			committed[path] == worked[path] && committedBefore[path] != worked[path]
		hasEntry := func(blobs map[gitexec.Path]gitexec.Hash) bool { return blobs[path] == entry.Hash }
		if !stagedOver && !committedOver && !slices.ContainsFunc(elsewhere, hasEntry) {
			items = append(items, Item{Kind: Staged, Hash: entry.Hash, Path: path, Mode: entry.Mode})
		}
	}
	return items, context.Cause(ctx)
}
