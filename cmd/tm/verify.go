package main

import (
	"cmp"
	"os"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/bisect"
	"timemachine/plugin/check"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/verdict"
	"timemachine/plugin/view"
)

type verifyCmd struct {
	ID   string `arg:"" optional:"" help:"A save point, step or snapshot; by default the present files."`
	All  bool   `help:"Every save point."`
	Auto string `enum:",on,off" default:"" placeholder:"on|off" help:"Run this exact check after each turn, in the background."`
	checkFlags
	consent
	TurnEnded bool `hidden:"" help:"Be that background process."`
}

func (*verifyCmd) Help() string {
	return `Rebuilds the version in a separate checkout, and runs timemachine.yml's
setup and check there. Exit codes: PASS 0, FAIL 1, INCOMPLETE 2, BLOCKED 3,
ERROR 4.

Examples:

  tm verify cp-0003
  tm verify 12 --check 'make test'`
}

func (c *verifyCmd) Run(a *app) error {
	switch {
	case c.All && c.ID != "" || c.Auto != "" && (c.All || c.ID != "" || c.Check != ""):
		return usageError{advice.Errorf("See: tm verify --help", "give one of an id, --all and --auto; --auto takes its check from timemachine.yml")}
	case c.TurnEnded:
		k, err := a.open()
		if err != nil {
			return err
		}
		return bisect.CheckTurn(a.ctx, k, a.Session)
	case c.Auto == "off":
		about := "This would stop checking turns in the background."
		if ends, err := c.preview(a, c.DryRun, plan{about, nil}); ends {
			return err
		}
		return setAuto(a, nil)
	}
	judge, err := c.judge(a)
	if err != nil {
		return err
	}
	defer judge.Close()
	if c.DryRun {
		return printCheck(a, judge.Check)
	} else if err := c.expects(judge.Check.Sum()); err != nil {
		return err
	} else if c.Auto == "on" {
		return setAuto(a, judge)
	} else if c.All {
		return ifInterrupted(verifyAll(a, judge))
	}
	var s *snapshot.Snapshot
	if c.ID == "" {
		s, err = a.recordPresent("verify", nil)
	} else {
		s, err = a.state(c.ID)
	}
	var w *walk
	if err == nil {
		w, err = newWalk(a, judge)
	}
	if err != nil {
		return unable(a, judge.Check, c.ID, err)
	}
	r, err := judge.Run(a.ctx, s, w.Label(a.ctx, s.ID))
	if err != nil {
		return ifInterrupted(err)
	}
	if r.Name = cmp.Or(c.ID, w.Shorten(r.Name)); a.JSON {
		j := newVerdictJSON(a, r, false)
		j.Output = logEnd(a, r)
		err = a.printJSON(j)
	} else {
		printRun(a, r)
	}
	return cmp.Or(ifInterrupted(err), exitFor(r.Verdict))
}

func printCheck(a *app, c check.Check) error {
	const about = "This would run as you, in a separate checkout. Your files stay as they are."
	if a.JSON {
		return a.printJSON(map[string]any{"applied": false, "about": about, "check": c, "plan": c.Sum()})
	}
	a.say(view.Plain, about)
	printIndented(a, view.Plain, "  ", strings.TrimSpace(c.Setup+"\n"+c.Command))
	return nil
}

// logEnd is the last lines of what a check printed.
func logEnd(a *app, r *verdict.Record) string {
	const lastLines, longestLine = 15, 400
	content, _ := os.ReadFile(r.LogPath(a.keeper.Store))
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	lines = lines[max(0, len(lines)-lastLines):]
	for i, line := range lines {
		lines[i] = text.Cut(line, longestLine)
	}
	return strings.Join(lines, "\n")
}

func printRun(a *app, r *verdict.Record) {
	a.print(view.Row{view.Verdict(r.Verdict), {Text: "  " + spoken(r.Name), Tone: view.Prompt}, {Text: view.Fit("  "+text.Line(r.Check.Command), a.columns-28)}})
	if r.Reason != "" {
		a.say(view.Plain, "%s.", strings.ToUpper(r.Reason[:1])+r.Reason[1:])
	}
	a.say(view.Dim, "%s, %s", view.Seconds(r.Seconds), view.Conditions(r))
	const most = 10
	a.print(view.LeftOut("Left out of the snapshot:", r.LeftOut, most)...)
	if log := r.LogPath(a.keeper.Store); log != "" && r.Verdict != verdict.Pass {
		a.print(nil)
		printIndented(a, view.Dim, "  │ ", logEnd(a, r))
		a.print(nil, view.Hint("The whole log", text.Name(log)))
	}
	switch {
	case r.Next != "":
		a.say(view.Plain, "%s", a.localise(r.Next))
	case r.Verdict == verdict.Fail:
		a.print(view.Hint("Find the last version that works", "tm find-good"), view.Hint("Find the step that broke it", "tm bisect"))
	}
}

// verifyAll exits with the highest code among the verdicts.
func verifyAll(a *app, judge *verdict.Judge) error {
	w, err := newWalk(a, judge)
	if err != nil {
		return err
	}
	points := w.Catalog.SavePoints()
	if len(points) == 0 {
		return unable(a, judge.Check, "", advice.Errorf("Make one with: tm save", "there are no save points"))
	}
	worst := verdict.Pass
	for _, point := range points {
		r, err := w.Check(a.ctx, bisect.SavedState(point), false)
		if err != nil {
			return err
		}
		if r.Verdict.ExitCode() > worst.ExitCode() {
			worst = r.Verdict
		}
	}
	if a.JSON {
		err = a.printJSON(map[string]any{"verdict": worst, "checked": w.checked})
	}
	return cmp.Or(err, exitFor(worst))
}

func setAuto(a *app, judge *verdict.Judge) error {
	k, err := a.open()
	if err != nil {
		return err
	}
	if judge == nil {
		err = verdict.SetAuto(k.Store, nil)
	} else {
		err = verdict.SetAuto(k.Store, &judge.Check)
	}
	switch {
	case err != nil:
		return err
	case a.JSON:
		return a.printJSON(map[string]any{"auto": judge != nil})
	case judge == nil:
		a.say(view.Plain, "Turns are not checked in the background.")
		return nil
	}
	a.say(view.Plain, "After each turn that changes files, this runs on the agent's code, as you, in the background:")
	for _, command := range []string{judge.Check.Setup, judge.Check.Command} {
		if command != "" {
			printIndented(a, view.Plain, "  ", command)
		}
	}
	a.say(view.Plain, "It stops if the check in timemachine.yml changes.")
	a.print(view.Hint("Turn it off", "tm verify --auto off"))
	return nil
}
