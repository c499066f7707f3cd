package main

import (
	"cmp"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type bundleCmd struct {
	outFlags
	consent
}

// outFlags are those of a command that writes one new file.
type outFlags struct {
	Out   string `short:"o" placeholder:"FILE" help:"The file to write; by default one named after the session."`
	Force bool   `help:"Replace it if it is there."`
}

func (f outFlags) output() app.Output { return app.Output{Path: f.Out, Replace: f.Force} }

func (*bundleCmd) Help() string {
	return `Writes the session's journal, snapshots and verdicts as one file. It holds
the project's files, but none of its history and no secret-shaped path. If
anything else in it looks like a secret, it names that and asks.

Example:

  tm bundle --out session.bundle`
}

func (c *bundleCmd) Run(in *invocation) error {
	p, err := in.app.PlanBundle(in.ctx, c.output())
	if err != nil {
		return err
	}
	defer p.Close()
	if err := p.Expect(c.Expect); err != nil {
		return err
	}
	plan := p.Plan
	holds := text.Count(plan.Snapshots, "snapshot") + ", " + text.Count(plan.Verdicts, "verdict")
	err = in.report(plan, func() {
		if c.dry(in) {
			in.line(view.Plain, "This would write %s: %s.", text.Name(plan.Path), holds)
		}
		if len(plan.Suspicious) > 0 {
			in.say(view.Warn, "Something in these looks like a secret:")
		}
		for _, name := range plan.Suspicious {
			in.line(view.Plain, "  %s", text.Name(name))
		}
	})
	if len(plan.Suspicious) > 0 || c.dry(in) {
		if agreed, refusal := c.agree(in, "Write it all the same?"); !agreed {
			return cmp.Or(refusal, err)
		}
	}
	written, err := p.Apply(in.ctx, c.Expect)
	if err != nil {
		return err
	}
	return in.report(written, func() {
		in.line(view.Plain, "Wrote %s (%s): %s.", text.Name(written.Path), text.Size(written.Bytes), holds)
	})
}

type importCmd struct {
	File string `arg:"" help:"A file from tm bundle."`
	consent
}

func (*importCmd) Help() string {
	return `Checks every hash, and then adds the session. It touches no file, branch or
snapshot of yours, and runs nothing.

Example:

  tm import session.bundle`
}

func (c *importCmd) Run(in *invocation) error {
	p, err := in.app.PlanImport(in.ctx, c.File)
	if err != nil {
		return err
	}
	return carryOut(in, c.consent, p, func(imported *app.Imported) {
		name := text.Name(app.ShortID(imported.Session))
		if imported.Known {
			in.say(view.Plain, "Session %s is here already; nothing was changed.", name)
		} else {
			in.say(view.Plain, "Imported session %s, with %s.", name, text.Count(imported.Snapshots, "snapshot"))
		}
	})
}
