package main

import (
	"cmp"
	"strings"

	"timemachine/hooks/rehearsal"
	"timemachine/plugin/advice"
	"timemachine/plugin/check"
	"timemachine/plugin/recorder"
	"timemachine/plugin/text"
	"timemachine/plugin/upkeep"
	"timemachine/plugin/verdict"
	"timemachine/plugin/view"
)

type statusCmd struct{}

func (*statusCmd) Help() string {
	return `Plays one call through the hook in a scratch folder, and reports what is
stored here and what is not covered. Plain "tm" does the same.

Example:

  tm status --json`
}

func (*statusCmd) Run(a *app) error {
	k, err := a.open()
	if err != nil {
		if a.JSON {
			_ = a.printJSON(map[string]any{"recording": false, "cause": err.Error(), "fix": advice.Next(err)})
		}
		return err
	}
	h, err := upkeep.Examine(a.ctx, k, rehearsal.SelfTest)
	if err != nil {
		return err
	}
	if _, err := a.snapshots(); err != nil {
		return err
	}
	agents := tryAgents(a)
	if a.JSON {
		status := statusJSON(a, h)
		status["agents"] = agents
		return a.printJSON(status)
	}
	switch {
	case h.Off != nil:
		a.say(view.Bad, "Recording is off: %s.", h.Off)
		a.print(view.Line(view.Plain, "%s", cmp.Or(advice.Next(h.Off), "Earlier failures are in "+k.Store.ErrorLog())))
	case h.Last == nil:
		a.say(view.Good, "Recording works: in a scratch folder, a file deleted through the hook came back.")
		a.say(view.Warn, "No agent has changed files through the hook here yet. If one should have, check that it loads the plugin (claude --plugin-dir <the timemachine folder>), or run: tm init")
	default:
		a.say(view.Good, "Recording works: in a scratch folder, a file deleted through the hook came back.")
	}
	a.print(nil)
	field := func(name, format string, args ...any) {
		a.print(append(view.Line(view.Dim, "  %-11s", name), view.Line(view.Plain, format, args...)...))
	}
	field("Snapshots", "%d (the latest %d of each worktree are kept), %s", h.Snapshots, k.Settings.Keep, text.Count(h.Pins, "pin"))
	if h.Last != nil {
		field("Last", "%s", view.Fit(h.Last.ID.String()+", "+text.Age(h.Last.ID.Time())+", "+h.Last.Subject, a.columns-13))
	}
	field("Sessions", "%d", h.Sessions)
	field("Changes", "found by %s", describeWatching(h.Watching))
	field("Check", "%s", view.Fit(describeCheck(a), a.columns-13))
	field("Size", "%s", text.Size(h.Bytes))
	if k.Repo.Outside() {
		field("Location", "%s", text.Name(k.Repo.Vault))
		field("Plain git", "%s show timemachine/latest", k.Store.PlainGit())
	} else {
		field("Location", "refs/timemachine/ and %s", text.Name(k.Store.Dir))
	}
	a.print(nil)
	printAgents(a, agents)
	printCoverage(a, h)
	if h.Sessions > 0 {
		a.print(nil, view.Hint("See what the agent did", "tm timeline"))
	} else if h.Snapshots > 0 {
		a.print(nil, view.Hint("See the snapshots", "tm list"))
	}
	return nil
}

func describeCheck(a *app) string {
	c, _, err := check.Read(a.keeper.Repo.Root)
	auto, autoErr := verdict.Auto(a.keeper.Store)
	switch {
	case err != nil || autoErr != nil:
		return text.Line(cmp.Or(err, autoErr).Error())
	case c.Command == "":
		return "none; tm init guesses one"
	case auto != nil:
		return "after each turn: " + text.Line(c.Command)
	}
	return text.Line(c.Command)
}

func printCoverage(a *app, h *upkeep.Health) {
	const most = 10
	a.print(view.LeftOut("Not covered:", h.NotCovered, most)...)
	told := map[string]bool{}
	for _, left := range h.NotCovered[:min(most, len(h.NotCovered))] {
		if cover := recorder.Cover(left.Path, left.Reason); cover != "" && !told[string(left.Reason)] {
			told[string(left.Reason)] = true
			a.print(view.Line(view.Dim, "  %s", strings.Replace(cover, " it", " "+text.Name(left.Path), 1)))
		}
	}
	a.say(view.Dim, "Files that git ignores are not saved, unless timemachine.include names them.")
	for _, warning := range h.Warnings {
		a.say(view.Warn, "Warning: %s.", warning)
		a.print(view.Line(view.Plain, "  %s", advice.Next(warning)))
	}
}

func statusJSON(a *app, h *upkeep.Health) map[string]any {
	warnings := []string{}
	for _, warning := range h.Warnings {
		warnings = append(warnings, warning.Error())
	}
	status := map[string]any{
		"recording": h.Off == nil, "snapshots": h.Snapshots, "pins": h.Pins, "sessions": h.Sessions, "bytes": h.Bytes,
		"location": a.keeper.Store.Dir, "git": a.keeper.Store.PlainGit(), "last": nil, "notCovered": orEmpty(h.NotCovered), "warnings": warnings, "watch": h.Watching,
	}
	if h.Off != nil {
		status["cause"], status["fix"] = h.Off.Error(), advice.Next(h.Off)
	}
	if h.Last != nil {
		status["last"] = newSnapshotJSON(a, h.Last)
	}
	return status
}
