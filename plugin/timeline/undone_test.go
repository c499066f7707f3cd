package timeline_test

import (
	"slices"
	"testing"

	"timemachine/gitexec"
	"timemachine/plugin/internal/testrepo"
	"timemachine/plugin/journal"
	"timemachine/plugin/timeline"
)

// wantUndone compares the steps and the edits that count as taken back.
func (s *story) wantUndone(steps, edits string) {
	s.t.Helper()
	session := s.load()
	testrepo.Want(s.t, "undone steps", numbers(session.Steps, func(s *timeline.Step) bool { return s.Undone }), steps)
	undone := slices.DeleteFunc(session.Edits, func(e *timeline.Edit) bool { return !e.Undone })
	testrepo.Want(s.t, "undone edits", spell(undone), edits)
}

func TestARedoBringsBackOnlyWhatItsCommandTookBack(t *testing.T) {
	s := newStory(t)
	s.call("a=1")
	s.call("b=1")
	s.restore(journal.Action{Steps: []int{1}}, "a=")
	second := s.restore(journal.Action{Steps: []int{1, 2}}, "b=")
	s.wantUndone("[1 2]", "[1:a 2:b]")
	s.restore(journal.Action{Redo: second}, "b=1")
	s.wantUndone("[1]", "[1:a]")
}

func TestAStepIsUndoneOnceAllOfItsPathsAre(t *testing.T) {
	s := newStory(t)
	s.call("a=1", "dir/b=1")
	s.restore(journal.Action{Partly: []int{1}, Only: []gitexec.Path{"dir"}}, "dir/b=")
	s.wantUndone("[]", "[1:dir/b]")
	testrepo.Want(t, "partly undone", numbers(s.load().Steps, (*timeline.Step).PartlyUndone), "[1]")
	s.restore(journal.Action{Partly: []int{1}, Only: []gitexec.Path{"a"}}, "a=")
	s.wantUndone("[1]", "[1:a 1:dir/b]")
}

func TestWhatATakeBackLeftIsNotUndone(t *testing.T) {
	s := newStory(t)
	s.unexpected("a=1", "other=1")
	s.restore(journal.Action{Steps: []int{1}, Left: []gitexec.Path{"other"}}, "a=")
	s.wantUndone("[1]", "[1:a]")
}

func TestARewindLeavesTheUsersStepsAndARestoreDoesNot(t *testing.T) {
	s := newStory(t)
	s.call("a=1")
	s.user("mine=1")
	s.call("b=1")
	s.restore(journal.Action{To: new(1), Keeps: true}, "b=")
	s.wantUndone("[3]", "[3:b]")
	s.restore(journal.Action{To: new(1)}, "mine=")
	s.wantUndone("[2 3]", "[2:mine 3:b]")
}

func TestRewindingPastARevertTakesThatBackToo(t *testing.T) {
	s := newStory(t)
	s.call("a=1")
	s.restore(journal.Action{Steps: []int{1}}, "a=")
	s.call("b=1")
	s.restore(journal.Action{To: new(1), Keeps: true}, "a=1", "b=")
	s.wantUndone("[3]", "[3:b]")
}

func TestANamedLineEndsWhereTheSessionLeavesIt(t *testing.T) {
	s := newStory(t)
	s.call("a=1")
	s.call("a=2")
	s.restore(journal.Action{To: new(1), Branch: "try"}, "a=1")
	s.call("a=3")
	s.restore(journal.Action{To: new(2)}, "a=2")
	s.call("a=4")
	session := s.load()
	var line []int
	for step := session.Branch("try"); step != nil; step = step.Parent {
		line = append(line, step.N)
	}
	testrepo.Want(t, "the line, from its end", line, "[4 3 1 0]")
	names := map[string]bool{"try-2": true, "try": false, "latest": false, "deadbeef": false, "2x": false}
	for name, fit := range names {
		if _, err := session.BranchName(name); (err == nil) != fit {
			t.Errorf("the name %s gives %v", name, err)
		}
	}
}
