package main

import "timemachine/plugin/takeback"

type revertCmd struct {
	Step  string   `arg:"" help:"The step, turn or range to take back."`
	Only  []string `sep:"none" placeholder:"PATH" help:"Only this file or folder. Repeatable."`
	Force bool     `help:"Take back uncertain changes too, without asking."`
	takeBackFlags
}

func (*revertCmd) Help() string {
	return `Later changes to the same files stay, by three-way merge. A conflict
changes nothing. Of a turn or a range, it takes only the agent's steps.

Examples:

  tm revert 41             one step
  tm revert t3             turn 3
  tm revert 4..7           steps 4 to 7`
}

func (c *revertCmd) Run(a *app) error {
	a.changing = true
	point, err := a.steps(c.Step)
	if err != nil {
		return err
	}
	t := takeBack{takeBackFlags: c.takeBackFlags, command: "revert " + point.ID(), force: c.Force}
	if err := t.withOnly(a, c.Only); err != nil {
		return err
	}
	return t.run(a, point.Session, func(r *takeback.Request) (*takeback.Proposal, error) {
		if point.Span != nil {
			return r.RevertSpan(a.ctx, *point.Span)
		}
		return r.Revert(a.ctx, point.Step.N)
	})
}
