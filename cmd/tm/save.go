package main

import (
	"cmp"
	"slices"

	"timemachine/plugin/advice"
	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type saveCmd struct {
	Message string `short:"m" xor:"note" placeholder:"NOTE" help:"A note to remember it by."`
	Verify  bool   `xor:"check" help:"Run the check on it, and exit as tm verify does."`
	List    bool   `xor:"note,check" help:"List the save points."`
	Delete  string `xor:"note,check" placeholder:"NAME" help:"Delete a save point. Its snapshot is pinned for timemachine.pinDays more."`
	consent
}

func (*saveCmd) Help() string {
	return `A save point keeps the present files until you delete it. It is called
cp-0001, cp-0002 and so on. Every command takes that, or its note, as an id.

Example:

  tm save -m 'before the refactor' --verify`
}

func (c *saveCmd) Run(in *invocation) error {
	switch {
	case c.List:
		return listSavePoints(in)
	case c.Delete != "":
		return c.delete(in)
	case c.DryRun:
		return advice.Usage.Errorf("See: tm save --help", "--dry-run goes with --delete")
	}
	saved, err := in.app.Save(in.ctx, c.Message)
	if err != nil {
		return err
	}
	if !in.JSON {
		note := view.Fit("  "+saved.Note, in.columns-28)
		in.print(view.Row{{Text: "Saved "}, {Text: saved.ID, Tone: view.Prompt}, {Text: note}})
	}
	if c.Verify {
		return verifySaved(in, saved)
	}
	return in.report(saved, func() {
		in.print(view.LeftOut("Left out:", saved.LeftOut, 10)...)
		printVerdict(in, saved.State)
	})
}

func verifySaved(in *invocation, saved *app.Saved) error {
	in.warnOf(saved)
	p, err := in.app.PlanVerify(in.ctx, saved.ID, app.CheckOptions{})
	if err != nil {
		return err
	}
	defer p.Close()
	in.warnOf(p.Plan)
	run, err := p.Apply(in.ctx, "")
	if err != nil {
		return err
	}
	saved.Verdict, saved.Advice = run.Verdict, run.Advice
	return cmp.Or[error](in.report(saved, func() { in.printRun(run) }), verdictExit{run.Verdict})
}

func listSavePoints(in *invocation) error {
	list, err := in.app.SavePoints(in.ctx)
	if err != nil {
		return err
	}
	hasVerdict := func(point app.SavePoint) bool { return point.Verdict != app.NotChecked }
	showVerdicts := list.HasCheck || slices.ContainsFunc(list.SavePoints, hasVerdict)
	return in.report(list, func() {
		for _, point := range list.SavePoints {
			var verdict view.Span
			if showVerdicts {
				verdict = view.Verdict(point.Verdict)
				verdict.Text = view.Pad(verdict.Text, 11) + "  "
			}
			in.print(view.Row{
				{Text: point.Name + "  ", Tone: view.Prompt}, verdict,
				{Text: view.Pad(text.Age(point.Time), 16), Tone: view.Dim},
				{Text: view.Fit(point.Note, in.columns-25-len(verdict.Text))},
			})
		}
		if len(list.SavePoints) > 0 {
			in.print(nil)
		}
	})
}

func (c *saveCmd) delete(in *invocation) error {
	p, err := in.app.PlanDeleteSavePoint(in.ctx, c.Delete)
	if err != nil {
		return err
	}
	return carryOut(in, c.consent, p, func(d *app.DeletedSavePoint) {
		in.say(view.Plain, "Deleted %s. Its files stay for a while as snapshot %s.", d.Deleted, d.Snapshot)
	})
}
