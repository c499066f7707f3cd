package snapshot

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// folder is the verdict on a path that git tracks or lists, and that is a folder on disk.
// A submodule or nested repository is left for enter to list.
func (s *survey) folder(ctx context.Context, path gitexec.Path, it item, linked bool) (item, error) {
	repo := s.Repo.NestedAt(path)
	if repo == nil && it.Base.Mode != gitexec.Gitlink && !linked {
		return s.gone(path, it), nil
	}
	if it.Base.Mode == gitexec.Gitlink {
		it.File.Entry = it.Base
	}
	if repo == nil { // A submodule that is not checked out, or that has lost its .git.
		if entries, _ := os.ReadDir(s.Repo.Abs(string(path))); len(entries) == 0 {
			return it, nil
		}
	} else {
		// Moving HEAD takes a lock in the git directory, which changes its stamp.
		it.Stamp = store.StampOf(repo.GitDir)
		it.Settled = it.Stamp.SettledBy(s.started)
		if old := s.old[path]; s.unchanged(old, it) {
			it.File = old.File
		} else if head, err := repo.History().Head(ctx); err != nil {
			return it, err
		} else if it.File = (File{}); len(head) == len(s.Git.ObjectFormat().EmptyTree()) && path.Storable(gitexec.Gitlink) {
			it.File.Entry = gitexec.Entry{Mode: gitexec.Gitlink, Hash: head}
		}
	}
	if repo != nil && repo.CommonDir == s.Repo.CommonDir { // A linked worktree has snapshots of its own.
		it.Left = Nested
	} else if _, excluded := s.Settings.Exclude.Match(string(path)); excluded {
		it.Left = Excluded
	} else if !path.Storable(gitexec.Gitlink) {
		it.Left = BadName
	} else {
		s.unentered = append(s.unentered, path)
	}
	return it, nil
}

// enter judges all the files of a nested repository, committed ones too: its .git can be deleted with them.
func (s *survey) enter(ctx context.Context, root gitexec.Path) error {
	repo, it := s.Repo.NestedAt(root), s.items[root]
	if repo == nil {
		repo = s.private.AsRepository(root)
	}
	listed, err := repo.Index().ListAll(ctx, s.includedIn(root), func(path gitexec.Path) bool {
		_, included := s.Settings.Include.Match(string(root + "/" + path))
		return included
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		it.Left = Nested
		s.items[root] = it
		return nil
	}
	status, disk := &gitexec.Status{Dirty: make(map[gitexec.Path]gitexec.Dirty, len(listed.Dirty))}, s.Repo.Disk()
	for _, path := range listed.Unreadable {
		status.Unreadable = append(status.Unreadable, root+"/"+path)
	}
	var doubtful []gitexec.Path
	for path, dirty := range listed.Dirty {
		whole := root + "/" + path
		if !disk.IsFolder(whole.Dir()) { // An index can name files behind a link.
			continue
		}
		dirty.Base = s.items[whole].Base
		status.Dirty[whole] = dirty
		if s.secretUnlessCommitted(whole) {
			doubtful = append(doubtful, path)
		}
	}
	committed := map[gitexec.Path]bool{}
	if len(doubtful) > 0 { // Where git cannot say, they stay secret.
		_ = repo.Objects().ListTree(ctx, "HEAD", doubtful, func(file gitexec.TreeFile) { committed[root+"/"+file.Path] = true })
	}
	first := len(s.unread)
	if err := s.judgeEach(ctx, status, func(path gitexec.Path) item { return item{Inner: true, Committed: committed[path]} }); err != nil {
		return err
	}
	it.Entered = true
	s.items[root] = it
	return s.leaveOutEncrypted(ctx, repo, root, first)
}

func (s *survey) secretUnlessCommitted(path gitexec.Path) bool {
	if !strings.Contains(strings.ToLower(string(path)), "credentials") {
		return false
	}
	_, secret := s.Settings.Secrets.Match(string(path), true)
	return !secret
}

// includedIn lists the folders of a nested repository in which timemachine.include can match.
func (s *survey) includedIn(root gitexec.Path) (dirs []gitexec.Path) {
	for _, included := range s.Settings.Include.Roots() {
		if dir := gitexec.Path(included); root.Within(dir) {
			return []gitexec.Path{""}
		} else if dir.Within(root) {
			dirs = append(dirs, dir[len(root)+1:])
		}
	}
	return dirs
}

// leaveOutEncrypted takes off s.unread[first:] the files that the nested repository's filters hide.
func (s *survey) leaveOutEncrypted(ctx context.Context, repo *gitexec.Repo, root gitexec.Path, first int) error {
	paths := make([]gitexec.Path, len(s.unread)-first)
	for i, path := range s.unread[first:] {
		paths[i] = path[len(root)+1:]
	}
	filters, err := repo.Filters().Attribute(ctx, "filter", paths)
	if maps.DeleteFunc(filters, func(_ gitexec.Path, name string) bool { return name == "lfs" }); err != nil || len(filters) == 0 {
		return err
	}
	config, _, err := repo.Config(ctx)
	commands := config.Filters()
	s.unread = slices.DeleteFunc(s.unread, func(path gitexec.Path) bool {
		inside, ok := strings.CutPrefix(string(path), string(root)+"/")
		name := filters[gitexec.Path(inside)]
		if !ok || commands[name] == "" || !encrypts(name+" "+commands[name]) {
			return false
		}
		s.items[path] = s.items[path].leftOut(Encrypted)
		return true
	})
	return err
}

// NestedRoot is the innermost nested repository of the snapshot that holds the path, or "".
func (s *Snapshot) NestedRoot(path gitexec.Path) gitexec.Path {
	for dir := path.Dir(); len(s.Nested) > 0 && dir != ""; dir = dir.Dir() {
		if _, ok := s.Nested[dir]; ok {
			return dir
		}
	}
	return ""
}

// Covers reports whether the working tree's last snapshot took in the nested repository at that real path.
// It starts no process.
func Covers(s *store.Store, root string) bool {
	rel, inside := s.Repo.Relative(root)
	if !inside {
		return false
	}
	last := loadCache(s).Last
	if last == nil {
		return false
	}
	_, covered := last.Nested[gitexec.Path(rel)]
	return covered
}

// Covering is the store that records a working tree: its own if it has one, else that of a repository around it which does.
func Covering(s *store.Store) *store.Store {
	for outer := s; !store.Exists(outer.Dir); {
		next, err := store.Open(outer.Repo.Abs(".."))
		if err != nil || next.Repo.Root == outer.Repo.Root {
			break
		}
		if outer = next; Covers(outer, s.Repo.Root) {
			return outer
		}
	}
	return s
}

// againstNestedHeads turns the nested files, which are all new to the outer HEAD, into changes from their own
// repositories' commits. Where a repository has gone, its files stay new: nothing else has them.
func (k *Keeper) againstNestedHeads(ctx context.Context, s *Snapshot, changes []Change, paths []gitexec.Path) []Change {
	committed, chosen := map[gitexec.Path]gitexec.Entry{}, gitexec.Within(paths)
	for root, head := range s.Nested {
		repo := k.Repo.NestedAt(root)
		if repo == nil || head == "" || !chosen(root) && !slices.ContainsFunc(paths, func(path gitexec.Path) bool { return path.Within(root) }) {
			continue
		}
		_ = repo.Objects().ListTree(ctx, head, nil, func(file gitexec.TreeFile) {
			if path := root + "/" + file.Path; chosen(path) && file.Mode != gitexec.Gitlink && s.Lacks(path) == "" {
				committed[path] = file.Entry
			}
		})
	}
	if len(committed) == 0 {
		return changes
	}
	for i, change := range changes {
		if entry, ok := committed[change.Path]; ok {
			changes[i].Old = File{Entry: entry}
			delete(committed, change.Path)
		}
	}
	for path, entry := range committed {
		changes = append(changes, Change{Path: path, Old: File{Entry: entry}})
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Old.Entry == c.New.Entry })
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return changes
}
