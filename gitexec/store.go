package gitexec

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"timemachine/gitexec/proc"
	"timemachine/gitexec/regular"
)

// Outside reports whether tm's refs and objects are in a bare repository of their own.
func (r *Repo) Outside() bool { return r.outside }

// HasGit reports whether the folder has a repository of the user's. Without one, the outside store takes its place.
func (r *Repo) HasGit() bool { return !r.outside || r.StoreGitDir != r.CommonDir }

// Home is the folder that identifies the repository from any of its working trees: the main working tree.
func (r *Repo) Home() string {
	switch {
	case r.GitDir == r.CommonDir:
		return r.Root
	case filepath.Base(r.CommonDir) == ".git":
		return filepath.Dir(r.CommonDir)
	}
	return r.CommonDir
}

// WithStore returns the same working tree, with tm's refs and objects in the bare repository at dir.
func (r *Repo) WithStore(dir string) *Repo {
	moved := *r
	moved.StoreGitDir, moved.Vault, moved.outside = dir, dir, true
	moved.storeGit = newGit(dir).withEnv("GIT_DIR=" + dir)
	moved.storeGit.background = r.git.background
	return &moved
}

// Project returns the same working tree without its outside store, to reach the user's own refs and objects.
func (r *Repo) Project() *Repo { return newRepo(r.Root, r.GitDir, r.git) }

// alternate names the store's objects as an alternate, for a git that runs elsewhere.
func (r *Repo) alternate() string {
	return Quote(filepath.ToSlash(filepath.Join(r.StoreGitDir, "objects")))
}

// withStoreObjects returns the same working tree, with a git in the user's repository that can read the store too.
func (r *Repo) withStoreObjects() *Repo {
	both := *r
	both.git = r.git.withEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + r.alternate())
	return &both
}

// userGitOnStore returns a git that has the user's filters and attributes, and reads and writes the store's objects.
func (r *Repo) userGitOnStore() git {
	if !r.outside {
		return r.git
	}
	return r.git.withEnv("GIT_OBJECT_DIRECTORY=" + filepath.Join(r.StoreGitDir, "objects"))
}

// InitStore makes an empty bare repository, to hold an outside or temporary store.
func InitStore(ctx context.Context, dir string, format ObjectFormat) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return newGit(dir).run(ctx, nil, nil,
		"init", "--quiet", "--bare", "--template=", "--initial-branch=main", "--object-format="+string(format))
}

// CopyCommits copies the commits and the bases, with their files, from the user's repository into an outside store.
// It skips the files of shared, a commit that both have. The store is a shallow repository, so the history before
// the bases is not copied.
func (p Packs) CopyCommits(ctx context.Context, commits, bases []Hash, shared Hash) error {
	var wanted, list bytes.Buffer
	all := slices.Concat(commits, bases)
	for _, commit := range all {
		wanted.WriteString(string(commit) + "^{tree}\n")
		list.WriteString(string(commit) + "\n")
	}
	if shared != "" {
		wanted.WriteString("^" + string(shared) + "^{tree}\n")
	}
	err := p.repo.git.run(ctx, &wanted, &list, "rev-list", "--objects", "--missing=print", "--stdin")
	if err != nil || len(all) == 0 {
		return err
	}
	shallow, err := os.OpenFile(p.shallowPath(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = shallow.WriteString(terminated(bases, "\n"))
	if err := errors.Join(err, shallow.Sync(), shallow.Close()); err != nil {
		return err
	}
	partial := dropUnfetched(&list)
	userObjects := Quote(filepath.Join(p.repo.CommonDir, "objects"))
	packs, err := p.repo.userGitOnStore().withEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES="+userObjects).
		output(ctx, &list, "pack-objects", "--quiet", "--window=0", "--delta-base-offset", p.path("pack"))
	if err != nil || !partial {
		return err
	}
	return p.markPromisor(ctx, strings.Fields(packs))
}

// AutoGC runs `git gc --auto` on an outside store, in the background. No command of the user's would.
func (p Packs) AutoGC() error {
	g := p.repo.storeGit
	g.args = slices.Concat(g.args, []string{"-c", "gc.auto=6700", "-c", "gc.cruftPacks=true"})
	return proc.Detach(g.spec([]string{"gc", "--auto", "--quiet"}, nil))
}

// PruneNow deletes the objects of an outside store that no ref needs.
func (p Packs) PruneNow(ctx context.Context) error {
	if refs, err := p.repo.RefStore().List(ctx); err != nil || !p.repo.outside {
		return err
	} else if len(refs) > 0 {
		return p.repo.storeGit.run(ctx, nil, nil, "gc", "--quiet", "--prune=now")
	}
	// Git would keep the packs that came from a partial clone.
	objects := filepath.Join(p.repo.StoreGitDir, "objects")
	dirs, err := os.ReadDir(objects)
	for _, dir := range dirs {
		err = errors.Join(err, os.RemoveAll(filepath.Join(objects, dir.Name())))
	}
	return errors.Join(err, os.Mkdir(p.path(""), 0o700), p.SetShallow(nil))
}

// usesSHA256 reports whether a git directory names its objects so. It starts no process.
func usesSHA256(gitDir string) bool {
	config, _ := regular.Read(filepath.Join(gitDir, "config"), regular.MiB)
	return bytes.Contains(bytes.ToLower(config), []byte("objectformat = sha256"))
}

// Tracks reports whether the user's index has the file.
func (x Index) Tracks(ctx context.Context, path string) bool {
	out, _ := x.repo.git.output(ctx, nil, "ls-files", "--", path)
	return strings.TrimSpace(out) != ""
}
