package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"timemachine/plugin/advice"
)

// bound is one end of a Span: a step or a turn.
type bound struct {
	n    int
	turn bool
}

// parseBound reads "4" or "t4".
func parseBound(name string) (b bound, ok bool) {
	digits, turn := strings.CutPrefix(name, "t")
	n, ok := stepNumber(digits)
	return bound{n: n, turn: turn}, ok
}

func (b bound) String() string {
	if b.turn {
		return "t" + strconv.Itoa(b.n)
	}
	return strconv.Itoa(b.n)
}

func (b bound) words() string {
	if b.turn {
		return "turn " + strconv.Itoa(b.n)
	}
	return "step " + strconv.Itoa(b.n)
}

// compare orders the bound against a step.
func (b bound) compare(step *Step) int {
	if b.turn {
		return cmp.Compare(b.n, step.Turn)
	}
	return cmp.Compare(b.n, step.N)
}

// Span is a turn, or a range of steps or turns with both ends included.
type Span struct{ first, last bound }

// TurnSpan is the span of one turn.
func TurnSpan(n int) Span { return Span{bound{n, true}, bound{n, true}} }

// parseSpan reads "t3", "4..7" or "t2..t4", after a session and a colon if there are any.
func parseSpan(name string) (session string, span Span, ok bool) {
	colon := strings.LastIndexByte(name, ':')
	from, to, isRange := strings.Cut(name[colon+1:], "..")
	if !isRange {
		to = from
	}
	first, firstOK := parseBound(from)
	last, lastOK := parseBound(to)
	return name[:max(0, colon)], Span{first, last}, firstOK && lastOK && (isRange || first.turn)
}

// LooksLikeSpan reports whether a word has the form of a turn or a range, whether or not there is one.
func LooksLikeSpan(name string) bool {
	_, _, ok := parseSpan(name)
	return ok
}

// Turn returns the number of the turn, if the span is one.
func (s Span) Turn() (n int, ok bool) { return s.first.n, s.first.turn && s.first == s.last }

// Has reports whether the step is within the span.
func (s Span) Has(step *Step) bool { return s.first.compare(step) <= 0 && s.last.compare(step) >= 0 }

// String is the span's id.
func (s Span) String() string {
	if _, ok := s.Turn(); ok {
		return s.first.String()
	}
	return s.first.String() + ".." + s.last.String()
}

// Words name the span in a sentence: "turn 3", "steps 4 to 7".
func (s Span) Words() string {
	switch {
	case s.first == s.last:
		return s.first.words()
	case s.first.turn != s.last.turn:
		return s.first.words() + " to " + s.last.words()
	}
	return fmt.Sprintf("%s to %d", strings.Replace(s.first.words(), " ", "s ", 1), s.last.n)
}

// check refuses a span that has an end outside the session, or runs backwards.
func (s *Session) check(span Span) error {
	backwards := span.first.turn == span.last.turn && span.first.n > span.last.n
	for _, end := range []bound{span.first, span.last} {
		if end.turn && end.n > len(s.Turns) {
			return advice.NotFound.Errorf("See its turns with: tm timeline",
				"session %s has no turn %d", Short(s.ID), end.n)
		} else if end.turn {
			continue
		}
		step, err := s.Step(end.n)
		if err != nil {
			return err
		}
		backwards = backwards || !span.Has(step)
	}
	if backwards {
		return advice.Errorf("Give the earlier end first: "+Span{span.last, span.first}.String(),
			"the range %s runs backwards", span)
	}
	return nil
}

// ByAgent reports whether the step is the agent's work, or may be: a call, or what one left running.
func (s *Step) ByAgent() bool { return s.Kind == Tool || s.During != 0 }

// EndOfTurn returns the step whose snapshot is the state after a turn: its last call that could change files, or else
// the last step up to it. Turn 0 ends at the baseline, unless calls came before the first prompt.
func (s *Session) EndOfTurn(n int) (*Step, error) {
	var call, last *Step
	for _, step := range s.Steps {
		if step.Turn > n || step.After.ID == 0 {
			continue
		}
		last = step
		wrote := step.Turn == n && step.ByAgent() && !step.readOnly
		// Of calls that ran side by side, the last to begin need not be the last to end.
		if wrote && (call == nil || step.After.ID >= call.After.ID) {
			call = step
		}
	}
	if last == nil {
		return s.Step(0)
	}
	return cmp.Or(call, last), nil
}

// AgentEdits are the agent's own edits within the span.
func (s *Session) AgentEdits(span Span) []*Edit {
	edits := s.Select(func(step *Step) bool { return step.ByAgent() && span.Has(step) })
	return slices.DeleteFunc(edits, func(e *Edit) bool { return e.Unexpected })
}

// LastChanges returns the last turn in which the agent made changes that have not been taken back, and their edits.
func (s *Session) LastChanges() (turn int, edits []*Edit) {
	inEffect := func(e *Edit) bool {
		return e.Step.ByAgent() && !e.Unexpected && !e.Undone && (s.Imported || e.Step.Worktree == s.store.Worktree)
	}
	byTurn := map[int][]*Edit{}
	for _, edit := range s.Edits {
		if inEffect(edit) {
			byTurn[edit.Step.Turn] = append(byTurn[edit.Step.Turn], edit)
		}
	}
	for turn := len(s.Turns); turn >= 0; turn-- {
		if slices.ContainsFunc(ByFile(byTurn[turn]), func(h History) bool { return len(h.Runs()) > 0 }) {
			return turn, byTurn[turn]
		}
	}
	return 0, nil
}
