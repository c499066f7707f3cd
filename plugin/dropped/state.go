package dropped

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/secrets"
)

// state is what git held at the last snapshot of any working tree.
type state struct {
	// Sum is a fingerprint of the files that the branches and stashes were read from, or "" if those were too new
	// to trust.
	Sum       string                        `json:"sum"`
	Branches  map[gitexec.Path]gitexec.Hash `json:"branches"`
	Stashes   []gitexec.LogEntry            `json:"stashes"`
	Worktrees map[string]worktree           `json:"worktrees"`
	// Cleansed has an entry for each stash that the guard ref keeps.
	Cleansed map[gitexec.Hash]Cleansed `json:"cleansed"`
	// Guarded names what the guard ref keeps, and is "" where there is no such ref.
	Guarded string `json:"guarded"`
}

type worktree struct {
	Sum    string                         `json:"sum"`
	Head   gitexec.Hash                   `json:"head"`
	Staged map[gitexec.Path]gitexec.Entry `json:"staged"`
}

func statePath(s *store.Store) string { return s.Path("git-state.json") }

func readState(s *store.Store) state {
	last, _ := store.ReadJSON[state](statePath(s)) // Without it, nothing is known to have been dropped.
	return last
}

func sumOf(paths []string, content []byte) string {
	sum, now := sha256.New(), time.Now()
	sum.Write(content)
	for _, path := range paths {
		stamp := store.StampOf(path)
		if !stamp.SettledBy(now) {
			return ""
		}
		_ = binary.Write(sum, binary.BigEndian, stamp)
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// refreshed returns the current state. It asks git only about files that have changed, and asked says whether any
// had.
func (s state) refreshed(
	ctx context.Context, reader snapshot.Reader, head gitexec.Hash,
) (now state, asked bool, err error) {
	repo, here := reader.Repo.Project(), s.Worktrees[reader.Store.Worktree]
	if sum := sumOf(repo.RefStore().BranchFiles()); sum == "" || sum != s.Sum {
		s.Sum, asked = sum, true
		if err := s.readRefs(ctx, repo); err != nil {
			return s, true, err
		}
	}
	if sum := sumOf([]string{repo.Index().Path()}, nil); sum == "" || sum != here.Sum || head != here.Head {
		here, asked = worktree{Sum: sum, Head: head}, true
		// If git cannot read the index, whatever was staged counts as lost.
		here.Staged, _ = repo.Index().Staged(ctx, reader.Git.ObjectFormat(), head)
		if ctx.Err() != nil {
			return s, true, context.Cause(ctx)
		}
		maps.DeleteFunc(here.Staged, func(path gitexec.Path, entry gitexec.Entry) bool {
			_, secret := reader.Settings.Secrets.Match(string(path), false)
			_, excluded := reader.Settings.Exclude.Match(string(path))
			return secret || excluded || !path.Storable(entry.Mode)
		})
	}
	if asked {
		all, alive := map[string]worktree{}, reader.Store.Worktrees()
		maps.Copy(all, s.Worktrees)
		maps.DeleteFunc(all, func(name string, _ worktree) bool { return !alive[name] })
		all[reader.Store.Worktree], s.Worktrees = here, all
	}
	return s, asked, nil
}

func (s *state) readRefs(ctx context.Context, repo *gitexec.Repo) error {
	refs, err := repo.RefStore().List(ctx, "refs/heads/", "refs/stash")
	s.Branches, s.Stashes = map[gitexec.Path]gitexec.Hash{}, nil
	for _, ref := range refs {
		if name, ok := strings.CutPrefix(ref.Name, "refs/heads/"); ok {
			s.Branches[gitexec.Path(name)] = ref.Hash
		} else if s.Stashes, err = repo.History().Stashes(ctx); err != nil {
			return err
		}
	}
	for i, stash := range s.Stashes {
		s.Stashes[i].Subject = cleaned(stash.Subject)
	}
	return err
}

func cleaned(subject string) string {
	const longest = 200
	return text.Cut(text.Line(secrets.Redact(subject)), longest)
}
