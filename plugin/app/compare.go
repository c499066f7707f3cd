package app

import (
	"context"
	"fmt"
	"slices"

	"timemachine/plugin/advice"
	"timemachine/plugin/fork"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
)

// Run is one attempt at a task: a session, a line, a fork or a step, with what it changed.
type Run = fork.Run

// CompareRequest names runs to set side by side.
type CompareRequest struct {
	// Runs are two or more forks, ids or sessions.
	Runs []string
	// NoCheck runs no check, and shows the verdicts that there are.
	NoCheck bool
	CheckOptions
}

// Comparison is runs side by side.
type Comparison struct {
	Runs []*Run `json:"runs"`
	Advice

	// Conditions say how the check ran, if it did.
	Conditions *CheckRecord `json:"-"`
}

// Compare counts what each run changed from where it started. If a check is set, it runs on how each ended.
func (a *App) Compare(ctx context.Context, request CompareRequest) (*Comparison, error) {
	if len(request.Runs) < 2 {
		return nil, advice.Usage.Errorf("See: tm compare --help", "compare needs two runs or more")
	}
	_, err := a.snapshots(ctx)
	c := &Comparison{Runs: make([]*Run, len(request.Runs))}
	for i := 0; err == nil && i < len(c.Runs); i++ {
		c.Runs[i], err = a.findRun(ctx, request.Runs[i])
	}
	if err != nil {
		return nil, err
	}
	var checker *verdict.Checker
	configured, err := a.readCheck(request.CheckOptions)
	if !request.NoCheck && (err != nil || configured.Command != "") {
		if checker, err = a.checker(ctx, request.CheckOptions); err != nil {
			return nil, err
		}
		defer checker.Close()
		c.Conditions = verdict.NotRun(checker.Check, "", nil)
	}
	if err := fork.Compare(ctx, a.manager, c.Runs, checker); err != nil {
		return nil, err
	}
	c.Advice = a.advise()
	if best := bestRun(c.Runs); best != nil {
		id := best.Name
		if fork.Find(a.manager.Store, id) == nil {
			id = best.Snapshot.String()
		}
		c.Hints = []Hint{{"Adopt " + text.Line(best.Name), "tm restore " + id}}
	}
	return c, nil
}

// bestRun is the last run that passes, or else the last that is not checked. One that fails is never suggested.
func bestRun(runs []*Run) *Run {
	for _, wanted := range []Verdict{Pass, NotChecked} {
		for _, run := range slices.Backward(runs) {
			if run.Verdict == wanted {
				return run
			}
		}
	}
	return nil
}

// findRun reads a name as a fork, an id, or else a session.
func (a *App) findRun(ctx context.Context, name string) (*Run, error) {
	if f := fork.Find(a.manager.Store, name); f != nil {
		return f.Run(ctx, a.manager)
	}
	point, err := a.resolve(ctx, name)
	if err == nil && point.Step != nil {
		wholeSession := timeline.LooksLikeID(name) || point.Span != nil
		return fork.RunTo(ctx, name, point.Session, point.Step, a.catalog, wholeSession)
	} else if err == nil {
		s, err := point.Snapshot(ctx)
		if err != nil {
			return nil, err
		}
		return fork.RunOf(name, s), nil
	}
	id, err := timeline.Find(a.manager.Store, name)
	if err != nil {
		return nil, advice.NotFound.Errorf("See them with: tm sessions, tm fork, tm timeline",
			"no session, branch, fork or step is called %s", text.Name(name))
	}
	session, err := timeline.Load(a.manager.Store, id)
	if err != nil {
		return nil, err
	}
	// What others did after its last step is not its work.
	if last := latest(session, func(s *timeline.Step) bool { return s.Own() && s.After.ID != 0 }); last != nil {
		return fork.RunTo(ctx, name, session, last, a.catalog, true)
	}
	return nil, advice.Errorf("See its steps with: tm timeline --session "+text.Shell(name),
		"session %s has no snapshot", text.Name(name))
}

// DiffRuns lists the files that differ between the ends of two runs.
func (a *App) DiffRuns(ctx context.Context, from, to *Run) ([]File, error) {
	changes, err := a.manager.Reader().Diff(ctx, from.End, to.End, nil)
	return FilesOf(changes), err
}

// Outcome is how a command ended.
type Outcome = fork.Outcome

// RerunPlan is a step's command, ready to run again.
type RerunPlan struct {
	*Plan
	Step    int    `json:"-"`
	Command string `json:"-"`
}

// Rerun is how a step's command ends now, beside the record.
type Rerun struct {
	Now      Outcome `json:"now"`
	Recorded Outcome `json:"recorded"`
	Same     bool    `json:"same"`
	Step     int     `json:"step"`
	Advice
}

// PlanRerun plans to run a step's command in a separate checkout of the files that it started from.
// If it ends differently, Apply returns both outcomes and an error.
func (a *App) PlanRerun(ctx context.Context, id string) (*Planned[*RerunPlan, *Rerun], error) {
	point, err := a.step(ctx, id)
	if err != nil {
		return nil, err
	}
	session, step := point.Session, point.Step
	command, err := session.Repeatable(step, a.manager.Repo.Home(), false)
	if err == nil {
		_, err = session.Repeatable(step, a.manager.Repo.Root, false)
	}
	if err != nil {
		return nil, err
	} else if step.Before.ID == 0 {
		return nil, advice.Errorf("Pick another step from: tm timeline",
			"there is no snapshot from just before step %d", step.N)
	}
	before, err := a.catalog.GetMarked(ctx, step.Before.ID, step.Before.Tree, fmt.Sprint(step.N))
	if err != nil {
		return nil, err
	}
	settings, err := a.readCheck(CheckOptions{Command: command, recorded: step})
	if err != nil {
		return nil, err
	}
	p := planned(a, "This would run: "+command, before.Commit, func(ctx context.Context) (*Rerun, error) {
		a.options.Progress(command)
		now, err := fork.Rerun(ctx, a.manager, before, settings)
		a.options.Progress("")
		if err != nil {
			return nil, err
		}
		recorded := Outcome{Exit: step.Exit, Tests: step.Tests}
		if !now.Agrees(recorded) {
			err = advice.Errorf(
				"It depends on something that no snapshot holds, such as an ignored file, a variable or the time.",
				"step %d ends differently now", step.N)
		}
		return &Rerun{Step: step.N, Same: err == nil, Recorded: recorded, Now: now}, err
	})
	return &Planned[*RerunPlan, *Rerun]{Plan: &RerunPlan{p.Plan, step.N, command}, id: p.id, apply: p.apply}, nil
}
