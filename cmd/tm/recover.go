package main

import (
	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type recoverCmd struct {
	ID string `arg:"" help:"A save point, step or snapshot."`
	consent
}

func (*recoverCmd) Help() string {
	return `Saves the present files as a new save point, and makes the branch
tm/recover/<id> with that version. HEAD and your files stay as they are.

Example:

  tm recover cp-0003`
}

func (c *recoverCmd) Run(in *invocation) error {
	p, err := in.app.PlanRecover(in.ctx, c.ID)
	if err != nil {
		return err
	}
	return carryOut(in, c.unasked(), p, func(r *app.Recovery) {
		in.say(view.Plain, "Saved the present files as %s.", r.Saved)
		in.say(view.Prompt, "The branch %s holds %s. HEAD and your files have not changed.",
			r.Branch, text.Line(r.Name))
		printVerdict(in, r.State)
		in.print(view.LeftOut("Left out of the snapshot, and on the branch only if committed:", r.LeftOut, 10)...)
		in.print(nil)
	})
}
