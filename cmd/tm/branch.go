package main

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

func (c *branchCmd) Run(in *invocation) error {
	o, err := in.app.Branch(in.ctx, c.Step, c.Name, c.options(in))
	return c.change(in, o, err)
}
