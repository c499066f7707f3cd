package restore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
)

// applier carries out changes in two steps. It first writes every new version beside its
// place, where a full disk or a missing object costs nothing; then it only renames and removes.
type applier struct {
	keeper  *snapshot.Keeper
	root    *os.Root
	changes []snapshot.Change
	// staged is the temporary file of each change that has one.
	staged []string
	// modes are the permission bits to give files, which are otherwise the replaced file's.
	modes map[gitexec.Path]fs.FileMode
	done  []snapshot.Change
}

// errRollback marks a failure that left some of the changes in place.
var errRollback = errors.New("could not undo the part that was done")

// apply makes all of the changes or none.
func apply(ctx context.Context, k *snapshot.Keeper, changes []snapshot.Change) error {
	root, err := os.OpenRoot(k.Repo.Root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	a := &applier{keeper: k, root: root, changes: changes, modes: map[gitexec.Path]fs.FileMode{}}
	if err = a.run(ctx); err == nil || len(a.done) == 0 {
		return err
	}
	back := &applier{keeper: k, root: root, changes: reversed(a.done), modes: a.modes}
	if backErr := back.run(context.WithoutCancel(ctx)); backErr != nil {
		return fmt.Errorf("%w, and %w: %w", err, errRollback, backErr)
	}
	return err
}

func reversed(changes []snapshot.Change) []snapshot.Change {
	back := make([]snapshot.Change, len(changes))
	for i, c := range changes {
		back[i] = snapshot.Change{Path: c.Path, Old: c.New, New: c.Old}
	}
	return back
}

func (a *applier) run(ctx context.Context) error {
	a.staged = make([]string, len(a.changes))
	defer a.tidy()
	if err := a.stageAll(ctx); err != nil {
		return err
	}
	// From here on Ctrl-C must not stop it half way. Removals go first, to clear the way.
	ctx = context.WithoutCancel(ctx)
	for _, removals := range []bool{true, false} {
		for i, change := range a.changes {
			if snapshot.Deleted(change) != removals {
				continue
			}
			if err := a.put(ctx, i); err != nil {
				return fileError(change.Path, err)
			}
			a.done = append(a.done, change)
		}
	}
	return nil
}

// fileError names the user's file in place of a temporary one.
func fileError(path gitexec.Path, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("%s: %w", text.Name(path), err)
}

func (a *applier) stageAll(ctx context.Context) error {
	disk := a.keeper.Repo.Disk()
	var plain []int
	var blobs []gitexec.Hash
	for i, change := range a.changes {
		dir, _ := disk.Deepest(change.Path.Dir())
		if !change.Path.Storable(change.New.Mode) {
			return fileError(change.Path, fs.ErrInvalid)
		}
		if err := gitexec.CheckWritable(a.keeper.Repo.Abs(string(dir))); err != nil {
			return fileError(change.Path, err)
		}
		if info, err := disk.Lstat(change.Path); err == nil && info.Mode().IsRegular() && a.modes[change.Path] == 0 {
			a.modes[change.Path] = info.Mode() &^ fs.ModeType
		}
		if snapshot.Deleted(change) {
			continue
		}
		a.staged[i] = path.Join(string(dir), fmt.Sprintf("%s%d-%d", snapshot.TemporaryPrefix, os.Getpid(), i))
		if change.New.Filter == "" {
			plain, blobs = append(plain, i), append(blobs, change.New.Hash)
		} else if err := a.stage(i, func(w io.Writer) error { return a.keeper.Copy(ctx, change.Path, change.New, w) }); err != nil {
			return err
		}
	}
	buffer := make([]byte, 64<<10)
	return a.keeper.Repo.ReadObjects(ctx, blobs, func(n int, content *io.LimitedReader) error {
		return a.stage(plain[n], func(w io.Writer) error {
			if content == nil {
				return gitexec.ErrMissingObject
			}
			// Hiding the file's own ReadFrom makes the copy use the one buffer.
			_, err := io.CopyBuffer(struct{ io.Writer }{w}, content, buffer)
			return err
		})
	})
}

func (a *applier) stage(i int, write func(io.Writer) error) error {
	change := a.changes[i]
	var err error
	if change.New.Mode == gitexec.Symlink {
		var target strings.Builder
		if err = write(&target); err == nil {
			err = a.root.Symlink(target.String(), a.staged[i])
		}
	} else {
		err = a.stageFile(a.staged[i], change, write)
	}
	if err != nil {
		return fileError(change.Path, err)
	}
	return nil
}

func (a *applier) stageFile(name string, change snapshot.Change, write func(io.Writer) error) error {
	executable := change.New.Mode == gitexec.Executable
	mode, keep := a.modes[change.Path]
	switch {
	case !keep && executable:
		mode = 0o777
	case !keep:
		mode = 0o666
	case executable && mode&0o100 == 0:
		mode |= 0o100 | mode&0o044>>2
	case !executable && mode&0o100 != 0:
		mode &^= 0o111
	}
	file, err := a.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	if err = write(file); err == nil && keep {
		err = file.Chmod(mode) // Undoes the umask.
	}
	return errors.Join(err, file.Close())
}

var errChanged = errors.New("it changed while tm was working")

// put makes one change, if the path still holds what the plan saw there.
func (a *applier) put(ctx context.Context, i int) error {
	change, name := a.changes[i], string(a.changes[i].Path)
	disk := a.keeper.Repo.Disk()
	existing, blocker := disk.Deepest(change.Path.Dir())
	if blocker != "" {
		return errChanged
	}
	if change.Old.Exists() {
		if same, err := a.keeper.Holds(ctx, change.Path, change.Old); err != nil {
			return err
		} else if !same {
			return errChanged
		}
	} else if info, err := disk.Lstat(change.Path); err == nil && (!info.IsDir() || a.removeEmptyTree(name) != nil) {
		return errChanged
	}
	if snapshot.Deleted(change) {
		return a.root.Remove(name)
	}
	if existing != change.Path.Dir() {
		if err := a.root.MkdirAll(string(change.Path.Dir()), 0o777); err != nil {
			return err
		}
	}
	if err := a.root.Rename(a.staged[i], name); err != nil {
		return err
	}
	a.staged[i] = ""
	return nil
}

// removeEmptyTree removes a folder that holds nothing but folders.
func (a *applier) removeEmptyTree(dir string) error {
	entries, err := os.ReadDir(a.keeper.Repo.Abs(dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() {
			_ = a.removeEmptyTree(path.Join(dir, entry.Name())) // What is left fails the removal below.
		}
	}
	return a.root.Remove(dir)
}

// tidy removes unused temporary files and, as git does, folders that removals have emptied.
func (a *applier) tidy() {
	for _, name := range a.staged {
		if name != "" {
			_ = a.root.Remove(name)
		}
	}
	here, _ := gitexec.RealPath(".")
	disk, tried := a.keeper.Repo.Disk(), map[gitexec.Path]bool{}
	for _, change := range slices.Backward(a.done) {
		dir := change.Path.Dir()
		if !snapshot.Deleted(change) || tried[dir] || !disk.IsFolder(dir) {
			continue
		}
		for tried[dir] = true; dir != "" && a.keeper.Repo.Abs(string(dir)) != here; dir = dir.Dir() {
			if syscall.Rmdir(a.keeper.Repo.Abs(string(dir))) != nil {
				break
			}
		}
	}
}

// sweepTemporaries removes the files that a killed apply of these changes had staged.
func sweepTemporaries(repo *gitexec.Repo, changes []snapshot.Change) {
	disk, swept := repo.Disk(), map[gitexec.Path]bool{}
	for _, change := range changes {
		for dir, _ := disk.Deepest(change.Path.Dir()); !swept[dir]; dir = dir.Dir() {
			swept[dir] = true
			entries, _ := os.ReadDir(repo.Abs(string(dir)))
			for _, entry := range entries {
				if strings.HasPrefix(entry.Name(), snapshot.TemporaryPrefix) && !entry.IsDir() {
					_ = os.Remove(filepath.Join(repo.Abs(string(dir)), entry.Name()))
				}
			}
		}
	}
}
