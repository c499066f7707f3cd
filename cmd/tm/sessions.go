package main

import (
	"fmt"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type sessionsCmd struct{}

func (*sessionsCmd) Help() string {
	return `The last active comes first. A star marks the one that commands use here.

Example:

  tm sessions`
}

func (*sessionsCmd) Run(in *invocation) error {
	list, err := in.app.Sessions(in.ctx)
	if err != nil {
		return err
	}
	return in.report(list, func() {
		if len(list.Sessions) == 0 {
			in.say(view.Plain, "No session has been recorded here.")
			return
		}
		in.page()
		idWidth := 0
		for _, s := range list.Sessions {
			idWidth = min(in.columns/3, max(idWidth, len(text.Line(app.ShortID(s.ID)))))
		}
		for _, s := range list.Sessions {
			mark := "  "
			if s.Current {
				mark = "* "
			}
			id := mark + view.Pad(view.Fit(text.Line(app.ShortID(s.ID)), idWidth), idWidth)
			about := fmt.Sprintf("  %-8s  %10s  %-14s  ", s.Agent, text.Count(s.Steps, "step"), text.Age(s.Active))
			prompt := view.Fit(text.Line(s.Prompt), in.columns-idWidth-2-len(about))
			in.print(view.Row{{Text: id, Tone: view.Prompt}, {Text: about, Tone: view.Dim}, {Text: prompt}})
		}
		in.print(nil)
	})
}
