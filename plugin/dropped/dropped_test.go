package dropped_test

import (
	"testing"

	"timemachine/plugin/dropped"
	"timemachine/plugin/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

func lost(t *testing.T, r *testrepo.Repo) []dropped.Loss {
	t.Helper()
	present := r.Snapshot()
	losses, err := dropped.Lost(t.Context(), r.Manager(), present, present)
	testrepo.Check(t, err)
	return losses
}

func TestWhatGitDropsOutlivesACollectionAndComesBack(t *testing.T) {
	const commit = "echo work >b; git add b; git commit -qm work; "
	for kind, c := range map[dropped.Kind]struct{ before, drop string }{
		dropped.Commits: {commit, "git reset -q --hard HEAD~"},
		dropped.Branch:  {"git switch -qc side; " + commit + "git switch -q main", "git branch -qD side"},
		dropped.Stash:   {"echo work >a; git stash -q", "git stash drop -q"},
		dropped.Staged:  {"echo work >a; git add a; echo later >a", "git reset -q"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := testrepo.New(t)
			r.Sh(c.before)
			r.Snapshot()
			r.Sh(c.drop)
			r.Snapshot()
			r.Sh("git reflog expire --expire=now --all; git gc -q --prune=now")
			losses := lost(t, r)
			if len(losses) != 1 || losses[0].Kind != kind {
				t.Fatalf("the losses are %v, want one", losses)
			}
			r.Sh(losses[0].Command)
			testrepo.Want(t, "losses after "+losses[0].Command, lost(t, r), "[]")
		})
	}
}

func TestARenamedBranchOrARewordedCommitIsNotDropped(t *testing.T) {
	t.Parallel()
	r := testrepo.New(t)
	r.Sh("git branch side; echo work >b; git add b; git commit -qm work")
	agent := r.Agent("one")
	agent.Sh("git branch -m side renamed; git commit -q --amend -m reworded")
	testrepo.Want(t, "dropped", agent.Timeline().Steps[1].Dropped, "[]")
}
