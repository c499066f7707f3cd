package main

import (
	"cmp"
	"fmt"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type bisectCmd struct {
	Good   string `placeholder:"ID" help:"A state that works; by default the newest PASS, or else the baseline."`
	Bad    string `placeholder:"ID" help:"One that does not; by default the present files."`
	Narrow bool   `help:"Go on to the fewest of that step's files that break it."`
	checkFlags
}

func (*bisectCmd) Help() string {
	return `Finds the turn that broke the check, and then the step. It checks the states
on both sides of that step twice, and exits 1 if the result is flaky.

Example:

  tm bisect --good cp-0003 --narrow`
}

func (c *bisectCmd) Run(in *invocation) error {
	return bisect(in, app.BisectRequest{Good: c.Good, Bad: c.Bad, Narrow: c.Narrow, CheckOptions: c.checkOptions(in)})
}

func bisect(in *invocation, request app.BisectRequest) error {
	request.OnVerdict = in.printChecked
	b, err := in.app.Bisect(in.ctx, request)
	if b == nil {
		return err
	}
	jsonErr := in.report(b, func() {
		if !b.Flaky {
			err = printBreakage(in, b, request.Narrow)
		}
	})
	return cmp.Or(err, jsonErr)
}

func printBreakage(in *invocation, b *app.Breakage, narrowed bool) error {
	runs := text.Count(b.Runs, "run")
	in.print(nil)
	switch {
	case b.Culprit != nil:
		in.say(view.Bad, "Step %d broke it: the check passes before it and fails after it, twice each (%s).",
			*b.Step, runs)
		in.print(nil)
		printCall(in, b.Culprit, *b.Prompt)
	case len(b.Steps) > 0:
		in.say(view.Warn, "It broke within %s; the states between them cannot be checked (%s).",
			text.Steps(b.Steps), runs)
	default:
		in.say(view.Bad, "It broke between %s and %s, where no agent's step is recorded (%s).",
			b.GoodName, b.BadName, runs)
	}
	in.print(nil)
	if narrowed {
		in.say(view.Prompt, "This much of it breaks the check, and no file of it can be left out:")
	}
	const most = 120
	lines := 0
	printFirst := func(line string) {
		lines++
		if lines <= most {
			in.print(view.PatchLine(line))
		}
	}
	err := in.app.WritePatch(in.ctx, &lineWriter{line: printFirst}, b.Files, false)
	in.print(nil)
	if lines > most {
		in.print(view.Hint(fmt.Sprintf("See the other %d lines", lines-most),
			fmt.Sprintf("tm diff %s %s", b.Good, b.Bad)))
	}
	return err
}
