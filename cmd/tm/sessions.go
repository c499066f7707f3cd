package main

import (
	"fmt"

	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

type sessionsCmd struct{}

func (*sessionsCmd) Help() string {
	return `The last active comes first. A star marks the one that commands use here.

Example:

  tm sessions`
}

func sessionsJSON(sessions []timeline.Info, current string) map[string]any {
	list := make([]map[string]any, len(sessions))
	for i, info := range sessions {
		list[i] = map[string]any{"id": info.ID, "agent": info.Agent, "steps": info.Steps, "active": info.Active, "prompt": info.Prompt, "imported": info.Imported, "current": info.ID == current}
	}
	return map[string]any{"sessions": list}
}

func (*sessionsCmd) Run(a *app) error {
	current, err := a.sessionID(false)
	if err != nil {
		return err
	}
	sessions, err := timeline.List(a.keeper.Store)
	if err != nil {
		return err
	}
	if a.JSON {
		return a.printJSON(sessionsJSON(sessions, current))
	}
	if len(sessions) == 0 {
		a.say(view.Plain, "No session has been recorded here.")
		a.print(view.Hint("See whether recording works", "tm status"))
		return nil
	}
	a.page()
	idWidth := 0
	for _, info := range sessions {
		idWidth = min(a.columns/3, max(idWidth, len(text.Line(timeline.Short(info.ID)))))
	}
	for _, info := range sessions {
		mark := "  "
		if info.ID == current {
			mark = "* "
		}
		id := mark + view.Pad(view.Fit(text.Line(timeline.Short(info.ID)), idWidth), idWidth)
		about := fmt.Sprintf("  %-8s  %10s  %-14s  ", info.Agent, text.Count(info.Steps, "step"), text.Age(info.Active))
		a.print(view.Row{{Text: id, Tone: view.Prompt}, {Text: about, Tone: view.Dim}, {Text: view.Fit(text.Line(info.Prompt), a.columns-idWidth-2-len(about))}})
	}
	a.print(nil, view.Hint("See one", "tm timeline --session "+text.Shell(timeline.Short(sessions[0].ID))))
	return nil
}
