package view

import (
	"fmt"
	"time"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
)

// Verdict is its word, in its tone.
func Verdict(v app.Verdict) Span {
	tone := Warn
	switch v {
	case app.Pass:
		tone = Good
	case app.Fail:
		tone = Bad
	case app.NotChecked, app.SignedElsewhere:
		tone = Dim
	}
	return Span{Text: string(v), Tone: tone}
}

// VerdictLine is one state among several that are checked.
func VerdictLine(name, about string, r *app.CheckRecord, reused bool, columns int) Row {
	how := Seconds(r.Seconds)
	switch {
	case reused && r.Name == name:
		how = "checked " + day(r.Time)
	case reused:
		how = fmt.Sprintf("same files as %s, checked %s", text.Line(r.Name), day(r.Time))
	case !r.Verdict.Decides():
		how = Fit(r.Reason, columns/2)
	}
	word := Verdict(r.Verdict)
	word.Text = "  " + Pad(word.Text, len(app.CheckErred)) + "  "
	row := Row{word, {Text: Pad(text.Line(name), len("cp-0000")) + "  ", Tone: Prompt}}
	room := columns - row.width() - widthOf(how) - 2
	return append(row, Span{Text: Pad(Fit(text.Line(about), room), min(room, 30)) + "  "}, Span{Text: how, Tone: Dim})
}

// Seconds shows a duration.
func Seconds(seconds float64) string { return fmt.Sprintf("%.1f s", seconds) }

func day(t time.Time) string {
	if age := time.Since(t); age > 6*24*time.Hour {
		return t.Format(time.DateOnly)
	} else if age > 12*time.Hour {
		return t.Weekday().String()
	}
	return text.Age(t)
}

// Conditions say how a check runs.
func Conditions(r *app.CheckRecord) string {
	return fmt.Sprintf("isolation: %s (weaker than a container), network %s", r.Isolation, r.Network)
}
