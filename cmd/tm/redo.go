package main

type redoCmd struct {
	Force bool `help:"Overwrite later edits that cannot be merged. They are saved first."`
	changeFlags
}

func (*redoCmd) Help() string {
	return `Run it again for the command before. Later edits stay, and if one would be
overwritten it refuses. It mends a command that was killed half way.

Example:

  tm undo; tm redo         the agent's turn is back`
}

func (c *redoCmd) Run(in *invocation) error {
	o, err := in.app.Redo(in.ctx, c.Force, c.options(in))
	return c.change(in, o, err)
}
