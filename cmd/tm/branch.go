package main

import (
	"fmt"

	"timemachine/plugin/advice"
)

type branchCmd struct {
	Step string `arg:"" help:"The step to go on from."`
	Name string `arg:"" optional:"" help:"A name for the new line, which then serves as an id for its last step."`
	changeFlags
}

func (*branchCmd) Help() string {
	return `Makes the whole tree match the step (asks). The old line stays in the
timeline, to compare or return to. No git branch is made.

Examples:

  tm branch 4 try-2
  tm diff 9 try-2          the old line's last step against the new one's`
}

func (c *branchCmd) Run(a *app) error {
	a.changing = true
	session, step, err := a.step(c.Step)
	if err != nil {
		return err
	}
	if step.Worktree != a.keeper.Store.Worktree {
		return advice.Errorf("Run this in that worktree.", "step %d was made in another worktree", step.N)
	}
	name, err := session.BranchName(c.Name)
	if err != nil {
		return err
	}
	point, err := a.resolve(fmt.Sprintf("%s:%d", session.ID, step.N))
	if err != nil {
		return err
	}
	return restoreTo(a, c.changeFlags, point, nil, fmt.Sprintf("branch %d %s", step.N, name), name)
}
