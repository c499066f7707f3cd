package main

import (
	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
	"timemachine/plugin/web"
)

type exportCmd struct {
	outFlags
	NoContents bool `help:"Leave out the diffs."`
	consent
}

func (*exportCmd) Help() string {
	return `Writes the session as one HTML file that opens offline. Tokens and passwords
are redacted by pattern, so look through it before you share it.

Example:

  tm export --out session.html`
}

func (c *exportCmd) Run(in *invocation) error {
	p, err := in.app.PlanExport(in.ctx, app.ExportRequest{
		Output: c.output(), NoContents: c.NoContents, Render: web.WriteExport,
	})
	if err != nil {
		return err
	}
	return carryOut(in, c.unasked(), p, func(e *app.Exported) {
		in.line(view.Plain, "Wrote %s (%s).", text.Name(e.Path), text.Size(e.Bytes))
		in.say(view.Dim, "Redaction goes by pattern, so look through it before you share it.")
	})
}
