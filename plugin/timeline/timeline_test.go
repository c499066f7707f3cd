package timeline_test

import (
	"fmt"
	"strings"
	"testing"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/internal/testrepo"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/testrun"
	"timemachine/plugin/timeline"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

// A story writes a session's journal by hand. Its snapshots and versions are only names.
type story struct {
	t     *testing.T
	repo  *testrepo.Repo
	log   *journal.Log
	state snapshot.ID
	files map[gitexec.Path]snapshot.File
}

func newStory(t *testing.T) *story {
	t.Parallel()
	return openStory(t, testrepo.New(t), "one")
}

func openStory(t *testing.T, repo *testrepo.Repo, session string) *story {
	log, err := journal.Open(repo.Store, journal.KeyOf(session))
	testrepo.Check(t, err)
	s := &story{t: t, repo: repo, log: log, state: 1, files: map[gitexec.Path]snapshot.File{}}
	log.Begin(session, "claude")
	s.prompt()
	s.add(journal.Record{Type: journal.Baseline})
	return s
}

// add writes a record at the present state, or with changes at a new one. A change is "path=version", or "path=".
func (s *story) add(record journal.Record, changes ...string) {
	for _, change := range changes {
		name, version, _ := strings.Cut(change, "=")
		path, file := gitexec.Path(name), snapshot.File{}
		if version != "" {
			file.Entry = gitexec.Entry{Mode: gitexec.Regular, Hash: gitexec.Hash(fmt.Sprintf("%040x", version))}
		}
		record.Files = append(record.Files, snapshot.Change{Path: path, Old: s.files[path], New: file})
		s.files[path] = file
		s.state++
	}
	record.Worktree, record.ID = s.repo.Store.Worktree, s.state
	s.log.Add(record)
	testrepo.Check(s.t, s.log.Flush())
}

func (s *story) prompt() { s.add(journal.Record{Type: journal.Prompt}) }

func (s *story) begin(class journal.Class, command string) (step int) {
	step = s.log.NextStep()
	s.add(journal.Record{Type: journal.Start, Step: step, Class: class, Text: command, Command: command != ""})
	return step
}

func (s *story) end(step int, changes ...string) {
	s.add(journal.Record{Type: journal.End, Step: step, Status: journal.OK}, changes...)
}

func (s *story) call(changes ...string) { s.end(s.begin(journal.Shell, ""), changes...) }

func (s *story) read() { s.end(s.begin(journal.Read, "")) }

func (s *story) user(changes ...string) {
	s.add(journal.Record{Type: journal.Outside, Step: s.log.NextStep()}, changes...)
}

// unexpected is a call that made one change, and during which another happened.
func (s *story) unexpected(own, other string) {
	step := s.begin(journal.Shell, "")
	s.add(journal.Record{Type: journal.Change, Step: step, Unexpected: true}, other)
	s.end(step, own)
}

// restore is one of tm's own steps. It returns the state that it replaced, by which a redo names it.
func (s *story) restore(action journal.Action, changes ...string) snapshot.ID {
	action.Replaced = s.state
	s.add(journal.Record{Type: journal.Restore, Step: s.log.NextStep(), Action: &action}, changes...)
	return action.Replaced
}

func (s *story) load() *timeline.Session {
	session, err := timeline.Load(s.repo.Store, s.log.Session)
	testrepo.Check(s.t, err)
	return session
}

func numbers(steps []*timeline.Step, keep func(*timeline.Step) bool) (kept []int) {
	for _, step := range steps {
		if keep == nil || keep(step) {
			kept = append(kept, step.N)
		}
	}
	return kept
}

// spell names each edit by its step and path: "2:a".
func spell(edits []*timeline.Edit) (names []string) {
	for _, edit := range edits {
		names = append(names, fmt.Sprint(edit.Step.N, ":", edit.Path))
	}
	return names
}

func (s *story) resolver() *timeline.Resolver {
	current := func() (*timeline.Session, error) { return s.load(), nil }
	return &timeline.Resolver{Store: s.repo.Store, Catalog: s.repo.Catalog(), Current: current}
}

// threeTurns has steps 1 to 3 in turn 1, a turn that only reads in step 4, and steps 5 and 6 in turn 3.
func threeTurns(t *testing.T) *story {
	s := newStory(t)
	s.call("a=1")
	s.call("b=1")
	s.user("mine=1")
	s.prompt()
	s.read()
	s.prompt()
	s.call("a=2")
	s.read()
	return s
}

func TestAnIDStandsForItsSteps(t *testing.T) {
	s := threeTurns(t)
	resolver := s.resolver()
	for id, want := range map[string]string{
		"t1":     "turn 1 [1 2 3]",
		"on:t3":  "turn 3 [5 6]",
		"2..4":   "steps 2 to 4 [2 3 4]",
		"4..4":   "step 4 [4]",
		"t2..t3": "turns 2 to 3 [4 5 6]",
		"2..t2":  "step 2 to turn 2 [2 3 4]",
	} {
		point, err := resolver.Resolve(t.Context(), id)
		testrepo.Check(t, err)
		testrepo.Want(t, id, fmt.Sprint(point.Words(), " ", numbers(point.Session.Steps, point.Span.Has)), want)
	}
}

func TestAnIDOutsideTheSessionIsRefused(t *testing.T) {
	resolver := threeTurns(t).resolver()
	for _, c := range []struct {
		id   string
		code advice.Code
		text string
	}{
		{"7", advice.NotFound, "no step 7"},
		{"t4", advice.NotFound, "no turn 4"},
		{"2..9", advice.NotFound, "no step 9"},
		{"t3..t1", advice.Refused, "earlier end first: t1..t3"},
		{"5..t1", advice.Refused, "runs backwards"},
		{"two:1", advice.NotFound, "no session here is called two"},
		{"1..", advice.NotFound, "no snapshot or step"},
	} {
		_, err := resolver.Resolve(t.Context(), c.id)
		testrepo.WantRefusal(t, err, c.code, c.text)
	}
}

func TestARangeIsNoOneState(t *testing.T) {
	point, err := threeTurns(t).resolver().Resolve(t.Context(), "1..2")
	testrepo.Check(t, err)
	_, err = point.Snapshot(t.Context())
	testrepo.WantRefusal(t, err, advice.Refused, "is a range", "such as 2")
}

func TestATurnEndsAtItsLastCallThatCanWrite(t *testing.T) {
	s := threeTurns(t)
	s.prompt()
	slow, quick := s.begin(journal.Shell, ""), s.begin(journal.Shell, "")
	s.end(quick, "b=2")
	s.end(slow, "c=1")
	for turn, want := range []string{"0", "2", "4", "5", "7"} {
		step, err := s.load().EndOfTurn(turn)
		testrepo.Check(t, err)
		testrepo.Want(t, fmt.Sprint("the end of turn ", turn), step.N, want)
	}
}

func TestAgentEditsLeaveOutWhatIsNotSurelyTheAgents(t *testing.T) {
	s := newStory(t)
	s.user("mine=1")
	s.unexpected("a=1", "other=1")
	s.restore(journal.Action{}, "b=1")
	s.prompt()
	s.call("a=2")
	testrepo.Want(t, "edits", spell(s.load().AgentEdits(timeline.TurnSpan(1))), "[2:a]")
}

func TestLastChangesPassOverTurnsThatLeaveNothing(t *testing.T) {
	s := newStory(t)
	s.call("a=1")
	s.prompt()
	s.call("b=1")
	s.restore(journal.Action{Steps: []int{2}}, "b=")
	s.prompt()
	s.call("scratch=1")
	s.call("scratch=")
	s.user("mine=1")
	turn, edits := s.load().LastChanges()
	testrepo.Want(t, "turn and edits", fmt.Sprint(turn, spell(edits)), "1 [1:a]")
}

func TestRunsSplitWhereSomeoneElseChangedTheFile(t *testing.T) {
	s := newStory(t)
	s.call("a=1")
	s.call("a=2")
	s.user("a=3")
	s.call("a=4")
	s.call("a=3")
	s.user("a=5")
	s.call("a=6")
	var runs [][]int
	for _, run := range timeline.ByFile(s.load().Select((*timeline.Step).ByAgent))[0].Runs() {
		runs = append(runs, run.Steps())
	}
	testrepo.Want(t, "runs", runs, "[[1 2] [7]]")
}

func TestFilterKeepsTheLastStepsWithinAPath(t *testing.T) {
	s := newStory(t)
	s.call("src/a=1")
	s.call("src/b=1")
	s.call("src/deep/c=1")
	s.call("src2=1")
	filter := timeline.Filter{Paths: []gitexec.Path{"src"}, Last: 2}
	testrepo.Want(t, "steps", numbers(filter.Steps(s.load()), nil), "[2 3]")
}

func TestTestsTurnRedOnlyAfterTheSameCommandPassed(t *testing.T) {
	s := newStory(t)
	run := func(command string, result testrun.Result) {
		s.add(journal.Record{Type: journal.End, Step: s.begin(journal.Shell, command), Tests: &result})
	}
	s.call("before=1")
	run("go test ./a", testrun.Result{Passed: 1})
	s.call("after=1")
	run("go test ./a", testrun.Result{Failed: 1})
	run("go test ./b", testrun.Result{Failed: 1})
	run("go test ./b", testrun.Result{Passed: 1})
	session := s.load()
	testrepo.Want(t, "turned red", numbers(session.Steps, func(s *timeline.Step) bool { return s.TurnedRed }), "[4]")

	failed, err := session.LastTestRun()
	testrepo.Check(t, err)
	why, err := session.Why(failed)
	testrepo.Check(t, err)
	if failed.N != 4 || why.Passed.N != 2 || len(why.Suspects) != 1 || why.Suspects[0].Path != "after" {
		t.Errorf("step %d is explained by %+v, want step 4 by the file that changed since step 2", failed.N, why)
	}
}

func TestASessionIsFoundByAStartThatOnlyItHas(t *testing.T) {
	s := newStory(t)
	openStory(t, s.repo, "one-more")
	for name, want := range map[string]string{"one": "one", "one-": "one-more"} {
		id, err := timeline.Find(s.repo.Store, name)
		testrepo.Check(t, err)
		testrepo.Want(t, name, id, want)
	}
	_, err := timeline.Find(s.repo.Store, "on")
	testrepo.WantRefusal(t, err, advice.Ambiguous)
}

func TestAJournalOfANewerFormatIsRefused(t *testing.T) {
	s := newStory(t)
	s.add(journal.Record{Type: journal.Header, Format: store.Format + 1})
	_, err := timeline.Load(s.repo.Store, "one")
	testrepo.WantRefusal(t, err, advice.Refused, "Upgrade tm")
}
