package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/fork"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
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

func (c *compareCmd) Run(a *app) error {
	if len(c.Runs) < 2 {
		return usageError{advice.Errorf("See: tm compare --help", "compare needs two runs or more")}
	}
	runs, err := a.runs(c.Runs)
	if err != nil {
		return err
	}
	var judge *verdict.Judge
	if configured, err := c.read(a); !c.NoCheck && (err != nil || configured.Command != "") {
		if judge, err = c.judge(a); err != nil {
			return err
		}
		defer judge.Close()
	}
	if err := fork.Compare(a.ctx, a.keeper, runs, judge); err != nil {
		return err
	} else if a.JSON {
		return a.printJSON(map[string]any{"runs": runs})
	}
	a.page()
	if printRuns(a, runs); judge != nil {
		a.print(nil, view.Row{{Text: view.Fit("Check: "+text.Line(judge.Check.Command), a.columns), Tone: view.Dim}},
			view.Line(view.Dim, "%s", view.Conditions(verdict.Unable(judge.Check, "", nil))))
	}
	for _, run := range runs[1:] {
		if c.Diff && run.End.Tree != runs[0].End.Tree {
			if err := printDifference(a, runs[0], run); err != nil {
				return err
			}
		}
	}
	if best := favourite(runs); best != nil {
		name := best.Name
		if fork.Find(a.keeper.Store, name) == nil {
			name = best.Snapshot.String()
		}
		a.print(nil, view.Hint("Adopt "+text.Line(best.Name), "tm restore "+name))
	}
	return nil
}

// favourite is the last run that passes, or else the last that is not checked. One that fails is never suggested.
func favourite(runs []*fork.Run) *fork.Run {
	for _, wanted := range []verdict.Verdict{verdict.Pass, verdict.NotChecked} {
		for _, run := range slices.Backward(runs) {
			if run.Verdict == wanted {
				return run
			}
		}
	}
	return nil
}

// runs reads each name as a fork, an id, or else a session.
func (a *app) runs(names []string) (runs []*fork.Run, err error) {
	if _, err := a.snapshots(); err != nil {
		return nil, err
	}
	runs = make([]*fork.Run, len(names))
	for i, name := range names {
		if runs[i], err = a.run(name); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func (a *app) run(name string) (*fork.Run, error) {
	if f := fork.Find(a.keeper.Store, name); f != nil {
		return f.Run(a.ctx, a.keeper)
	}
	point, err := a.resolve(name)
	if err == nil && point.Step != nil {
		return fork.RunTo(a.ctx, name, point.Session, point.Step, a.catalog, timeline.LooksLikeID(name) || point.Span != nil)
	} else if err == nil {
		s, err := point.Snapshot(a.ctx)
		return fork.RunOf(name, s), err
	}
	id, findErr := timeline.Find(a.keeper.Store, name)
	if findErr != nil {
		return nil, advice.Errorf("See them with: tm sessions, tm fork, tm timeline", "no session, branch, fork or step is called %s", text.Name(name))
	}
	session, err := timeline.Load(a.keeper.Store, id)
	if err != nil {
		return nil, err
	}
	// What others did after its last step is not its work.
	for _, step := range slices.Backward(session.Steps) {
		if step.Own() && step.After.ID != 0 {
			return fork.RunTo(a.ctx, name, session, step, a.catalog, true)
		}
	}
	return nil, advice.Errorf("See its steps with: tm timeline --session "+text.Shell(name), "session %s has no snapshot", text.Name(name))
}

func printRuns(a *app, runs []*fork.Run) {
	const labels = 10
	width := min(24, max(12, (a.columns-labels)/len(runs)))
	row := func(label string, cell func(*fork.Run) view.Span) {
		cells := view.Row{{Text: view.Pad(label, labels), Tone: view.Dim}}
		for _, run := range runs {
			span := cell(run)
			span.Text = view.Pad(view.Fit(text.Line(span.Text), width-1), width)
			cells = append(cells, span)
		}
		a.print(cells)
	}
	plain := func(format string, args ...any) view.Span { return view.Span{Text: fmt.Sprintf(format, args...)} }
	row("", func(r *fork.Run) view.Span { return view.Span{Text: r.Name, Tone: view.Prompt} })
	row("Agent", func(r *fork.Run) view.Span { return plain("%s", cmp.Or(r.Agent, "-")) })
	row("Calls", func(r *fork.Run) view.Span { return plain("%d", r.Calls) })
	row("Time", func(r *fork.Run) view.Span { return plain("%s", view.Seconds(r.Seconds)) })
	row("Files", func(r *fork.Run) view.Span { return plain("%d", r.Files) })
	row("Lines", func(r *fork.Run) view.Span { return plain("+%d -%d", r.Added, r.Removed) })
	row("Same as", func(r *fork.Run) view.Span { return plain("%s", cmp.Or(strings.Join(r.Same, ", "), "-")) })
	row("Verdict", func(r *fork.Run) view.Span { return view.Verdict(r.Verdict) })
}

func printDifference(a *app, from, to *fork.Run) error {
	changes, err := a.keeper.Diff(a.ctx, from.End, to.End, nil)
	if err != nil {
		return err
	}
	a.print(nil, view.Line(view.Prompt, "From %s to %s:", from.Name, to.Name))
	return a.contents(view.PatchLine, func(w io.Writer) error { return a.keeper.Patch(a.ctx, changes, w) })
}
