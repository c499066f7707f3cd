package recorder_test

import (
	"testing"

	"timemachine/plugin/internal/testrepo"
	"timemachine/plugin/recorder"
)

// startPruning is start where only the latest snapshot is kept, so that every other one lives by a pin.
func startPruning(t *testing.T) (*testrepo.Repo, *testrepo.Agent) {
	r, agent := start(t)
	r.Sh("git config timemachine.keep 1")
	return r, agent
}

// wantKept compares the numbers of the steps whose states are still there.
func wantKept(t *testing.T, r *testrepo.Repo, agent *testrepo.Agent, want string) {
	t.Helper()
	var kept []int
	catalog := r.Catalog()
	for _, step := range agent.Timeline().Steps {
		if catalog.Has(step.After.ID) {
			kept = append(kept, step.N)
		}
	}
	testrepo.Want(t, "steps that are kept", kept, want)
}

func write(agent *testrepo.Agent, path string, versions ...string) {
	for _, version := range versions {
		agent.Write(path, version)
	}
}

func TestBothEndsOfEachTurnArePinned(t *testing.T) {
	r, agent := startPruning(t)
	write(agent, "a", "1", "2")
	agent.Prompt("more")
	write(agent, "a", "3", "4")
	wantKept(t, r, agent, "[0 2 4]")
}

func TestTurnsAddNoRefs(t *testing.T) {
	r, agent := startPruning(t)
	for _, version := range []string{"1", "2", "3"} {
		agent.Write("a", version)
		agent.Prompt("after " + version)
	}
	wantKept(t, r, agent, "[0 1 2 3]")
	testrepo.Want(t, "pins with a ref of their own", len(r.Catalog().Pinned()), "1")
}

func TestTheLastVersionOfADeletedFileIsPinnedUnlessGitHasIt(t *testing.T) {
	r, agent := startPruning(t)
	agent.Write("notes", "draft")
	agent.Sh("rm a")
	agent.Sh("rm notes")
	agent.Write("b", "x")
	agent.WantSteps("1 Edit +notes", "2 Bash -a", "3 Bash -notes lost=1", "4 Edit +b")
	wantKept(t, r, agent, "[0 2 4]")
}

func TestARenamedFileIsNotLost(t *testing.T) {
	r, agent := start(t)
	r.Write("notes", "draft")
	agent.Sh("mv notes renamed")
	agent.WantSteps("1 Bash -notes +renamed")
}

func TestTheStatesAroundTheUsersEditArePinned(t *testing.T) {
	r, agent := startPruning(t)
	write(agent, "a", "1", "2")
	r.Write("a", "user")
	write(agent, "a", "4", "5")
	wantKept(t, r, agent, "[0 2 3 5]")
}

func TestTheLastVersionBeforeAFileIsIgnoredIsPinned(t *testing.T) {
	r, agent := startPruning(t)
	write(agent, "notes", "1", "2")
	agent.Write(".gitignore", "notes\n")
	agent.Write("a", "4")
	wantKept(t, r, agent, "[0 2 4]")
}

func TestAnEditThatGitDiscardsIsPinned(t *testing.T) {
	r, agent := startPruning(t)
	write(agent, "a", "1", "2")
	agent.Sh("git reset -q --hard")
	agent.Write("b", "4")
	wantKept(t, r, agent, "[0 2 4]")
}

func TestASessionsLastStateIsPinnedWhenItEnds(t *testing.T) {
	r, agent := startPruning(t)
	write(agent, "a", "1", "2")
	agent.Send(recorder.Event{Kind: recorder.SessionEnd})
	r.Write("a", "user")
	r.Snapshot()
	wantKept(t, r, agent, "[0 2]")
	testrepo.Want(t, "pins with a ref of their own", len(r.Catalog().Pinned()), "2")
}
