// Package scratch rebuilds snapshots away from the user's folder, and runs commands so that nothing of them is left.
package scratch

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// Checkout holds one snapshot at a time. Going to the next costs only what differs, and leaves nothing of the last run.
type Checkout struct {
	// Root holds the files, and Temp is an empty folder for the commands that run there.
	Root, Temp string
	// Copied are the files that timemachine.verifyCopy has brought in.
	Copied []gitexec.Path

	manager *snapshot.Manager
	place  *place
	git    *gitexec.Checkout
	tree   gitexec.Hash
	// written stamps each file and folder that git wrote, by its path.
	written map[gitexec.Path]store.Stamp
	wanted  []gitexec.Path
}

// New makes an empty checkout. The caller must Close; if it is killed first, another process does that.
func New(ctx context.Context, m *snapshot.Manager) (*Checkout, error) {
	place, err := newPlace()
	if err != nil {
		return nil, err
	}
	// Tools often take a project's name from its folder.
	c := &Checkout{manager: m, place: place, Root: filepath.Join(place.dir, "in", filepath.Base(m.Repo.Root)), Temp: filepath.Join(place.dir, "tmp")}
	c.written, c.wanted = map[gitexec.Path]store.Stamp{}, filesToCopy(m)
	if err = os.MkdirAll(c.Root, 0o777); err == nil {
		c.git, err = m.Repo.NewCheckout(ctx, m.Git, filepath.Join(place.dir, "git"), c.Root)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close removes the checkout.
func (c *Checkout) Close() { c.place.remove() }

// Hold makes the checkout hold the snapshot and nothing else. After a failure it can only be closed.
func (c *Checkout) Hold(ctx context.Context, s *snapshot.Snapshot) error {
	stale := maps.Clone(c.written)
	siblings, _ := os.ReadDir(filepath.Dir(c.Root))
	err := errors.Join(removeAll(c.Temp), os.Mkdir(c.Temp, 0o700), c.sweep("", stale))
	for _, sibling := range siblings {
		if sibling.Name() != filepath.Base(c.Root) {
			err = errors.Join(err, removeAll(filepath.Join(filepath.Dir(c.Root), sibling.Name())))
		}
	}
	if err != nil {
		return err
	}
	if err := c.git.Switch(ctx, s.Whole()); err != nil {
		return err
	}
	switched := time.Now()
	err = c.manager.Repo.Differ().DiffTrees(ctx, []gitexec.TreePair{{Old: c.tree, New: s.Tree}}, nil, func(_ int, d gitexec.Difference) {
		for path := d.Path; path != ""; path = path.Dir() {
			stale[path] = store.Stamp{}
		}
	})
	if err != nil {
		return err
	}
	for path := range stale {
		if c.written[path] = store.StampOf(filepath.Join(c.Root, string(path))); c.written[path] == (store.Stamp{}) {
			delete(c.written, path)
		}
	}
	c.tree = s.Tree
	if err := c.addTheRest(ctx, s); err != nil {
		return err
	}
	const tick = 15 * time.Millisecond // A write within one tick of git's would not change a stamp.
	time.Sleep(tick - time.Since(switched))
	return nil
}

// sweep removes all that is not as git wrote it, and takes what is off the stale list.
// Git's own clean would pass over a nested .git, and over changed permissions.
func (c *Checkout) sweep(dir gitexec.Path, stale map[gitexec.Path]store.Stamp) error {
	entries, err := os.ReadDir(filepath.Join(c.Root, string(dir)))
	for _, entry := range entries {
		path := gitexec.Path(filepath.Join(string(dir), entry.Name()))
		abs := c.Root + "/" + string(path)
		switch was, now := c.written[path], store.StampOf(abs); {
		case now.Mode.IsDir() && now.Mode == was.Mode:
			delete(stale, path)
			err = errors.Join(err, c.sweep(path, stale))
		case now == was:
			delete(stale, path)
		default:
			err = errors.Join(err, removeAll(abs))
		}
	}
	return err
}

// addTheRest writes what is not in the snapshot's blobs as it is. The next sweep removes it.
func (c *Checkout) addTheRest(ctx context.Context, s *snapshot.Snapshot) error {
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if len(s.Filtered) > 0 {
		files, err := c.manager.Reader().Files(ctx, s, slices.Collect(maps.Keys(s.Filtered)))
		for path, file := range files {
			err = errors.Join(err, c.manager.Reader().WriteInto(ctx, root, path, file))
		}
		if err != nil {
			return err
		}
	}
	// A file that the snapshot vouches for is what is being checked, so it is never replaced.
	c.Copied = slices.DeleteFunc(slices.Clone(c.wanted), func(path gitexec.Path) bool {
		return c.written[path] != store.Stamp{} && s.Lacks(path) == ""
	})
	for _, path := range c.Copied {
		if err := c.manager.Reader().CopyInto(root, path); err != nil {
			return err
		}
	}
	return nil
}

// filesToCopy lists the working files that timemachine.verifyCopy names.
func filesToCopy(m *snapshot.Manager) (paths []gitexec.Path) {
	globs := m.Settings.VerifyCopy
	for _, root := range slices.Compact(slices.Sorted(slices.Values(globs.Roots()))) {
		_ = filepath.WalkDir(m.Repo.Abs(root), func(file string, entry fs.DirEntry, err error) error {
			rel, inside := m.Repo.Relative(file)
			if err != nil || !inside || entry.Name() == ".git" && entry.IsDir() {
				return filepath.SkipDir
			}
			if _, named := globs.Match(rel); named && entry.Type()&^fs.ModeSymlink == 0 && gitexec.Path(rel).Storable(gitexec.Regular) {
				paths = append(paths, gitexec.Path(rel))
			}
			return nil
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}
