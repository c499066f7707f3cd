package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

func showStep(a *app, session *timeline.Session, step *timeline.Step, patches bool) error {
	output, err := session.Output(step)
	if err != nil {
		return err
	}
	var state *snapshot.Snapshot
	var leftOut []snapshot.LeftOut
	if step.After.ID != 0 && !step.Pruned(a.catalog) {
		if state, err = session.StateAfter(a.ctx, a.catalog, step); err != nil {
			return err
		}
		leftOut = state.LeftOutList()
	}
	if a.JSON {
		j := newStepJSON(a, step)
		if j.Files, err = a.describeFiles(step.Files(), patches); err != nil {
			return err
		}
		j.Output = output
		return a.printJSON(struct {
			stepJSON
			Session string             `json:"session"`
			Prompt  string             `json:"prompt"`
			LeftOut []snapshot.LeftOut `json:"leftOut"`
		}{j, session.ID, session.Prompt(step), orEmpty(leftOut)})
	}
	stats, err := timeline.Stat(a.ctx, a.keeper, step.Files())
	if err != nil {
		return err
	}
	printCall(a, session, step)
	if output != "" {
		a.print(nil)
		printIndented(a, view.Dim, "  │ ", output)
	}
	if a.print(nil); len(stats) > 0 {
		a.print(view.Stats(stats, a.columns)...)
	} else if step.Kind != timeline.Baseline {
		a.print(view.Line(view.Dim, "  No saved file changed."))
	}
	if printCaveats(a, step, leftOut); state != nil {
		printVerdictIfAny(a, state)
	}
	a.print(nil)
	if state != nil {
		ref := state.ShortRef()
		if len(stats) > 0 {
			ref = state.RefFor(stats[0].Path)
		}
		a.print(view.Hint("Read a file with plain git", a.keeper.Store.PlainGit()+" show "+ref+":<path>"))
	}
	switch {
	case state == nil:
		a.print(view.Hint("See the steps that can still be used", a.command("timeline")))
	case len(stats) > 0:
		a.print(view.Hint("See its diff", a.command("diff --step %d", step.N)), view.Hint("Take it back", a.command("revert %d", step.N)))
	default:
		a.print(view.Hint("Take back all that came after it", a.command("rewind %d", step.N)))
	}
	return nil
}

func printCall(a *app, session *timeline.Session, step *timeline.Step) {
	heading := view.Row{{Text: fmt.Sprintf("Step %d · %s", step.N, cmp.Or(text.Line(step.Tool), view.Actor(step))), Tone: view.Prompt}}
	if tone, outcome := view.Outcome(step); outcome != "" {
		heading = append(heading, view.Span{Text: " · " + outcome, Tone: tone})
	}
	about := " · " + text.Age(step.Time)
	if step.Turn > 0 {
		about += fmt.Sprintf(" · turn %d", step.Turn)
	}
	a.print(append(heading, view.Span{Text: about, Tone: view.Dim}))
	if prompt := session.Prompt(step); prompt != "" && step.Kind == timeline.Tool {
		a.print(view.Row{{Text: view.Fit("❯ "+text.Line(prompt), a.columns), Tone: view.Dim}})
	}
	if step.Subagent != "" {
		a.print(view.Line(view.Dim, "In a subagent: %s", text.Line(step.Subagent)))
	}
	a.print(nil)
	printIndented(a, view.Plain, "  ", cmp.Or(step.Text, view.Target(step)))
	if step.Tests != nil {
		for _, name := range step.Tests.Failing {
			a.print(view.Row{{Text: view.Fit("  failed: "+text.Line(name), a.columns), Tone: view.Bad}})
		}
	}
}

func printIndented(a *app, tone view.Tone, indent, content string) {
	for line := range strings.SplitSeq(strings.TrimRight(content, "\n"), "\n") {
		a.print(view.Row{{Text: indent, Tone: tone}, {Text: strings.TrimSuffix(line, "\r")}})
	}
}

func printCaveats(a *app, step *timeline.Step, leftOut []snapshot.LeftOut) {
	const most = 10
	if len(step.Dropped) > 0 {
		a.print(view.Line(view.Warn, "It had git drop what follows; tm lost says how to bring that back:"))
	}
	for _, item := range step.Dropped {
		a.print(view.Line(view.Plain, "  %s", item))
	}
	a.print(view.LeftOut("Also touched, and in no snapshot:", step.Unsaved, math.MaxInt)...)
	a.print(view.LeftOut("Left out of its snapshot:", slices.DeleteFunc(leftOut, func(left snapshot.LeftOut) bool {
		return slices.Contains(step.Unsaved, left)
	}), most)...)
	var unexpected []gitexec.Path
	for _, edit := range step.Edits {
		if edit.Unexpected {
			unexpected = append(unexpected, edit.Path)
		}
	}
	for _, caveat := range []struct {
		applies bool
		text    string
	}{
		{len(unexpected) > 0, "The call neither names nor should write " + text.Names(unexpected) + ", so only --force takes that back."},
		{step.Uncertain() && len(unexpected) < len(step.Edits), "Uncertain: the call reported no end, or another ran beside it, so someone else may have made these changes."},
		{step.Unprotected, "Unprotected: there is no snapshot from just before it."},
		{step.Undone && len(step.Edits) > 0 && !step.PartlyUndone(), "It has been taken back."},
		{step.PartlyUndone(), "Part of it has been taken back."},
		{step.Pruned(a.catalog), "Its snapshot has been pruned."},
	} {
		if caveat.applies {
			a.say(view.Warn, "%s", caveat.text)
		}
	}
}
