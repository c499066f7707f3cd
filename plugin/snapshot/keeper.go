package snapshot

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/config"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

// Keeper takes and reads the snapshots of one working tree.
// Whatever writes needs the caller to hold store.SnapshotLock.
type Keeper struct {
	Store    *store.Store
	Repo     *gitexec.Repo
	Git      gitexec.Config
	Settings config.Settings
	// ExpectChange has git made ready to write while the scan runs.
	ExpectChange bool
	// Named are the absolute paths that the call at hand names.
	Named []string
	// Thorough has the next snapshot look at every file, for new hard links and permission bits too.
	Thorough bool
	// LargeUntil, if set, is when a snapshot gives up on large files.
	LargeUntil time.Time

	private *gitexec.Private
	forHook bool
	// stored are the files that StorePending has read.
	stored overlay
	// lastUnfetched is the latest answer of unfetched.
	lastUnfetched struct {
		head    gitexec.Hash
		objects map[gitexec.Hash]bool
	}
}

// Open reads the working tree's settings.
func Open(ctx context.Context, s *store.Store) (*Keeper, error) {
	read := time.Now()
	git, files, err := s.Repo.Config(ctx)
	if err != nil {
		return nil, (&Keeper{Repo: s.Repo}).explain(err)
	}
	remember(s, git, files, read)
	return newKeeper(s, git)
}

func newKeeper(s *store.Store, git gitexec.Config) (*Keeper, error) {
	if err := checkLayout(s.Repo, git); err != nil {
		return nil, err
	}
	return &Keeper{Store: s, Repo: s.Repo, Git: git, Settings: config.Read(git), private: s.Repo.Private(s.WorktreePath("git"))}, nil
}

// checkLayout refuses a folder that holds a .git and yet is not its working tree.
func checkLayout(repo *gitexec.Repo, git gitexec.Config) error {
	if repo.GitDir != repo.CommonDir || !repo.HasGit() {
		return nil // The two settings below describe the main working tree only.
	}
	const next = "Start the agent in a working tree of the repository."
	if _, inPlace := gitexec.GitDirOf(repo.Root); inPlace && git.IsTrue("core.bare") {
		return advice.Errorf(next, "%s is a bare repository", text.Name(repo.Root))
	}
	if other, set := git.Get("core.worktree"); set {
		if !filepath.IsAbs(other) {
			other = filepath.Join(repo.GitDir, other)
		}
		if other, err := gitexec.RealPath(other); err == nil && other != repo.Root {
			return advice.Errorf(next, "core.worktree puts this repository's files in %s", text.Name(other))
		}
	}
	return nil
}

// explain adds the fix to the failures of git that have a known one.
func (k *Keeper) explain(err error) error {
	switch {
	case err == nil || advice.Next(err) != "":
		return err
	case errors.Is(err, gitexec.ErrNoGit):
		return advice.Errorf("Install git 2.36 or later.", "%w", err)
	case strings.Contains(err.Error(), "dubious ownership"):
		return advice.Errorf("If you trust it: git config --global --add safe.directory "+text.Shell(k.Repo.Root), "%w", err)
	case strings.Contains(strings.ToLower(err.Error()), "no space left"):
		return advice.Errorf("Free some disk space.", "%w", err)
	case strings.Contains(strings.ToLower(err.Error()), "permission denied"):
		return advice.Errorf("Make "+text.Name(k.Repo.StoreGitDir)+" writable for your user.", "%w", err)
	}
	return err
}

// background runs work beside the caller, who must call the returned wait.
func background[T any](work func() (T, error)) (wait func() (T, error)) {
	var (
		value    T
		err      error
		panicked any
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { panicked = recover() }()
		value, err = work()
	}()
	return func() (T, error) {
		if <-done; panicked != nil {
			panic(panicked) // On the caller's goroutine, where the hook can recover it.
		}
		return value, err
	}
}
