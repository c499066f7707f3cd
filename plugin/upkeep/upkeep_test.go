package upkeep_test

import (
	"strings"
	"testing"

	"timemachine/plugin/internal/testrepo"
	"timemachine/plugin/journal"
	"timemachine/plugin/upkeep"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// recorded makes a repository with one session, whose step 1 wrote the file b.
func recorded(t *testing.T) *testrepo.Repo {
	t.Parallel()
	r := testrepo.New(t)
	agent := r.Agent("one")
	agent.Prompt("go")
	agent.Write("b", "saved")
	return r
}

func TestCheckNamesEachKindOfDamage(t *testing.T) {
	const edit = `edit() { f=.git/timemachine/sessions/one.jsonl; sed "$1" $f >../edited; cat ../edited >$f; }; `
	for name, c := range map[string]struct{ damage, problem string }{
		"none":           {`edit ''`, ""},
		"a torn line":    {`printf '{"hash' >>.git/timemachine/sessions/one.jsonl`, ""},
		"an edit":        {`edit 's/"go"/"no"/'`, "record 2 was edited"},
		"a removed line": {`edit 2d`, "record 2 was removed"},
		"a cut":          {`edit '$d'`, "the end is cut off"},
		"a lost object":  {`rm .git/objects/$(git hash-object b | sed 's|..|&/|')`, "b is a missing object"},
	} {
		t.Run(name, func(t *testing.T) {
			r := recorded(t)
			r.Sh(edit + c.damage)
			report, err := upkeep.Check(t.Context(), r.Manager())
			testrepo.Check(t, err)
			got := strings.Join(report.Problems, "\n")
			if !strings.Contains(got, c.problem) || c.problem == "" && got != "" {
				t.Errorf("the problems are %q, want %q", got, c.problem)
			}
		})
	}
}

func TestOnlyWhatHasExpiredIsCollected(t *testing.T) {
	r := recorded(t)
	collect := func(sessions, pins string) {
		t.Helper()
		garbage, err := upkeep.FindGarbage(t.Context(), r.Manager())
		testrepo.Check(t, err)
		testrepo.Check(t, upkeep.Collect(t.Context(), r.Manager(), garbage))
		testrepo.Want(t, "sessions", journal.Keys(r.Store), sessions)
		testrepo.Want(t, "pins", len(r.Catalog().Pinned()), pins)
	}
	collect("[one]", "1")
	// While any setting is bad, nothing expires.
	r.Sh("git config timemachine.pinDays 0; git config timemachine.keep lots")
	collect("[one]", "1")
	r.Sh("git config --unset timemachine.keep")
	collect("[]", "0")
}

func TestTheDailyRoundExpiresPinsAndKeepsSessions(t *testing.T) {
	r := recorded(t)
	r.Sh("git config timemachine.pinDays 0")
	testrepo.Check(t, upkeep.Daily(t.Context(), r.Manager()))
	testrepo.Want(t, "sessions", journal.Keys(r.Store), "[one]")
	testrepo.Want(t, "pins", r.Catalog().Pinned(), "[]")
}

func TestWipeLeavesOnlyWhatIsTheUsers(t *testing.T) {
	r := recorded(t)
	r.Sh("git branch timemachine/mine")
	testrepo.Check(t, upkeep.Wipe(t.Context(), r.Manager()))
	refs := r.Sh("test ! -e .git/timemachine; git for-each-ref --format='%(refname)'")
	testrepo.Want(t, "refs", refs, "refs/heads/main\nrefs/heads/timemachine/mine")
	r.WantFiles(testrepo.Files{"a": "v1\n", "b": "saved"})
}
