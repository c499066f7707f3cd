package timeline

import (
	"cmp"
	"fmt"
	"strings"

	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
)

// Actor is who or what made the step.
func (s *Step) Actor() string {
	switch s.Kind {
	case Tool:
		if rest, ok := strings.CutPrefix(s.Tool, "mcp__"); ok {
			return text.Line(strings.Replace(rest, "__", ":", 1))
		}
		return cmp.Or(text.Line(s.Tool), "?")
	case Restore:
		return "tm"
	default:
		return string(s.Kind)
	}
}

// Target is what the step acted on, on one line.
func (s *Step) Target() string {
	switch {
	case s.Kind == Baseline:
		return "the files before the agent changed any"
	case s.Kind == Outside:
		return s.origin() + ": " + text.Names(snapshot.Paths(s.Files(), nil))
	case s.Subagent != "":
		return "↳ " + text.Line(s.Text)
	}
	return text.Line(s.Text)
}

// origin is where an outside step's changes came from.
func (s *Step) origin() string {
	switch {
	case s.By != "":
		return "session " + text.Line(Short(s.By))
	case s.Git != "":
		return "git " + text.Line(s.Git)
	case s.During != 0:
		return fmt.Sprintf("while %d ran on", s.During)
	}
	return "you"
}

// Ending sorts the outcomes of calls.
type Ending int

// The endings. A step that is no call, or a call that ended without news, has the zero one.
const (
	EndedBadly Ending = iota + 1
	TestsPassed
	TestsUnknown
	NotEnded
)

// Outcome says in a few words how a call ended, or is "" where there is nothing to say.
func (s *Step) Outcome() (string, Ending) {
	tests := s.Tests
	switch {
	case s.Kind != Tool:
		return "", 0
	case tests != nil && tests.Red() && tests.Passed > 0:
		return fmt.Sprintf("%d failed, %d passed", tests.Failed, tests.Passed), EndedBadly
	case tests != nil && tests.Red():
		return fmt.Sprintf("%d failed", tests.Failed), EndedBadly
	case s.Status == journal.Failed && s.Exit != nil:
		return fmt.Sprintf("exit %d", *s.Exit), EndedBadly
	case s.Status == journal.Failed:
		return "failed", EndedBadly
	case tests != nil && tests.Green():
		return fmt.Sprintf("%d passed", tests.Passed), TestsPassed
	case tests != nil:
		return "tests unknown", TestsUnknown
	case s.Status == journal.Background:
		return "background", NotEnded
	case s.Status == journal.Unreported:
		return "stopped", NotEnded
	case s.Status == "":
		return "not ended", NotEnded
	}
	return "", 0
}
