package main

import (
	"cmp"
	"fmt"

	"timemachine/plugin/advice"
	"timemachine/plugin/fork"
	"timemachine/plugin/view"
)

type rerunCmd struct {
	Step string `arg:"" help:"A shell command's step."`
	consent
}

func (*rerunCmd) Help() string {
	return `Runs it on the files that it started from, in a checkout like tm verify's
(asks). It exits 1 if the exit code or the test counts differ from the record.

Example:

  tm rerun 17`
}

func (c *rerunCmd) Run(a *app) error {
	session, step, err := a.step(c.Step)
	if err != nil {
		return err
	}
	command, err := session.Repeatable(step, a.keeper.Repo.Home(), false)
	if err == nil {
		_, err = session.Repeatable(step, a.keeper.Repo.Root, false)
	}
	if err != nil {
		return err
	} else if step.Before.ID == 0 {
		return advice.Errorf("Pick another step from: tm timeline", "there is no snapshot from just before step %d", step.N)
	}
	before, err := a.catalog.GetMarked(a.ctx, step.Before.ID, step.Before.Tree, fmt.Sprint(step.N))
	if err != nil {
		return err
	}
	settings, err := (&checkFlags{Check: command, recorded: step}).read(a)
	if err != nil {
		return err
	}
	if a.JSON || !c.dry(a) {
		if ends, err := c.preview(a, c.dry(a), plan{"This would run: " + command, before.Commit}); ends {
			return err
		}
	}
	if !a.JSON {
		a.say(view.Prompt, "Step %d ran this. In a separate checkout it still runs as you, and can reach the rest of this machine.", step.N)
		printIndented(a, view.Plain, "  ", command)
	}
	if agreed, err := c.agree(a, "Run it again?"); !agreed {
		return err
	}
	if !a.JSON {
		a.progress(command)
	}
	now, err := fork.Rerun(a.ctx, a.keeper, before, settings)
	if a.progress(""); err != nil {
		return err
	}
	then := fork.Outcome{Exit: step.Exit, Tests: step.Tests}
	if a.JSON {
		err = a.printJSON(map[string]any{"step": step.N, "same": now.Agrees(then), "recorded": then, "now": now})
	} else {
		a.print(nil)
		if now.Output != "" {
			printIndented(a, view.Dim, "  │ ", now.Output)
		}
		a.print(nil, view.Line(view.Plain, "  Then  %s", describeOutcome(then)), view.Line(view.Plain, "  Now   %s", describeOutcome(now)))
	}
	if !now.Agrees(then) {
		return advice.Errorf("It depends on something that no snapshot holds, such as an ignored file, a variable or the time.", "step %d ends differently now", step.N)
	} else if !a.JSON && (then.Exit != nil || then.Tests != nil) {
		a.say(view.Good, "It ends as it did.")
	}
	return err
}

func describeOutcome(o fork.Outcome) (described string) {
	if o.Exit != nil {
		described = fmt.Sprintf("exit %d", *o.Exit)
	}
	if described = cmp.Or(described, "exit code not recorded"); o.Tests != nil {
		described += fmt.Sprintf(", %d passed, %d failed", o.Tests.Passed, o.Tests.Failed)
	}
	return described
}
