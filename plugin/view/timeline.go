package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"timemachine/plugin/dropped"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
)

// tree draws a session's steps: the line that leads to the present runs down
// the left, and each line that was left hangs off the step where it parted.
type tree struct {
	session  *timeline.Session
	catalog  *snapshot.Catalog
	verdicts *verdict.Ledger
	columns  int

	children             map[*timeline.Step][]*timeline.Step
	current              map[*timeline.Step]bool
	numberWidth, toolMax int
	turnsShown           int
	rows                 []Row
}

// Timeline is a row for each prompt and step. Without a catalog, none is marked as pruned.
func Timeline(session *timeline.Session, catalog *snapshot.Catalog, verdicts *verdict.Ledger, columns int) []Row {
	const narrow, shortTool, longTool = 60, 5, 12
	t := &tree{
		session: session, catalog: catalog, verdicts: verdicts, columns: columns, toolMax: shortTool,
		children: make(map[*timeline.Step][]*timeline.Step, len(session.Steps)), current: make(map[*timeline.Step]bool, len(session.Steps)),
	}
	if steps := session.Steps; len(steps) > 0 {
		last := steps[len(steps)-1]
		t.numberWidth = max(2, len(strconv.Itoa(last.N)))
		for step := last; step != nil; step = step.Parent {
			t.current[step] = true
		}
		for _, step := range steps {
			t.children[step.Parent] = append(t.children[step.Parent], step)
			if columns >= narrow {
				t.toolMax = min(longTool, max(t.toolMax, widthOf(Actor(step))))
			}
		}
		t.line(steps[0], 0)
	}
	t.prompts(len(session.Turns), "")
	return t.rows
}

func (t *tree) line(step *timeline.Step, depth int) {
	const deepest = 3
	lane := strings.Repeat("│ ", min(depth, deepest))
	for step != nil {
		t.prompts(step.Turn, lane)
		t.rows = append(t.rows, t.row(step, lane))
		children := t.children[step]
		goesOn := slices.IndexFunc(children, func(child *timeline.Step) bool { return t.current[child] })
		if goesOn < 0 {
			goesOn = len(children) - 1
		}
		step = nil
		for i, child := range children {
			if i == goesOn {
				step = child
				continue
			}
			t.rows = append(t.rows, Row{{Text: lane + "├─╮", Tone: Dim}})
			t.line(child, depth+1)
		}
	}
}

func (t *tree) prompts(upTo int, lane string) {
	for ; t.turnsShown < upTo; t.turnsShown++ {
		prompt := cmp.Or(text.Line(t.session.Turns[t.turnsShown].Prompt), "(an empty prompt)")
		t.rows = append(t.rows, Row{{Text: lane, Tone: Dim}, {Text: Fit("❯ "+prompt, t.columns-widthOf(lane)), Tone: Prompt}})
	}
}

func (t *tree) row(step *timeline.Step, lane string) Row {
	tone := Plain
	if step.Undone || len(step.Edits)+len(step.Dropped) == 0 && step.Tests == nil && step.Kind != timeline.Restore {
		tone = Dim
	}
	number := strconv.Itoa(step.N)
	const usualSpans = 6
	row := append(make(Row, 0, usualSpans),
		Span{Text: lane, Tone: Dim},
		Span{Text: spaces(t.numberWidth+1-len(number)) + number + "  ", Tone: tone},
		Span{Text: Pad(Fit(Actor(step), t.toolMax), t.toolMax) + "  ", Tone: tone})
	if step.Kind == timeline.Outside && !step.Undone {
		row[2].Tone = Warn
	}
	// The results start in one column, unless they need more room than that leaves.
	const usualResults, leastTarget = 22, 8
	results := t.results(step)
	room := t.columns - row.width()
	for len(results) > 0 && results.width() > room-leastTarget {
		results = results[:len(results)-1]
	}
	target := Target(step)
	if len(results) > 0 {
		room -= max(results.width(), min(usualResults, room/3))
	}
	if step.Kind == timeline.Tool && !strings.Contains(target, " ") {
		target = fitPath(target, room)
	}
	return append(append(row, Span{Text: Pad(Fit(target, room), room), Tone: tone}), results...)
}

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
		if v := t.verdicts.Of(step.After.ID, step.After.Tree); v != verdict.NotChecked {
			add(Verdict(v).Tone, string(v))
		}
		if t.catalog != nil {
			add(Command, t.catalog.SavedAs(step.After.ID))
		}
	}
	add(Outcome(step))
	for _, flag := range []struct {
		set  bool
		tone Tone
		word string
	}{
		{step.Undone && len(step.Edits) > 0, Dim, "undone"},
		{!t.current[step] && !step.Undone && len(step.Edits) > 0 && step.Kind == timeline.Outside, Warn, "kept"},
		{step.Uncertain(), Warn, "uncertain"},
		{step.Pruned(t.catalog), Dim, "pruned"},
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
