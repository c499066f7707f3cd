package app

import (
	"context"
	"errors"

	"timemachine/plugin/advice"
	"timemachine/plugin/bisect"
	"timemachine/plugin/text"
)

// LastGood is the newest state that passes the check.
type LastGood struct {
	Checked []*CheckRun `json:"checked"`
	// Good is its name, or nil if there is none.
	Good     *string    `json:"good"`
	Runs     int        `json:"runs"`
	Snapshot SnapshotID `json:"snapshot,omitzero"`
	Advice
}

// FindGood walks back through the save points and the ends of turns, or with all through every snapshot.
// If none passes, it returns the verdicts and an error.
func (a *App) FindGood(ctx context.Context, all bool, options CheckOptions) (*LastGood, error) {
	checker, err := a.checker(ctx, options)
	if err != nil {
		return nil, err
	}
	defer checker.Close()
	s, err := a.newSearch(ctx, checker, options)
	if err != nil {
		return nil, err
	}
	good, err := s.FindGood(ctx, all)
	if err != nil {
		return nil, cutShort(err)
	}
	found := &LastGood{Checked: s.checked, Runs: checker.Runs, Advice: a.advise()}
	switch {
	case len(s.checked) == 0:
		return found, advice.Errorf("Make a save point with: tm save",
			"there is no save point or finished turn to check")
	case good == nil && !all:
		return found, advice.Errorf("Try every snapshot with: tm find-good --all",
			"no save point or end of a turn passes")
	case good == nil:
		oldest := s.checked[len(s.checked)-1].Name
		return found, advice.Errorf("See why the oldest does not with: tm verify "+oldest, "no snapshot passes")
	}
	found.Good, found.Snapshot = &good.Name, good.ID
	found.Hints = []Hint{a.hint("Put it on a branch", "recover %s", text.Shell(good.Name))}
	return found, nil
}

// BisectRequest names the ends of a search.
type BisectRequest struct {
	// Good is a state that works; by default the newest PASS, or else the baseline.
	Good string
	// Bad is one that does not; by default the present files.
	Bad string
	// Narrow goes on to the fewest of the step's files that break the check.
	Narrow bool
	CheckOptions
}

// Breakage is where the check broke.
type Breakage struct {
	Bad     SnapshotID  `json:"bad"`
	Checked []*CheckRun `json:"checked"`
	Files   []File      `json:"files"`
	// Flaky says that a second run gave another result, so that nothing is proved.
	Flaky   bool       `json:"flaky"`
	Good    SnapshotID `json:"good"`
	Prompt  *string    `json:"prompt,omitempty"`
	Runs    int        `json:"runs"`
	Session string     `json:"session,omitempty"`
	// Step is set if it is one step, and Steps are all those between the two states.
	Step  *int  `json:"step"`
	Steps []int `json:"steps"`
	Advice

	// GoodName and BadName are ids of the two states, and Culprit is the one step.
	GoodName string `json:"-"`
	BadName  string `json:"-"`
	Culprit  *Step  `json:"-"`
}

// Bisect finds the turn that broke the check, and then the step. A flaky result comes with an error.
func (a *App) Bisect(ctx context.Context, request BisectRequest) (*Breakage, error) {
	checker, err := a.checker(ctx, request.CheckOptions)
	if err != nil {
		return nil, err
	}
	defer checker.Close()
	good, bad, err := a.bisectEnds(ctx, request)
	if err != nil {
		return nil, err
	}
	s, err := a.newSearch(ctx, checker, request.CheckOptions)
	if err != nil {
		return nil, err
	}
	f, err := s.Bisect(ctx, good, bad)
	if err == nil && request.Narrow && !f.Flaky {
		err = s.Narrow(ctx, f)
	}
	if unchecked, ok := errors.AsType[bisect.Unchecked](err); ok {
		return nil, &CheckError{Verdict: unchecked.Verdict, cause: err}
	} else if err != nil {
		return nil, err
	}
	if f.Flaky {
		err = advice.Errorf("Give --check a command that gives the same answer each time.",
			"the check is flaky: a second run of %s and %s gave another result, so nothing is proved",
			f.Good.Name, f.Bad.Name)
	}
	return a.describeBreakage(f, s), err
}

func (a *App) bisectEnds(ctx context.Context, request BisectRequest) (good, bad *bisect.State, err error) {
	s, err := a.stateOrPresent(ctx, request.Bad, "bisect")
	if err != nil {
		return nil, nil, err
	}
	bad = bisect.StateOf(s, s.ID.String())
	if request.Good == "" {
		return nil, bad, nil
	}
	if s, err = a.state(ctx, request.Good); err != nil {
		return nil, nil, err
	}
	return bisect.StateOf(s, s.ID.String()), bad, nil
}

func (a *App) describeBreakage(f *bisect.Finding, s *search) *Breakage {
	b := &Breakage{
		Good: f.Good.ID, Bad: f.Bad.ID, GoodName: f.Good.Name, BadName: f.Bad.Name, Flaky: f.Flaky, Steps: f.Numbers(),
		Files: FilesOf(f.Changes), Checked: s.checked, Runs: s.Judge.Runs, Advice: a.advise(),
	}
	if f.Session != nil {
		b.Session = f.Session.ID
	}
	step := f.Step()
	if step != nil {
		b.Step, b.Prompt, b.Culprit = &step.N, new(f.Session.Prompt(step)), a.describeStep(step)
	}
	switch {
	case f.Flaky:
	case step == nil:
		b.Hints = []Hint{a.hint("Put the last version that works on a branch", "recover %s", text.Shell(f.Good.Name))}
	case f.Session.ID == s.Current:
		b.Hints = []Hint{a.hint("Take it back", "revert %d", step.N)}
	default:
		b.Hints = []Hint{{"Take it back", "tm revert " + text.Shell(stepID(f.Session, step, s.Current))}}
	}
	return b
}
