package main

type undoCmd struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Only these files or folders of the turn."`
	Force bool     `help:"Overwrite later edits that cannot be merged, and take back uncertain changes. All is saved first."`
	takeBackFlags
}

func (*undoCmd) Help() string {
	return `Takes back the last turn that changed files; run it again for the one
before. Your own edits stay, and if one would be overwritten it refuses.

Examples:

  tm undo -n --patch       see what it would do
  tm undo src/app.js       only this file
  tm undo --tell           and let the agent know`
}

func (c *undoCmd) Run(in *invocation) error {
	o, err := in.app.Undo(in.ctx, c.takeBack(in, c.Paths, c.Force))
	return c.change(in, o, err)
}
