package app_test

import (
	"encoding/json"
	"strings"
	"testing"

	"timemachine/plugin/advice"
	"timemachine/plugin/app"
	"timemachine/plugin/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// oneTurn is a repository in which the agent has overwritten the file a.
func oneTurn(t *testing.T) *testrepo.Repo {
	r := testrepo.New(t)
	agent := r.Agent("one")
	agent.Prompt("go")
	agent.Sh("echo v2 >a")
	return r
}

func open(r *testrepo.Repo) *app.App { return app.New(app.Options{Dir: r.Dir}) }

func TestAPlanChangesNothingAndItsIDHoldsInAnotherApp(t *testing.T) {
	r := oneTurn(t)
	undo := func() *app.FileOperation {
		o, err := open(r).Undo(t.Context(), app.TakeBackOptions{})
		testrepo.Check(t, err)
		return o
	}
	plan, err := undo().Plan(t.Context(), "")
	testrepo.Check(t, err)
	r.WantFiles(testrepo.Files{"a": "v2\n"})

	_, err = undo().Apply(t.Context(), app.Approval{Plan: "another"})
	testrepo.WantRefusal(t, err, advice.StalePlan)
	r.WantFiles(testrepo.Files{"a": "v2\n"})

	done, err := undo().Apply(t.Context(), app.Approval{Plan: plan.ID})
	testrepo.Check(t, err)
	r.WantFiles(testrepo.Files{"a": "v1\n"})
	testrepo.Want(t, "the hints", done.Hints, "[{Take this back with tm redo}]")
}

func TestAnAnswerHoldsOnlyForTheChangesThatWereShown(t *testing.T) {
	r := oneTurn(t)
	o, err := open(r).Restore(t.Context(), app.RestoreRequest{Words: []string{"0"}})
	testrepo.Check(t, err)
	shown, err := o.Apply(t.Context(), app.Approval{})
	testrepo.Check(t, err)
	if shown.Applied || shown.Question == "" {
		t.Fatalf("a whole tree was restored without a question: %+v", shown)
	}
	r.Write("a", "mine\n")
	_, err = o.Apply(t.Context(), app.Approval{Shown: shown})
	testrepo.WantRefusal(t, err, advice.StalePlan)

	r.Write("a", "v2\n")
	_, err = o.Apply(t.Context(), app.Approval{Shown: shown})
	testrepo.Check(t, err)
	r.WantFiles(testrepo.Files{"a": "v1\n"})
}

func TestAWipeRefusesOnceMoreHasBeenRecorded(t *testing.T) {
	r := oneTurn(t)
	before, err := open(r).PlanWipe(t.Context())
	testrepo.Check(t, err)
	r.Agent("one").Sh("echo v3 >a")
	now, err := open(r).PlanWipe(t.Context())
	testrepo.Check(t, err)
	_, err = now.Apply(t.Context(), before.Plan.ID)
	testrepo.WantRefusal(t, err, advice.StalePlan)
	testrepo.Want(t, "the snapshots", len(r.Catalog().Listed()), "3")
}

func TestAWarningComesWithAResultAndWithAFailure(t *testing.T) {
	r := oneTurn(t)
	r.Write(".git/timemachine/worktrees/main/unfinished", "revert 1") // What a killed command leaves.
	const warning = "`tm revert 1` was interrupted"

	timeline, err := open(r).Timeline(t.Context(), app.TimelineRequest{})
	testrepo.Check(t, err)
	if encoded, _ := json.Marshal(timeline); !strings.Contains(string(encoded), `"warnings":["`+warning) {
		t.Errorf("the timeline lacks the warning: %s", encoded)
	}

	a := app.New(app.Options{Dir: r.Dir, Session: "one"})
	_, err = a.Show(t.Context(), app.ShowRequest{ID: "99"})
	testrepo.WantRefusal(t, err, advice.NotFound)
	failure := a.Explain(t.Context(), err)
	if len(failure.Warnings) != 1 || !strings.HasSuffix(failure.Next, "tm timeline --session one") {
		t.Errorf("the failure is %+v", failure)
	}
}
