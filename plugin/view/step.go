package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"timemachine/plugin/dropped"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
)

// Actor is who or what made the step.
func Actor(step *timeline.Step) string {
	switch step.Kind {
	case timeline.Tool:
		if rest, ok := strings.CutPrefix(step.Tool, "mcp__"); ok {
			return text.Line(strings.Replace(rest, "__", ":", 1))
		}
		return cmp.Or(text.Line(step.Tool), "?")
	case timeline.Restore:
		return "tm"
	default:
		return string(step.Kind)
	}
}

// Target is what the step acted on, on one line.
func Target(step *timeline.Step) string {
	switch {
	case step.Kind == timeline.Baseline:
		return "the files before the agent changed any"
	case step.Kind == timeline.Outside:
		who := "you"
		if step.By != "" {
			who = "session " + text.Line(timeline.Short(step.By))
		} else if step.Git != "" {
			who = "git " + text.Line(step.Git)
		} else if step.During != 0 {
			who = fmt.Sprintf("while %d ran on", step.During)
		}
		return who + ": " + text.Names(snapshot.Paths(step.Files(), nil))
	case step.Subagent != "":
		return "↳ " + text.Line(step.Text)
	}
	return text.Line(step.Text)
}

// results are what came of a step, the most important first.
func (t *tree) results(step *timeline.Step) (row Row) {
	add := func(tone Tone, word string) {
		if word == "" {
			return
		}
		if step.Undone {
			tone = Dim
		}
		row = append(row, Span{Text: "  " + word, Tone: tone})
	}
	if step.Lost > 0 {
		add(Warn, tallyOf(step.Files()))
	} else {
		add(Plain, tallyOf(step.Files()))
	}
	if tally := dropped.Tally(step.Dropped); strings.Contains(tally, ",") {
		add(Warn, "dropped git work")
	} else if tally != "" {
		add(Warn, "dropped "+tally)
	}
	if len(step.Edits) > 0 || step.Kind == timeline.Baseline {
		if v := t.Verdicts.Of(step.After.ID, step.After.Tree); v != verdict.NotChecked {
			add(Verdict(v).Tone, string(v))
		}
		if t.Catalog != nil {
			add(Command, t.Catalog.SavedAs(step.After.ID))
		}
	}
	add(Outcome(step))
	partly := step.PartlyUndone()
	for _, flag := range []struct {
		set  bool
		tone Tone
		word string
	}{
		{step.Undone && len(step.Edits) > 0 && !partly, Dim, "undone"},
		{partly, Dim, "partly undone"},
		{!t.current[step] && !step.Undone && len(step.Edits) > 0 && step.Kind == timeline.Outside, Warn, "kept"},
		{step.Uncertain(), Warn, "uncertain"},
		{step.Pruned(t.Catalog), Dim, "pruned"},
		{step.Unprotected, Bad, "unprotected"},
		{len(step.Unsaved) > 0, Warn, "unsaved"},
	} {
		if flag.set {
			add(flag.tone, flag.word)
		}
	}
	return row
}

// tallyOf counts created, changed and deleted files: "+2 ~1 -14".
func tallyOf(changes []snapshot.Change) string {
	var counts [3]int
	for _, change := range changes {
		counts[strings.IndexByte("+~-", sign(change))]++
	}
	var parts []string
	for i, count := range counts {
		if count > 0 {
			parts = append(parts, "+~-"[i:i+1]+strconv.Itoa(count))
		}
	}
	return strings.Join(parts, " ")
}

func sign(change snapshot.Change) byte {
	switch {
	case snapshot.Created(change):
		return '+'
	case snapshot.Deleted(change):
		return '-'
	}
	return '~'
}

// Outcome is how a call ended, where that is worth saying.
func Outcome(step *timeline.Step) (Tone, string) {
	tests := step.Tests
	switch {
	case step.Kind != timeline.Tool:
		return Plain, ""
	case tests != nil && tests.Red() && tests.Passed > 0:
		return Bad, fmt.Sprintf("%d failed, %d passed", tests.Failed, tests.Passed)
	case tests != nil && tests.Red():
		return Bad, fmt.Sprintf("%d failed", tests.Failed)
	case step.Status == journal.Failed && step.Exit != nil:
		return Bad, fmt.Sprintf("exit %d", *step.Exit)
	case step.Status == journal.Failed:
		return Bad, "failed"
	case tests != nil && tests.Green():
		return Good, fmt.Sprintf("%d passed", tests.Passed)
	case tests != nil:
		return Warn, "tests unknown"
	case step.Status == journal.Background:
		return Dim, "background"
	case step.Status == journal.Unreported:
		return Dim, "stopped"
	case step.Status == "":
		return Dim, "not ended"
	}
	return Plain, ""
}
