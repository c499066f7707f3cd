package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
)

// TimelineOptions say which steps to draw, and how.
type TimelineOptions struct {
	// Catalog, if set, has steps marked as pruned.
	Catalog  *snapshot.Catalog
	Verdicts *verdict.Ledger
	Columns  int
	// Steps are the ones to draw, in order.
	Steps []*timeline.Step
	// AllPrompts has the prompts drawn that led to none of them, from the first step's on.
	AllPrompts bool
	// Fold draws a run of calls that only read as one row.
	Fold bool
}

// tree draws a session's steps: the line that leads to the present runs down
// the left, and each line that was left hangs off the step where it parted.
type tree struct {
	TimelineOptions
	session *timeline.Session

	children map[*timeline.Step][]*timeline.Step
	current  map[*timeline.Step]bool
	// shown has the results of each step that is drawn. They all start in one column.
	shown                                map[*timeline.Step]Row
	numberWidth, toolWidth, resultsWidth int
	turnsShown                           int
	rows                                 []Row
}

// Timeline is a row for each prompt and step. Without a catalog, none is marked as pruned.
func Timeline(session *timeline.Session, catalog *snapshot.Catalog, verdicts *verdict.Ledger, columns int) []Row {
	return TimelineOptions{Catalog: catalog, Verdicts: verdicts, Columns: columns, Steps: session.Steps, AllPrompts: true}.Draw(session)
}

// Draw lays out the chosen steps of a session under their prompts.
func (o TimelineOptions) Draw(session *timeline.Session) []Row {
	steps := session.Steps
	t := &tree{
		TimelineOptions: o, session: session, numberWidth: max(2, len(strconv.Itoa(len(session.Turns)))),
		children: make(map[*timeline.Step][]*timeline.Step, len(steps)), current: make(map[*timeline.Step]bool, len(steps)),
		shown: make(map[*timeline.Step]Row, len(o.Steps)),
	}
	if len(o.Steps) > 0 {
		for step := steps[len(steps)-1]; step != nil; step = step.Parent {
			t.current[step] = true
		}
		for _, step := range steps {
			t.children[step.Parent] = append(t.children[step.Parent], step)
		}
		t.measure()
		t.turnsShown = max(0, o.Steps[0].Turn-1)
		if o.Steps[0] == steps[0] {
			t.turnsShown = 0
		}
		t.line(steps[0], 0)
	}
	if o.AllPrompts {
		t.prompts(len(session.Turns), "")
	}
	return t.rows
}

// measure works out the results, and the widths of the columns.
func (t *tree) measure() {
	const narrow, shortTool, longTool, usualResults, gaps = 60, 5, 12, 22, len("   ") + len("  ")
	t.numberWidth, t.toolWidth = max(t.numberWidth, len(strconv.Itoa(t.Steps[len(t.Steps)-1].N))), shortTool
	widest := 0
	for _, step := range t.Steps {
		t.shown[step] = t.results(step)
		widest = max(widest, t.shown[step].width())
		if t.Columns >= narrow {
			t.toolWidth = min(longTool, max(t.toolWidth, widthOf(Actor(step))))
		}
	}
	room := t.Columns - t.numberWidth - t.toolWidth - gaps
	t.resultsWidth = min(max(widest, min(usualResults, room/3)), room/2)
}

func (t *tree) line(step *timeline.Step, depth int) {
	const deepest = 3
	lane := strings.Repeat("│ ", min(depth, deepest))
	for step != nil {
		if _, shown := t.shown[step]; shown {
			t.prompts(step.Turn, lane)
			if reads := t.readsFrom(step); len(reads) > 1 {
				t.rows, step = append(t.rows, t.folded(reads, lane)), reads[len(reads)-1]
			} else {
				t.rows = append(t.rows, t.stepRows(step, lane)...)
			}
		}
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
			before := len(t.rows)
			t.rows = append(t.rows, Row{{Text: lane + "├─╮", Tone: Dim}})
			if t.line(child, depth+1); len(t.rows) == before+1 {
				t.rows = t.rows[:before]
			}
		}
	}
}

func (t *tree) prompts(upTo int, lane string) {
	if !t.AllPrompts {
		t.turnsShown = max(t.turnsShown, upTo-1)
	}
	for ; t.turnsShown < upTo; t.turnsShown++ {
		prompt := cmp.Or(text.Line(t.session.Turns[t.turnsShown].Prompt), "(an empty prompt)")
		heading := fmt.Sprintf("%*s ❯ %s", t.numberWidth+1, "t"+strconv.Itoa(t.turnsShown+1), prompt)
		t.rows = append(t.rows, Row{{Text: lane, Tone: Dim}, {Text: Fit(heading, t.Columns-widthOf(lane)), Tone: Prompt}})
	}
}

// readsFrom returns the calls that fold into one row with this one.
func (t *tree) readsFrom(first *timeline.Step) (reads []*timeline.Step) {
	for step := first; t.Fold && step.Turn == first.Turn && step.OnlyRead(); step = t.children[step][0] {
		if reads = append(reads, step); len(t.children[step]) != 1 {
			break
		}
	}
	return reads
}

func (t *tree) folded(reads []*timeline.Step, lane string) Row {
	var tools []string
	for _, step := range reads {
		if !slices.Contains(tools, Actor(step)) {
			tools = append(tools, Actor(step))
		}
	}
	row := t.start(reads[0].N, "…", lane, Dim)
	about := fmt.Sprintf("%d read-only calls, to step %d: %s", len(reads), reads[len(reads)-1].N, strings.Join(tools, ", "))
	return append(row, Span{Text: Fit(about, t.Columns-row.width()), Tone: Dim})
}

// start is the beginning of a step's row.
func (t *tree) start(n int, actor, lane string, tone Tone) Row {
	const usualSpans = 6
	number := strconv.Itoa(n)
	return append(make(Row, 0, usualSpans),
		Span{Text: lane, Tone: Dim},
		Span{Text: spaces(t.numberWidth+1-len(number)) + number + "  ", Tone: tone},
		Span{Text: Pad(Fit(actor, t.toolWidth), t.toolWidth) + "  ", Tone: tone})
}

// stepRows is a step's row and, where its results need more than their column, further rows for those.
func (t *tree) stepRows(step *timeline.Step, lane string) (rows []Row) {
	tone := Plain
	if step.Undone || len(step.Edits)+len(step.Dropped) == 0 && step.Tests == nil && step.Kind != timeline.Restore {
		tone = Dim
	}
	row := t.start(step.N, Actor(step), lane, tone)
	if step.Kind == timeline.Outside && !step.Undone {
		row[2].Tone = Warn
	}
	results, room, target := t.shown[step], t.Columns-row.width(), Target(step)
	if len(results) > 0 {
		room -= t.resultsWidth
	}
	if step.Kind == timeline.Tool && !strings.Contains(target, " ") {
		target = fitPath(target, room)
	}
	row = append(row, Span{Text: Pad(Fit(target, room), room), Tone: tone})
	for _, result := range results {
		if width := widthOf(result.Text); row.width()+width > t.Columns {
			indent := t.Columns - max(t.resultsWidth, width) - widthOf(lane)
			rows, row = append(rows, row), Row{{Text: lane + spaces(indent), Tone: Dim}}
		}
		row = append(row, result)
	}
	return append(rows, row)
}
