package snapshot

import (
	"context"
	"errors"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// seed describes the private index, which is a copy of the user's.
type seed struct {
	Head                    gitexec.Hash
	UserIndex, PrivateIndex store.Stamp
	Shape                   uint64
	Files                   int
	// Sparse says that some tracked files are absent on purpose.
	Sparse bool
	// Hidden are paths that a scan will not list although they may differ from HEAD, with
	// HEAD's entry: git converted them on their way in. Unmerged
	// and intent-to-add paths are here too, since a scan does not give HEAD's entry for them.
	Hidden map[gitexec.Path]gitexec.Entry
	// Gitlinks are HEAD's submodules, whose files a scan does not look at.
	Gitlinks map[gitexec.Path]gitexec.Entry
	// Embedded are folders with a .git that git scans as ordinary ones.
	Embedded []gitexec.Path
	Tracked  trackedFiles
}

// intact reports whether the private index is the one that the seed describes.
func (k *Keeper) intact(s seed) bool {
	return s.PrivateIndex != store.Stamp{} && s.PrivateIndex == store.StampOf(k.private.IndexPath())
}

// sameShape reports whether the private index still serves: the user's has at most been refreshed or staged to.
func (k *Keeper) sameShape(ctx context.Context, s *seed) bool {
	userIndex := store.StampOf(k.Repo.Index().Path())
	if userIndex == s.UserIndex {
		return true
	}
	index, err := k.private.CopyIndex(ctx, s.Head)
	if err != nil || index.Discard() != nil || index.Shape != s.Shape {
		return false
	}
	s.UserIndex = userIndex
	return true
}

// reseed scans the working tree from a new copy of the user's index.
func (k *Keeper) reseed(ctx context.Context, s *seed, head gitexec.Hash) (*gitexec.Status, error) {
	if _, err := k.private.SetHead(head); err != nil {
		return nil, err
	}
	userIndex := store.StampOf(k.Repo.Index().Path())
	index, err := k.private.CopyIndex(ctx, head)
	if err != nil {
		return nil, err
	}
	if err := index.Install(ctx); err != nil {
		return nil, err
	}
	empty, gitlinks := map[gitexec.Path]bool{}, map[gitexec.Path]gitexec.Entry{}
	tracked := k.newTrackedSurvey()
	waitForHidden := background(func() (map[gitexec.Path]gitexec.Entry, error) {
		return k.findHidden(ctx, head, index.Unmerged, empty, gitlinks, tracked)
	})
	status, err := k.private.Status(ctx)
	hidden, hiddenErr := waitForHidden()
	if err != nil || hiddenErr != nil {
		return nil, errors.Join(err, hiddenErr)
	}
	for path := range hidden {
		if _, listed := status.Dirty[path]; listed && !index.Unmerged[path] {
			delete(hidden, path)
		}
	}
	nothing := k.Git.ObjectFormat().EmptyBlob()
	for _, path := range status.Unstaged {
		if base := status.Dirty[path].Base; !base.Exists() || base.Hash == nothing && !empty[path] {
			hidden[path] = gitexec.Entry{}
		}
	}
	*s = seed{
		Head: head, UserIndex: userIndex, Shape: index.Shape, Files: index.Files, Sparse: index.Sparse,
		Hidden: hidden, Gitlinks: gitlinks, Embedded: k.embedded(status), Tracked: tracked.result(),
	}
	return status, nil
}

// findHidden looks for files that the user's index calls clean although their bytes are
// not their blob's. Line endings show in the size; a filter or an encoding may not.
// On the way it notes HEAD's empty files and submodules, and has tracked look at each file.
func (k *Keeper) findHidden(ctx context.Context, head gitexec.Hash, unmerged, empty map[gitexec.Path]bool, gitlinks map[gitexec.Path]gitexec.Entry, tracked *trackedSurvey) (map[gitexec.Path]gitexec.Entry, error) {
	hidden := map[gitexec.Path]gitexec.Entry{}
	if head == "" {
		return hidden, nil
	}
	var attributeFiles []gitexec.Path
	err := k.private.ListSizes(ctx, head, func(file gitexec.TreeFile) {
		if file.Path.Base() == ".gitattributes" {
			attributeFiles = append(attributeFiles, file.Path)
		}
		if file.Size == 0 {
			empty[file.Path] = true
		}
		if file.Mode == gitexec.Gitlink {
			gitlinks[file.Path] = file.Entry
		}
		info, err := tracked.add(file)
		if unmerged[file.Path] || err == nil && file.Mode != gitexec.Gitlink && info.Size() != file.Size {
			hidden[file.Path] = file.Entry
		}
	})
	if err != nil {
		return nil, err
	}
	const anySize, lfsPointer = 1 << 62, 200
	if k.Repo.Filters().AttributesMention(k.Git, attributeFiles, "working-tree-encoding") {
		err = k.hideByAttribute(ctx, head, "working-tree-encoding", anySize, hidden)
	}
	if len(k.keptFilters()) > 0 {
		err = errors.Join(err, k.hideByAttribute(ctx, head, "filter", anySize, hidden))
	} else if len(k.Git.Filters()) > 0 && k.Repo.Filters().AttributesMention(k.Git, attributeFiles, "filter") {
		err = errors.Join(err, k.hideByAttribute(ctx, head, "filter", lfsPointer, hidden))
	}
	return hidden, err
}

func (k *Keeper) hideByAttribute(ctx context.Context, head gitexec.Hash, name string, largest int64, hidden map[gitexec.Path]gitexec.Entry) error {
	entries := map[gitexec.Path]gitexec.Entry{}
	var paths []gitexec.Path
	err := k.private.ListSizes(ctx, head, func(file gitexec.TreeFile) {
		if file.Mode.IsFile() && file.Size <= largest {
			entries[file.Path], paths = file.Entry, append(paths, file.Path)
		}
	})
	if err != nil {
		return err
	}
	values, err := k.Repo.Filters().Attribute(ctx, name, paths)
	for path := range values {
		if store.Exists(k.Repo.Abs(string(path))) {
			hidden[path] = entries[path]
		}
	}
	return err
}

// embedded lists the folders at which the scan disagrees with the disk about being a
// repository. Git's untracked cache does not notice a folder gaining or losing its .git.
func (k *Keeper) embedded(status *gitexec.Status) (dirs []gitexec.Path) {
	isRepository := func(dir gitexec.Path) bool {
		_, ok := gitexec.GitDirOf(k.Repo.Abs(string(dir)))
		return ok
	}
	for _, dir := range status.Repositories {
		if !isRepository(dir) {
			dirs = append(dirs, dir)
		}
	}
	seen := map[gitexec.Path]bool{"": true}
	for path := range status.Dirty {
		for dir := path.Dir(); !seen[dir]; dir = dir.Dir() {
			if seen[dir] = true; isRepository(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	slices.Sort(dirs)
	return dirs
}
