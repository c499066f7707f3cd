package dropped

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

// Loss is something dropped that git still does not have back.
type Loss struct {
	Item
	Time time.Time `json:"time"`
	// Command is the git command that brings it back. It changes no working file.
	Command string `json:"command"`
}

// Lost lists the losses, the latest first, with those that no hook has seen yet. It writes nothing.
func Lost(ctx context.Context, m *snapshot.Manager, last, present *snapshot.Snapshot) (losses []Loss, err error) {
	if !m.Repo.HasGit() {
		return nil, nil
	}
	f := &finder{reader: m.Reader(), repo: m.Repo.Project(), old: readState(m.Store), before: last, after: present}
	if f.now, _, err = f.old.refreshed(ctx, m.Reader(), present.Head); err != nil {
		return nil, err
	}
	unseen := &Drop{ID: snapshot.ID(time.Now().UnixMilli()), Worktree: m.Store.Worktree}
	if unseen.Items, err = f.find(ctx); err != nil {
		return nil, err
	}
	drops, listed := append(all(m.Store), unseen), map[string]bool{}
	isBack, missing, err := f.regained(ctx, drops)
	for _, d := range slices.Backward(drops) {
		pack := d.path(m.Store, ".pack")
		for _, it := range d.Items {
			it = it.available(missing)
			key := fmt.Sprint(it.Kind, it.Hash, it.Branch, it.Path)
			if listed[key] || it.Kind == Staged && d.Worktree != m.Store.Worktree || !missing[it.Hash] && isBack(it) {
				continue
			}
			loss := Loss{Item: it, Time: d.ID.Time(), Command: f.now.commandFor(it)}
			if store.Exists(pack) {
				loss.Command = "git unpack-objects <" + text.Shell(pack) + " && " + loss.Command
			} else if missing[it.Hash] {
				continue
			}
			listed[key], losses = true, append(losses, loss)
		}
	}
	return losses, err
}

// regained returns a test for the items that the user has back, and the set of objects that git gc has removed.
func (f *finder) regained(
	ctx context.Context, drops []*Drop,
) (isBack func(Item) bool, missing map[gitexec.Hash]bool, err error) {
	var items []Item
	var paths []gitexec.Path
	for _, d := range drops {
		items = append(items, d.Items...)
	}
	for _, it := range items {
		if it.Kind == Staged {
			paths = append(paths, it.Path)
		}
	}
	here := f.now.Worktrees[f.reader.Store.Worktree]
	committed, stranded := map[gitexec.Path]gitexec.Hash{}, map[gitexec.Hash]bool{}
	if len(paths) > 0 && here.Head != "" { // Where git cannot say, they are listed.
		_ = f.repo.Objects().ListTree(ctx, here.Head, paths, func(file gitexec.TreeFile) {
			committed[file.Path] = file.Hash
		})
	}
	commits, err := f.repo.History().Unreachable(ctx, hashes(items, Branch, Commits), true)
	for _, commit := range commits {
		stranded[commit.Hash] = true
	}
	if err == nil {
		missing, err = f.repo.Objects().Missing(ctx, append(hashes(items), keptHashes(items, Stash)...))
	}
	return func(it Item) bool {
		switch it.Kind {
		case Staged:
			return here.Staged[it.Path].Hash == it.Hash || committed[it.Path] == it.Hash
		case Stash:
			return hasStash(f.now.Stashes, it.Hash) || f.applied(ctx, it.Hash)
		case Branch:
			underAnotherName := it.Count > 0 && slices.Contains(slices.Collect(maps.Values(f.now.Branches)), it.Hash)
			return !stranded[it.Hash] && (f.now.Branches[it.Branch] != "" || underAnotherName)
		default:
			return !stranded[it.Hash]
		}
	}, missing, err
}

func (s state) commandFor(it Item) string {
	switch it.Kind {
	case Staged:
		return "git update-index --add --cacheinfo " + text.Shell(fmt.Sprintf("%s,%s,%s", it.Mode, it.Hash, it.Path))
	case Stash:
		return fmt.Sprintf("git stash store -m %s %.12s", text.Shell(it.Subject), it.Hash)
	}
	name := it.Branch
	taken := func(other gitexec.Path) bool { return other.Within(name) || name.Within(other) }
	if it.Kind != Branch || slices.ContainsFunc(slices.Collect(maps.Keys(s.Branches)), taken) {
		name = gitexec.Path(fmt.Sprintf("rescued-%.8s", it.Hash))
	}
	return fmt.Sprintf("git branch %s %.12s", text.Shell(name), it.Hash)
}
