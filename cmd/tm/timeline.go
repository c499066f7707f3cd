package main

import (
	"runtime/debug"

	"timemachine/plugin/advice"
	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type timelineCmd struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Only the steps that changed these files or folders."`
	Last  *int     `placeholder:"N" help:"Only the last N steps."`
	All   bool     `help:"Give each read-only call a line of its own."`
}

func (*timelineCmd) Help() string {
	return `A line for each step: its tool, its target, the files that it created (+),
changed (~) and deleted (-), and what its tests said. A line of work that
was left by a rewind hangs off to the right.

Examples:

  tm timeline --last 20
  tm log src/app.js        the steps that changed this file`
}

func (c *timelineCmd) Run(in *invocation) error {
	request := app.TimelineRequest{Paths: c.Paths}
	if c.Last != nil {
		request.Last = *c.Last
		if request.Last < 1 {
			return advice.Usage.Errorf("See: tm timeline --help", "--last takes a number above 0")
		}
	}
	debug.SetGCPercent(300) // Most that is allocated from here on is kept until it is printed.
	t, err := in.app.Timeline(in.ctx, request)
	if err != nil {
		return err
	}
	return in.report(t, func() {
		switch {
		case len(t.AllSteps)+len(t.Turns) == 0:
			in.say(view.Plain, "Nothing has happened in this session yet.")
		case len(t.Steps) == 0 && len(c.Paths) > 0:
			in.say(view.Plain, "No step of this session changed %s.", text.Names(c.Paths))
		default:
			in.page()
			in.printHeading(t.Heading)
			options := view.TimelineOptions{
				Columns: in.columns, AllPrompts: len(c.Paths) == 0, Fold: !c.All && in.onScreen(),
			}
			in.print(append(options.Draw(t), nil)...)
			if t.Unchecked {
				in.line(view.Dim, "A step with no verdict is not checked: see tm verify --help")
			}
		}
	})
}

// printHeading names a session, above an empty line.
func (in *invocation) printHeading(session app.SessionHeading) {
	about := " · " + session.Agent
	if session.Imported {
		about += " · imported"
	}
	if !session.LastTime.IsZero() {
		about += " · " + text.Count(session.LastStep, "step") + " · " + text.Age(session.LastTime)
	}
	name := view.Fit("Session "+text.Line(app.ShortID(session.ID)), in.columns/2)
	in.print(view.Row{{Text: name, Tone: view.Prompt}, {Text: about, Tone: view.Dim}}, nil)
}
