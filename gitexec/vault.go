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
)

// Outside reports whether tm's refs and objects are in a bare repository of their own.
func (r *Repo) Outside() bool { return r.outside }

// HasGit reports whether the folder has a repository of the user's. Without one, the vault stands in for it.
func (r *Repo) HasGit() bool { return !r.outside || r.Vault != r.CommonDir }

// Home is the folder that all of the repository's working trees know it by: the main one.
func (r *Repo) Home() string {
	switch {
	case r.GitDir == r.CommonDir:
		return r.Root
	case filepath.Base(r.CommonDir) == ".git":
		return filepath.Dir(r.CommonDir)
	}
	return r.CommonDir
}

// WithVault is the same working tree, with tm's refs and objects in the bare repository at dir.
func (r *Repo) WithVault(dir string) *Repo {
	moved := *r
	moved.Vault, moved.outside, moved.vault = dir, true, newGit(dir).withEnv("GIT_DIR="+dir)
	return &moved
}

// Project is the same working tree, for the user's own refs and objects.
func (r *Repo) Project() *Repo { return newRepo(r.Root, r.GitDir, r.git) }

// intoVault is the user's git, with its filters and attributes, on the vault's objects.
func (r *Repo) intoVault() git {
	if !r.outside {
		return r.git
	}
	return r.git.withEnv("GIT_OBJECT_DIRECTORY=" + filepath.Join(r.Vault, "objects"))
}

// InitVault makes an empty bare repository.
func InitVault(ctx context.Context, dir string, format ObjectFormat) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return newGit(dir).run(ctx, nil, nil, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", "--object-format="+string(format))
}

// CopyCommits copies commits from the user's repository into the vault with their files, less those of a commit
// that both have. The vault is a shallow repository: the history behind the bases stays behind.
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
	if err := p.repo.git.run(ctx, &wanted, &list, "rev-list", "--objects", "--missing=print", "--stdin"); err != nil || len(all) == 0 {
		return err
	}
	shallow, err := os.OpenFile(filepath.Join(p.repo.Vault, "shallow"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = shallow.WriteString(terminated(bases, "\n"))
	if err := errors.Join(err, shallow.Sync(), shallow.Close()); err != nil {
		return err
	}
	partial := dropUnfetched(&list)
	packs, err := p.repo.intoVault().withEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES="+Quote(filepath.Join(p.repo.CommonDir, "objects"))).
		output(ctx, &list, "pack-objects", "--quiet", "--window=0", "--delta-base-offset", p.path("pack"))
	if err != nil || !partial {
		return err
	}
	return p.markPromisor(ctx, strings.Fields(packs))
}

// AutoGC has git tidy the vault in the background if it needs that. Nobody else would.
func (p Packs) AutoGC() error {
	g := p.repo.vault
	g.args = slices.Concat(g.args, []string{"-c", "gc.auto=6700", "-c", "gc.cruftPacks=true"})
	return proc.Detach(g.spec([]string{"gc", "--auto", "--quiet"}, nil))
}

// Tracks reports whether the user's index has the file.
func (x Index) Tracks(ctx context.Context, path string) bool {
	out, _ := x.repo.git.output(ctx, nil, "ls-files", "--", path)
	return strings.TrimSpace(out) != ""
}
