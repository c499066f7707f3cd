// Package store owns tm's folder in git's common directory: its place, format and locks.
package store

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"timemachine/gitexec"
	"timemachine/gitexec/regular"
	"timemachine/plugin/advice"
	"timemachine/plugin/text"
)

// Format is the version of everything that tm stores, in its folder and in commits.
const Format = 1

// Linked is the prefix of a linked working tree's name.
const Linked = "linked-"

// Store is tm's folder, seen from one working tree. Opening one starts no process and writes nothing.
type Store struct {
	Repo *gitexec.Repo
	// Dir is the folder. It must hold no file named "latest" or with only digits: git would read that as a ref.
	Dir string
	// Worktree is "main", or Linked and git's own name for a linked one.
	Worktree string
}

// Open finds the store of the working tree that holds dir, or failing that, one around it that is TargetsOnly.
func Open(dir string) (*Store, error) {
	repo, err := gitexec.Find(dir, func(folder string) string { return outsidePathFor(folder, dir) })
	if errors.Is(err, gitexec.ErrNoRepository) || err == nil && CheckFolder(repo.Root) != nil {
		if around := findTargetsOnly(dir); around != nil {
			repo, err = around, nil
		}
	}
	if errors.Is(err, gitexec.ErrNoRepository) {
		return nil, advice.NoRepository.Errorf(
			"Go to your project. A folder gets a record when an agent starts in it, or with: git init",
			"%s is %w", text.Name(dir), err)
	} else if err != nil {
		return nil, err
	}
	s := &Store{Repo: repo, Dir: filepath.Join(repo.StoreGitDir, "timemachine"), Worktree: "main"}
	if repo.GitDir != repo.CommonDir {
		s.Worktree = Linked + filepath.Base(repo.GitDir)
	}
	content, _ := regular.Read(s.Path("format"), 1) // A store without one gets it from Create.
	if format, _ := strconv.Atoi(strings.TrimSpace(string(content))); format > Format {
		return nil, NewerFormat(text.Name(s.Dir), format)
	}
	return s, nil
}

// NewerFormat is the error for something that a later version of tm wrote.
func NewerFormat(what string, format int) error {
	return advice.Errorf("Upgrade tm; nothing was changed.",
		"%s has format %d, and this tm reads up to format %d", what, format, Format)
}

// OutsidePath is where a folder's store is if it has one outside: a bare repository in the user's state folder.
func OutsidePath(folder string) string {
	const longestName = 40
	name := strings.Map(func(r rune) rune {
		if r > '~' || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '-'
		}
		return r
	}, filepath.Base(folder))
	path, _ := UserDir("stores", fmt.Sprintf("%.*s-%.6x.git", longestName, name, sha256.Sum256([]byte(folder))))
	return cmp.Or(path, os.DevNull)
}

// outsidePathFor is OutsidePath for a folder that was reached by the path given. Release 0.1.0 named a store after the
// folder as that path spells it, which need not be as the disk does. Such a store is still found by that path.
func outsidePathFor(folder, given string) string {
	if !strings.HasPrefix(given, folder) {
		given, _ = filepath.Abs(given)
		given, _ = filepath.EvalSymlinks(given)
		for ; given != filepath.Dir(given); given = filepath.Dir(given) {
			if given == folder || !gitexec.SameName(given, folder) || !Exists(OutsidePath(given)) {
				continue
			}
			if spelled, _ := gitexec.RealPath(given); spelled == folder {
				return OutsidePath(given)
			}
		}
	}
	return OutsidePath(folder)
}

// PlainGit is the start of a git command line that can read the snapshots.
func (s *Store) PlainGit() string {
	if s.Repo.Outside() {
		return "git --git-dir=" + text.Shell(s.Repo.StoreGitDir)
	}
	return "git"
}

// CheckRecordable refuses a working tree that is the home folder or the whole disk, unless it is TargetsOnly.
func (s *Store) CheckRecordable() error {
	if s.TargetsOnly() {
		return nil
	}
	return CheckFolder(s.Repo.Root)
}

// CheckFolder is CheckRecordable for a real path.
func CheckFolder(root string) error {
	const next = "Give the project a folder of its own."
	if root == filepath.Dir(root) {
		return advice.Errorf(next, "the project would be the whole file system")
	}
	home, homeErr := os.UserHomeDir()
	if home, err := gitexec.RealPath(home); homeErr == nil && err == nil && home == root {
		return advice.Errorf(next, "the project would be your home folder")
	}
	return nil
}

// Path is a place in the store.
func (s *Store) Path(parts ...string) string {
	return filepath.Join(s.Dir, filepath.Join(parts...))
}

// WorktreePath is a place in the part of the store that belongs to this working tree.
func (s *Store) WorktreePath(parts ...string) string {
	return s.Path("worktrees", s.Worktree, filepath.Join(parts...))
}

// Worktrees names the working trees that git still knows.
func (s *Store) Worktrees() map[string]bool {
	names := map[string]bool{"main": true}
	linked, _ := os.ReadDir(filepath.Join(s.Repo.CommonDir, "worktrees")) // There is none before the first.
	for _, dir := range linked {
		names[Linked+dir.Name()] = true
	}
	return names
}

// LinkedRoots returns the folder of each linked working tree that still exists, by its name.
func (s *Store) LinkedRoots() map[string]string {
	roots := map[string]string{}
	for name := range s.Worktrees() {
		if name, linked := strings.CutPrefix(name, Linked); linked {
			if root := s.Repo.Worktrees().LinkedRoot(name); root != "" {
				roots[Linked+name] = root
			}
		}
	}
	return roots
}

// Create makes the folder if it is not there.
func (s *Store) Create() error {
	if Exists(s.Path("format")) {
		return nil
	}
	if _, err := os.Stat(filepath.Join(OutsidePath(s.Repo.Home()), "HEAD")); err == nil && !s.Repo.Outside() {
		return errors.New("the record has just been moved outside the repository")
	}
	// Not MkdirAll: that would bring back a .git that was deleted meanwhile.
	if err := os.Mkdir(s.Dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return advice.Errorf("Make git's folder writable, and check that the disk has room.",
			"create tm's folder: %w", err)
	}
	return WriteFile(s.Path("format"), fmt.Appendf(nil, "%d\n", Format))
}

// UserDir is a place in the user's state folder.
func UserDir(parts ...string) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "timemachine", filepath.Join(parts...)), nil
}
