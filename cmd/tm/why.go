package main

import (
	"fmt"
	"strings"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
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

func (c *whyCmd) Run(in *invocation) error {
	e, err := in.app.Why(in.ctx, c.Step)
	if err != nil {
		return err
	}
	if c.Prove && e.Failed != nil {
		in.warnOf(e)
		request, err := in.app.ProofRequest(e)
		if err != nil {
			return err
		}
		return bisect(in, request)
	}
	return in.report(e, func() { printExplanation(in, e) })
}

func printExplanation(in *invocation, e *app.Explanation) {
	failed := e.FailedStep
	if failed == nil {
		in.say(view.Plain, "No test run is failing, so there is nothing to explain.")
		return
	}
	outcome := "  " + view.StepOutcome(failed).Text
	heading := view.Fit(fmt.Sprintf("step %d: %s", failed.N, failed.Summary()), in.columns-len(outcome))
	in.print(view.Row{{Text: heading, Tone: view.Prompt}, {Text: outcome, Tone: view.Bad}})
	if failing := failed.Tests.Failing; len(failing) > 0 {
		in.fitted(view.Bad, "  "+text.Line(text.Names(failing)))
	}
	if e.Passed != nil {
		in.say(view.Plain, "It last passed at step %d. Changed since, likeliest first:", *e.Passed)
	} else {
		in.say(view.Plain, "It has not passed in this session. Changed since the start, likeliest first:")
	}
	in.print(nil)
	if len(e.Suspects) == 0 {
		in.say(view.Plain, "No saved file. The cause may be an ignored file, the environment, or a flaky test.")
		return
	}
	const most = 10
	for _, s := range e.Suspects[:min(most, len(e.Suspects))] {
		in.print(view.Row{{Text: "  " + text.Name(s.Path)}, {Text: "  " + text.Steps(s.Steps), Tone: view.Dim}})
		if len(s.Reasons) > 0 {
			in.fitted(view.Dim, "    "+text.Line(strings.Join(s.Reasons, "; ")))
		}
	}
	if len(e.Suspects) > most {
		in.line(view.Dim, "  and %d more", len(e.Suspects)-most)
	}
	in.print(nil)
	in.say(view.Warn, "This is inference from the failure's text, not proof.")
}
