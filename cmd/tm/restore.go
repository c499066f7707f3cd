package main

import "timemachine/plugin/app"

type restoreCmd struct {
	First *string  `arg:"" optional:"" name:"id" help:"A step, turn, snapshot or save point. Without one, the newest other version of each path."`
	Paths []string `arg:"" optional:"" name:"path" help:"Files or folders. Without any, the whole tree."`
	changeFlags
}

func (*restoreCmd) Help() string {
	return `The present state is saved first, so tm redo takes a restore back.

Examples:

  tm restore notes.md      its newest other version; again for an older one
  tm restore 12 src/       src as of step 12; files added since stay
  tm restore 12            the whole tree as of step 12 (asks)
  tm restore -- 12         a file called 12`
}

func (c *restoreCmd) Run(in *invocation) error {
	request := app.RestoreRequest{Paths: in.afterDashes, ChangeOptions: c.options(in)}
	if c.First != nil {
		request.Words = append([]string{*c.First}, c.Paths...)
	}
	o, err := in.app.Restore(in.ctx, request)
	return c.change(in, o, err)
}
