package main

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

func (c *revertCmd) Run(in *invocation) error {
	o, err := in.app.Revert(in.ctx, c.Step, c.takeBack(in, c.Only, c.Force))
	return c.change(in, o, err)
}
