package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type compareCmd struct {
	Runs    []string `arg:"" name:"run" help:"Two or more sessions, branches, forks or steps."`
	Diff    bool     `help:"Also show how each ended, against the first."`
	NoCheck bool     `help:"Run no check; show the verdicts that there are."`
	checkFlags
}

func (*compareCmd) Help() string {
	return `Files and lines are counted from where each run started. If a check is set,
it runs on how each ended.

Example:

  tm compare 5a54 retry --check 'npm test'`
}

func (c *compareCmd) Run(in *invocation) error {
	compared, err := in.app.Compare(in.ctx, app.CompareRequest{
		Runs: c.Runs, NoCheck: c.NoCheck, CheckOptions: c.checkOptions(in),
	})
	if err != nil {
		return err
	}
	jsonErr := in.report(compared, func() {
		in.page()
		printRuns(in, compared.Runs)
		if r := compared.Conditions; r != nil {
			in.print(nil)
			in.fitted(view.Dim, "Check: "+text.Line(r.Check.Command))
			in.line(view.Dim, "%s", view.Conditions(r))
		}
		for _, run := range compared.Runs[1:] {
			if c.Diff && err == nil {
				err = printDifference(in, compared.Runs[0], run)
			}
		}
		in.gapBeforeHints(compared)
	})
	return cmp.Or(jsonErr, err)
}

func printRuns(in *invocation, runs []*app.Run) {
	const labels = 10
	width := min(24, max(12, (in.columns-labels)/len(runs)))
	row := func(label string, cell func(*app.Run) view.Span) {
		cells := view.Row{{Text: view.Pad(label, labels), Tone: view.Dim}}
		for _, run := range runs {
			span := cell(run)
			span.Text = view.Pad(view.Fit(text.Line(span.Text), width-1), width)
			cells = append(cells, span)
		}
		in.print(cells)
	}
	plain := func(format string, args ...any) view.Span { return view.Span{Text: fmt.Sprintf(format, args...)} }
	row("", func(r *app.Run) view.Span { return view.Span{Text: r.Name, Tone: view.Prompt} })
	row("Agent", func(r *app.Run) view.Span { return plain("%s", cmp.Or(r.Agent, "-")) })
	row("Calls", func(r *app.Run) view.Span { return plain("%d", r.Calls) })
	row("Time", func(r *app.Run) view.Span { return plain("%s", view.Seconds(r.Seconds)) })
	row("Files", func(r *app.Run) view.Span { return plain("%d", r.Files) })
	row("Lines", func(r *app.Run) view.Span { return plain("+%d -%d", r.Added, r.Removed) })
	row("Same as", func(r *app.Run) view.Span { return plain("%s", cmp.Or(strings.Join(r.Same, ", "), "-")) })
	row("Verdict", func(r *app.Run) view.Span { return view.Verdict(r.Verdict) })
}

func printDifference(in *invocation, from, to *app.Run) error {
	files, err := in.app.DiffRuns(in.ctx, from, to)
	if err != nil || len(files) == 0 {
		return err
	}
	in.print(nil, view.Line(view.Prompt, "From %s to %s:", from.Name, to.Name))
	return in.contents(view.PatchLine, func(w io.Writer) error { return in.app.WritePatch(in.ctx, w, files, false) })
}
