package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type showCmd struct {
	ID    string `arg:"" optional:"" help:"A step, turn, range or snapshot. Without one, the agent's last turn."`
	Path  string `arg:"" optional:"" help:"A file to print from it, or a folder to list."`
	Patch bool   `help:"With --json, give the hunks of each file that a step changed."`
}

func (*showCmd) Help() string {
	return `Examples:

  tm show                          the agent's last turn that changed files
  tm show 12                       what step 12 ran, printed and changed
  tm show latest                   how the last snapshot differs from HEAD
  tm show 12 logo.png > old.png    a file's exact bytes`
}

func (c *showCmd) Run(in *invocation) error {
	shown, err := in.app.Show(in.ctx, app.ShowRequest{ID: c.ID, Path: c.Path, Hunks: c.Patch && in.JSON})
	if err != nil {
		return err
	}
	in.page()
	jsonErr := in.report(shown, func() {
		switch shown := shown.(type) {
		case *app.StepDetail:
			printStep(in, shown)
		case *app.SpanDetail:
			printSpan(in, shown)
		case *app.SnapshotDetail:
			printSnapshot(in, shown)
		case *app.PathDetail:
			err = printPath(in, shown)
		}
	})
	return cmp.Or(jsonErr, err)
}

func printPath(in *invocation, d *app.PathDetail) error {
	if d.WriteContent != nil {
		return in.contents(func(line string) view.Row { return view.Row{{Text: line}} }, d.WriteContent)
	}
	for _, file := range d.Files {
		in.print(view.Row{{Text: text.Name(file.Path)}})
	}
	return nil
}

func printSpan(in *invocation, d *app.SpanDetail) {
	in.printHeading(d.Timeline.Heading)
	if len(d.Steps) == 0 {
		in.say(view.Plain, "There is no step in %s.", d.Name)
		return
	}
	in.print(append(view.TimelineOptions{Columns: in.columns, Fold: in.onScreen()}.Draw(d.Timeline), nil)...)
	if len(d.Files) == 0 {
		in.say(view.Plain, "The agent changed no saved file in %s.", d.Name)
	} else {
		in.print(append(view.CountedFiles(d.Files, in.columns), nil)...)
	}
}

func printSnapshot(in *invocation, d *app.SnapshotDetail) {
	when := " · " + d.Time.Format(time.DateTime) + ", " + text.Age(d.Time)
	in.print(view.Row{{Text: "Snapshot " + d.ID.String(), Tone: view.Prompt}, {Text: when, Tone: view.Dim}})
	in.fitted(view.Plain, d.Subject)
	in.print(nil)
	switch {
	case d.Head == "":
		in.say(view.Plain, "There was no commit yet. It holds:")
	case len(d.Files) == 0:
		in.say(view.Plain, "It holds the same files as commit %.8s, which was HEAD.", d.Head)
	default:
		in.say(view.Plain, "Compared with commit %.8s, which was HEAD:", d.Head)
	}
	if len(d.Files) > 0 {
		in.print(view.CountedFiles(d.Files, in.columns)...)
	}
	for _, root := range slices.Sorted(maps.Keys(d.Nested)) {
		head := cmp.Or(fmt.Sprintf("%.8s", d.Nested[root]), "no commit")
		in.say(view.Dim, "%s is a repository of its own, at %s; all its files are saved.", text.Name(root), head)
	}
	in.print(view.LeftOut("Left out:", d.LeftOut, math.MaxInt)...)
	printVerdictIfAny(in, d.State)
	in.print(nil)
}

// printVerdictIfAny says "not checked" only where there is a check.
func printVerdictIfAny(in *invocation, v *app.StateVerdict) {
	if v != nil && (v.HasCheck || v.Verdict != app.NotChecked) {
		printVerdict(in, v)
	}
}

func printVerdict(in *invocation, v *app.StateVerdict) {
	row := view.Row{{Text: "Verdict: "}, view.Verdict(v.Verdict)}
	if r := v.Record; r != nil {
		about := ", " + text.Age(r.Time) + ", by " + text.Line(r.Check.Command)
		row = append(row, view.Span{Text: view.Fit(about, in.columns-20), Tone: view.Dim})
	}
	in.print(row)
}
