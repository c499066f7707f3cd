package main

import (
	"fmt"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

type whyCmd struct {
	Step  string `arg:"" optional:"" help:"A step whose tests failed; by default the latest."`
	Prove bool   `help:"Run tm bisect with the failing test command."`
}

func (*whyCmd) Help() string {
	return `Ranks the files changed since the same test command last passed, by how
the failure mentions them. Without --prove, this is inference.

Example:

  tm why 17`
}

func (c *whyCmd) Run(a *app) error {
	session, step, err := c.failure(a)
	if err != nil {
		return err
	}
	if c.Step == "" && !step.Tests.Red() {
		if a.JSON {
			return a.printJSON(map[string]any{"suspects": []any{}, "inference": true})
		}
		a.say(view.Plain, "No test run is failing, so there is nothing to explain.")
		a.print(view.Hint("See the last one", a.command("show %d", step.N)))
		return nil
	}
	e, err := session.Why(step)
	if err != nil {
		return err
	}
	if c.Prove {
		return prove(a, session, e)
	}
	if !a.JSON {
		printExplanation(a, e)
		return nil
	}
	return a.printJSON(explanationJSON(e))
}

func explanationJSON(e *timeline.Explanation) map[string]any {
	suspects := make([]map[string]any, len(e.Suspects))
	for i, s := range e.Suspects {
		suspects[i] = map[string]any{"path": gitexec.Path(s.Path), "score": s.Score, "steps": s.Steps, "reasons": orEmpty(s.Reasons)}
	}
	result := map[string]any{"suspects": suspects, "inference": true, "failed": e.Failed.N, "passed": nil}
	if e.Passed != nil {
		result["passed"] = e.Passed.N
	}
	return result
}

// prove bisects from the command's last pass to its failure.
func prove(a *app, session *timeline.Session, e *timeline.Explanation) error {
	command, err := session.Repeatable(e.Failed, a.keeper.Repo.Root, true)
	if err != nil {
		return err
	}
	search := &bisectCmd{Bad: fmt.Sprintf("%s:%d", session.ID, e.Failed.N), checkFlags: checkFlags{Check: command, recorded: e.Failed}}
	if e.Passed != nil {
		search.Good = fmt.Sprintf("%s:%d", session.ID, e.Passed.N)
	}
	return search.Run(a)
}

func (c *whyCmd) failure(a *app) (*timeline.Session, *timeline.Step, error) {
	if c.Step != "" {
		point, err := a.steps(c.Step)
		if err != nil {
			return nil, nil, err
		} else if point.Span == nil {
			return point.Session, point.Step, nil
		}
		for _, step := range slices.Backward(point.Session.Steps) {
			if point.Span.Has(step) && step.Tests != nil && step.Tests.Red() {
				return point.Session, step, nil
			}
		}
		return nil, nil, advice.Errorf("Give a step that tm timeline shows with failed tests.", "no tests failed in %s", point.Words())
	}
	session, err := a.session()
	if err != nil {
		return nil, nil, err
	}
	step, err := session.LastTestRun()
	return session, step, err
}

func printExplanation(a *app, e *timeline.Explanation) {
	_, outcome := view.Outcome(e.Failed)
	a.print(view.Row{{Text: view.Fit(text.Steps([]int{e.Failed.N})+": "+view.Target(e.Failed), a.columns-len(outcome)-2), Tone: view.Prompt}, {Text: "  " + outcome, Tone: view.Bad}})
	if failing := e.Failed.Tests.Failing; len(failing) > 0 {
		a.print(view.Row{{Text: view.Fit("  "+text.Line(text.Names(failing)), a.columns), Tone: view.Bad}})
	}
	if e.Passed != nil {
		a.say(view.Plain, "It last passed at step %d. Changed since, likeliest first:", e.Passed.N)
	} else {
		a.say(view.Plain, "It has not passed in this session. Changed since the start, likeliest first:")
	}
	a.print(nil)
	if len(e.Suspects) == 0 {
		a.say(view.Plain, "No saved file. The cause may be an ignored file, the environment, or a flaky test.")
		a.print(view.Hint("Read the failure", a.command("show %d", e.Failed.N)))
		return
	}
	const most = 10
	for _, s := range e.Suspects[:min(most, len(e.Suspects))] {
		a.print(view.Row{{Text: "  " + text.Name(s.Path)}, {Text: "  " + text.Steps(s.Steps), Tone: view.Dim}})
		if len(s.Reasons) > 0 {
			a.print(view.Row{{Text: view.Fit("    "+text.Line(strings.Join(s.Reasons, "; ")), a.columns), Tone: view.Dim}})
		}
	}
	if len(e.Suspects) > most {
		a.print(view.Line(view.Dim, "  and %d more", len(e.Suspects)-most))
	}
	steps := e.Suspects[0].Steps
	a.print(nil)
	a.say(view.Warn, "This is inference from the failure's text, not proof.")
	a.print(view.Hint("Prove it", a.command("why %d --prove", e.Failed.N)), view.Hint("See the likeliest change", a.command("diff --step %d", steps[len(steps)-1])),
		view.Hint("Take it back", a.command("revert %d", steps[len(steps)-1])))
}
