package main

import (
	"fmt"

	"timemachine/plugin/takeback"
)

type revertCmd struct {
	Step  string `arg:"" help:"The step to take back."`
	Force bool   `help:"Take back uncertain changes without asking."`
	changeFlags
}

func (*revertCmd) Help() string {
	return `Later changes to the same files stay, by three-way merge. A conflict
changes nothing.

Example:

  tm revert 41`
}

func (c *revertCmd) Run(a *app) error {
	a.changing = true
	session, step, err := a.step(c.Step)
	if err != nil {
		return err
	}
	n := step.N
	return takeBack(a, c.changeFlags, fmt.Sprintf("revert %d", n), session.ID, c.Force, nil, func(r *takeback.Request) (*takeback.Proposal, error) {
		return r.Revert(a.ctx, n)
	})
}
