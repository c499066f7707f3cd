package main

import (
	"errors"
	"fmt"

	"timemachine/plugin/advice"
	"timemachine/plugin/bisect"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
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

func (c *bisectCmd) Run(a *app) error {
	judge, err := c.judge(a)
	if err != nil {
		return err
	}
	defer judge.Close()
	good, bad, err := c.ends(a)
	if err != nil {
		return err
	}
	w, err := newWalk(a, judge)
	if err != nil {
		return err
	}
	f, err := w.Bisect(a.ctx, good, bad)
	if err == nil && c.Narrow && !f.Flaky {
		err = w.Narrow(a.ctx, f)
	}
	if unchecked, ok := errors.AsType[bisect.Unchecked](err); ok {
		return exitError{err, unchecked.Verdict.ExitCode()}
	} else if err != nil {
		return err
	}
	if a.JSON {
		err = a.printJSON(findingJSON(f, w))
	} else if !f.Flaky {
		err = c.print(a, f, w)
	}
	if f.Flaky {
		return advice.Errorf("Give --check a command that gives the same answer each time.",
			"the check is flaky: a second run of %s and %s gave another result, so nothing is proved", f.Good.Name, f.Bad.Name)
	}
	return err
}

func (c *bisectCmd) ends(a *app) (good, bad *bisect.State, err error) {
	var s *snapshot.Snapshot
	if c.Bad == "" {
		s, err = a.recordPresent("bisect", nil)
	} else {
		s, err = a.state(c.Bad)
	}
	if err != nil {
		return nil, nil, err
	}
	if bad = bisect.StateOf(s, s.ID.String()); c.Good == "" {
		return nil, bad, nil
	}
	if s, err = a.state(c.Good); err != nil {
		return nil, nil, err
	}
	return bisect.StateOf(s, s.ID.String()), bad, nil
}

func findingJSON(f *bisect.Finding, w *walk) map[string]any {
	result := map[string]any{
		"step": nil, "steps": f.Numbers(), "runs": w.Judge.Runs, "files": filesJSON(f.Changes),
		"flaky": f.Flaky, "good": f.Good.ID, "bad": f.Bad.ID, "checked": w.checked,
	}
	if f.Session != nil {
		result["session"] = f.Session.ID
	}
	if step := f.Step(); step != nil {
		result["step"], result["prompt"] = step.N, f.Session.Prompt(step)
	}
	return result
}

func (c *bisectCmd) print(a *app, f *bisect.Finding, w *walk) error {
	step, runs := f.Step(), text.Count(w.Judge.Runs, "run")
	switch a.print(nil); {
	case step != nil:
		a.say(view.Bad, "Step %d broke it: the check passes before it and fails after it, twice each (%s).", step.N, runs)
		a.print(nil)
		printCall(a, f.Session, step)
	case len(f.Steps) > 0:
		a.say(view.Warn, "It broke within %s; the states between them cannot be checked (%s).", text.Steps(f.Numbers()), runs)
	default:
		a.say(view.Bad, "It broke between %s and %s, where no agent's step is recorded (%s).", f.Good.Name, f.Bad.Name, runs)
	}
	if a.print(nil); c.Narrow {
		a.say(view.Prompt, "This much of it breaks the check, and no file of it can be left out:")
	}
	const most = 120
	lines := 0
	err := a.keeper.Patch(a.ctx, f.Changes, &lineWriter{line: func(line string) {
		if lines++; lines <= most {
			a.print(view.PatchLine(line))
		}
	}})
	if a.print(nil); lines > most {
		a.print(view.Hint(fmt.Sprintf("See the other %d lines", lines-most), fmt.Sprintf("tm diff %s %s", f.Good.ID, f.Bad.ID)))
	}
	switch {
	case step == nil:
		a.print(view.Hint("Put the last version that works on a branch", a.command("recover %s", text.Shell(f.Good.Name))))
	case f.Session.ID == w.Current:
		a.print(view.Hint("Take it back", a.command("revert %d", step.N)))
	default:
		a.print(view.Hint("Take it back", "tm revert "+text.Shell(fmt.Sprintf("%s:%d", timeline.Short(f.Session.ID), step.N))))
	}
	return err
}
