package main

import (
	"fmt"
	"strings"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type listCmd struct {
	Path string `arg:"" optional:"" help:"Only the snapshots, pinned ones too, in which this file or folder changed."`
	Pins bool   `help:"Also the snapshots that were pruned, and that a pin keeps."`
}

func (*listCmd) Help() string {
	return `Newest first. Piped, each line is the ref, a tab, its age, a tab, and the rest.

Example:

  tm list src/app.js`
}

func (c *listCmd) Run(in *invocation) error {
	list, err := in.app.List(in.ctx, app.ListRequest{Path: c.Path, Pins: c.Pins})
	if err != nil {
		return err
	}
	if !in.JSON && !in.onScreen() {
		list.Hints = nil
	}
	in.page()
	return in.report(list, func() {
		switch empty := len(list.Snapshots) == 0; {
		case empty && c.Path != "":
			in.warn("no snapshot holds " + text.Name(c.Path) + ". See the deleted files that tm has with: tm lost")
		case empty && list.HasPins:
			in.warn("every snapshot here is imported or pinned. See those with: tm list --pins")
		case empty:
			in.warn("there are no snapshots yet. See whether recording works with: tm status")
		case in.onScreen():
			printSnapshots(in, list)
		default:
			for _, s := range list.Snapshots {
				in.line(view.Plain, "%s\t%s\t%s", strings.TrimPrefix(s.Ref, "refs/"), text.Age(s.Time), pipedDetails(s))
			}
		}
	})
}

// labelledSubject is a snapshot's subject, after its save point, what it did to the path, and its working tree.
func labelledSubject(s app.ListedSnapshot) string {
	subject := s.Subject
	if s.Elsewhere {
		subject = "[" + s.Worktree + "] " + subject
	}
	for _, label := range given(s.Change, s.SavePoint) {
		subject = label + ": " + subject
	}
	return subject
}

func turnHeading(s app.ListedSnapshot) string {
	return fmt.Sprintf("t%d ❯ %s", s.Turn, text.Line(s.Prompt))
}

func pipedDetails(s app.ListedSnapshot) string {
	const longestPrompt = 120
	details := labelledSubject(s)
	if s.Verdict != app.NotChecked {
		details += " (" + string(s.Verdict) + ")"
	}
	if s.Step != nil {
		details += " · step " + text.Line(s.StepID)
	}
	if s.Prompt != "" {
		details += " · " + text.Cut(turnHeading(s), longestPrompt)
	}
	return details
}

// printSnapshots puts the snapshots under their prompts.
func printSnapshots(in *invocation, list *app.Snapshots) {
	var ageWidth, stepWidth, verdictWidth int
	unchecked := false
	for _, s := range list.Snapshots {
		ageWidth = max(ageWidth, len(text.Age(s.Time)))
		if s.Step != nil {
			stepWidth = max(stepWidth, len("step "+s.StepID+"  "))
		}
		if s.Verdict == app.NotChecked {
			unchecked = true
		} else {
			verdictWidth = max(verdictWidth, len(s.Verdict+"  "))
		}
	}
	var above app.ListedSnapshot
	for _, s := range list.Snapshots {
		if s.Prompt != "" && (s.Session != above.Session || s.Turn != above.Turn) {
			in.fitted(view.Prompt, turnHeading(s))
		} else if s.Prompt == "" && above.Prompt != "" {
			in.print(nil)
		}
		above = s
		var step, verdict view.Span
		if s.Step != nil {
			step.Text = "step " + text.Line(s.StepID)
		}
		if s.Verdict != app.NotChecked {
			verdict = view.Verdict(s.Verdict)
		}
		step.Text, verdict.Text = view.Pad(step.Text, stepWidth), view.Pad(verdict.Text, verdictWidth)
		id, age := s.ID.String(), "  "+view.Pad(text.Age(s.Time), ageWidth+2)
		subject := view.Fit(labelledSubject(s), in.columns-len(id)-len(age)-stepWidth-verdictWidth)
		in.print(view.Row{{Text: id}, {Text: age, Tone: view.Dim}, step, verdict, {Text: subject}})
	}
	in.print(nil)
	if list.HasCheck && unchecked {
		in.line(view.Dim, "A snapshot with no verdict is not checked: see tm verify --help")
	}
}
