package fork

import (
	"context"
	"slices"
	"time"

	"timemachine/plugin/snapshot"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
)

// Run is a stretch of work, from one state to another.
type Run struct {
	Name    string  `json:"name"`
	Agent   string  `json:"agent"`
	Calls   int     `json:"calls"`
	Seconds float64 `json:"seconds"`
	Files   int     `json:"files"`
	Added   int     `json:"added"`
	Removed int     `json:"removed"`
	// Same names the other runs that ended with the same files.
	Same     []string        `json:"same"`
	Verdict  verdict.Verdict `json:"verdict"`
	Snapshot snapshot.ID     `json:"snapshot"`

	End   *snapshot.Snapshot `json:"-"`
	start snapshot.ID
}

// count adds up the calls, and the time that each turn took up to its last one.
func (r *Run) count(session *timeline.Session, steps []*timeline.Step) {
	var spent time.Duration
	var previous *timeline.Step
	for _, step := range steps {
		if step.Kind != timeline.Tool {
			continue
		}
		since := step.Time
		if previous != nil && previous.Turn == step.Turn && !previous.Ended.IsZero() {
			since = previous.Ended
		} else if step.Turn > 0 {
			since = session.Turns[step.Turn-1].Time
		}
		previous = step
		r.Agent = session.Agent
		r.Calls++
		spent += max(0, step.Ended.Sub(since))
	}
	r.Seconds += spent.Seconds()
}

// RunTo is the work that led to a step: since the baseline or, for a named line, since that began.
func RunTo(
	ctx context.Context,
	name string,
	session *timeline.Session,
	last *timeline.Step,
	catalog *snapshot.Catalog,
	wholeSession bool,
) (_ *Run, err error) {
	r := &Run{Name: name, Agent: session.Agent}
	var steps []*timeline.Step
	for step := last; step != nil; step = step.Parent {
		steps = append(steps, step)
		if step.After.ID != 0 {
			r.start = step.After.ID
		}
		if step.Action != nil && step.Action.Branch != "" && !wholeSession {
			break
		}
	}
	slices.Reverse(steps)
	r.count(session, steps)
	r.End, err = session.StateAfter(ctx, catalog, last)
	return r, err
}

// RunOf is a state with no recorded work.
func RunOf(name string, s *snapshot.Snapshot) *Run { return &Run{Name: name, End: s} }

// Run is all the work done in the fork.
func (f *Fork) Run(ctx context.Context, m *snapshot.Manager) (*Run, error) {
	r := &Run{Name: f.Name, Agent: f.Agent, start: f.From}
	sessions, err := timeline.List(m.Store)
	for _, info := range slices.Backward(sessions) {
		if info.Active.Before(f.Made) {
			continue
		}
		session, err := timeline.Load(m.Store, info.ID)
		if err != nil {
			return nil, err
		}
		r.count(session, slices.DeleteFunc(slices.Clone(session.Steps), func(step *timeline.Step) bool {
			afterRemoval := f.Saved != "" && step.Time.After(f.Removed)
			return step.Worktree != f.Worktree || step.Time.Before(f.Made) || afterRemoval
		}))
	}
	r.Seconds = max(r.Seconds, f.Seconds)
	if err == nil {
		r.End, err = f.State(ctx, m)
	}
	return r, err
}

// Compare fills in what each run changed, and which runs ended alike. If checker is not nil, it checks each run.
func Compare(ctx context.Context, m *snapshot.Manager, runs []*Run, checker *verdict.Checker) error {
	catalog, err := m.Reader().Catalog(ctx)
	if err != nil {
		return err
	}
	known := verdict.Present(m.Store)
	for _, r := range runs {
		r.Same, r.Snapshot, r.Verdict = []string{}, r.End.ID, known.Of(r.End.ID, r.End.Tree)
		for _, other := range runs {
			if other != r && other.End.Tree == r.End.Tree {
				r.Same = append(r.Same, other.Name)
			}
		}
		if err := r.measure(ctx, m, catalog); err != nil {
			return err
		}
		if checker != nil {
			record, _, err := checker.RunOrReuse(ctx, r.End, r.Name)
			if err != nil {
				return err
			}
			r.Verdict = record.Verdict
		}
	}
	return nil
}

// measure counts from the run's start or, where there is none, from the commit that it ended on.
func (r *Run) measure(ctx context.Context, m *snapshot.Manager, catalog *snapshot.Catalog) error {
	start, err := catalog.Load(ctx, []snapshot.ID{r.start})
	var changes []snapshot.Change
	if len(start) > 0 {
		changes, err = m.Reader().Diff(ctx, start[0], r.End, nil)
	} else if err == nil {
		changes, err = m.Reader().Uncommitted(ctx, r.End, nil)
	}
	if err != nil {
		return err
	}
	stats, err := timeline.Stat(ctx, m, changes)
	for _, stat := range stats {
		r.Files++
		if stat.Lines != nil {
			r.Added, r.Removed = r.Added+stat.Lines.Added, r.Removed+stat.Lines.Removed
		}
	}
	return err
}
