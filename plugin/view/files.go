package view

import (
	"fmt"
	"strconv"

	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

func verb(change snapshot.Change) Span {
	tone := map[byte]Tone{'+': Good, '-': Bad}[sign(change)]
	return Span{Text: "  " + change.Verb() + "  ", Tone: tone}
}

// Stats is a row for each file, with its lines added and removed and its steps, and then the totals.
func Stats(stats []timeline.FileStat, columns int) (rows []Row) {
	var pathWidth, addedWidth, removedWidth, stepsWidth, added, removed int
	steps := make([]string, len(stats))
	for i, stat := range stats {
		pathWidth = max(pathWidth, widthOf(text.Name(stat.Path)))
		if stat.Lines != nil {
			added, removed = added+stat.Lines.Added, removed+stat.Lines.Removed
			addedWidth, removedWidth = max(addedWidth, len(strconv.Itoa(stat.Lines.Added))), max(removedWidth, len(strconv.Itoa(stat.Lines.Removed)))
		}
		if len(stat.Steps) > 0 {
			steps[i] = "  " + Fit(text.Steps(stat.Steps), columns/3)
			stepsWidth = max(stepsWidth, widthOf(steps[i]))
		}
	}
	countsWidth := max(len("binary"), addedWidth+removedWidth+len("+ -"))
	pathWidth = min(pathWidth, columns-len("  created    ")-countsWidth-stepsWidth)
	for i, stat := range stats {
		row := Row{verb(stat.Change), {Text: Pad(fitPath(text.Name(stat.Path), pathWidth), pathWidth) + "  "}}
		switch lines := stat.Lines; {
		case lines == nil:
			row = append(row, Span{Text: Pad("pruned", countsWidth), Tone: Dim})
		case lines.Binary:
			row = append(row, Span{Text: Pad("binary", countsWidth), Tone: Dim})
		default:
			row = append(row,
				Span{Text: fmt.Sprintf("%*s ", addedWidth+1, "+"+strconv.Itoa(lines.Added)), Tone: Good},
				Span{Text: Pad("-"+strconv.Itoa(lines.Removed), countsWidth-addedWidth-2), Tone: Bad})
		}
		rows = append(rows, append(row, Span{Text: steps[i], Tone: Dim}))
	}
	return append(rows, Line(Dim, "  %s, %s added, %d removed", text.Count(len(stats), "file"), text.Count(added, "line"), removed))
}

// Plan is a row for each change, up to a limit, as done or as still to do.
func Plan(changes []snapshot.Change, done bool, limit int) (rows []Row) {
	words := map[byte]string{'+': "bring back", '~': "overwrite", '-': "delete"}
	if done {
		words = map[byte]string{'+': "restored", '~': "rewrote", '-': "deleted"}
	}
	for _, change := range changes[:min(limit, len(changes))] {
		span := verb(change)
		span.Text = "  " + Pad(words[sign(change)], len(words['+'])+2)
		rows = append(rows, Row{span, {Text: text.Name(change.Path)}})
	}
	return append(rows, more(len(changes)-limit)...)
}

func more(n int) []Row {
	if n <= 0 {
		return nil
	}
	return []Row{Line(Dim, "  and %d more", n)}
}

// LeftOut names paths with their reasons under a heading, up to a limit.
func LeftOut(heading string, paths []snapshot.LeftOut, limit int) (rows []Row) {
	if len(paths) == 0 {
		return nil
	}
	rows = append(rows, Line(Warn, "%s", heading))
	for _, left := range paths[:min(limit, len(paths))] {
		rows = append(rows, Row{{Text: "  " + text.Name(left.Path)}, {Text: "  (" + left.Reason.Explain() + ")", Tone: Dim}})
	}
	return append(rows, more(len(paths)-limit)...)
}

// PatchLine colours one line of a unified diff.
func PatchLine(line string) Row {
	tone := Plain
	switch {
	case len(line) > 3 && (line[:4] == "diff" || line[:4] == "+++ " || line[:4] == "--- "):
		tone = Prompt
	case line == "":
	case line[0] == '+':
		tone = Good
	case line[0] == '-':
		tone = Bad
	case line[0] == '@':
		tone = Command
	case line[0] != ' ':
		tone = Dim
	}
	return Row{{Text: line, Tone: tone}}
}
