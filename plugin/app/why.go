package app

import (
	"context"
	"fmt"
	"slices"

	"timemachine/plugin/advice"
	"timemachine/plugin/timeline"
)

// Suspect is a file that changed before tests failed.
type Suspect struct {
	Path Path `json:"path"`
	// Reasons say how the failure mentions it.
	Reasons []string `json:"reasons"`
	Score   int      `json:"score"`
	Steps   []int    `json:"steps"`
}

// Explanation ranks what may have broken a test run, the likeliest first.
type Explanation struct {
	// Failed is the step whose tests failed, or nil if none is failing.
	Failed *int `json:"failed,omitempty"`
	// Inference is always true: the ranking goes by the failure's text, and proves nothing.
	Inference bool `json:"inference"`
	// Passed is the last pass of the same command before it, or nil if there was none.
	Passed   *int      `json:"passed"`
	Suspects []Suspect `json:"suspects"`
	Advice

	FailedStep *Step `json:"-"`

	session *timeline.Session
	model   *timeline.Explanation
}

// Why explains the failed tests of a step, or the last in a turn or a range. Without an id it takes the latest.
func (a *App) Why(ctx context.Context, id string) (*Explanation, error) {
	session, step, err := a.findFailure(ctx, id)
	if err != nil {
		return nil, err
	}
	if id == "" && !step.Tests.Red() {
		advice := a.advise(a.hint("See the last one", "show %d", step.N))
		return &Explanation{Inference: true, Suspects: []Suspect{}, Advice: advice}, nil
	}
	e, err := a.explain(session, step)
	if err != nil {
		return nil, err
	}
	if len(e.Suspects) == 0 {
		e.Advice = a.advise(a.hint("Read the failure", "show %d", step.N))
		return e, nil
	}
	likeliest := slices.Max(e.Suspects[0].Steps)
	e.Advice = a.advise(
		a.hint("Prove it", "why %d --prove", step.N),
		a.hint("See the likeliest change", "diff --step %d", likeliest),
		a.hint("Take it back", "revert %d", likeliest))
	return e, nil
}

func (a *App) explain(session *timeline.Session, failed *timeline.Step) (*Explanation, error) {
	model, err := session.Why(failed)
	if err != nil {
		return nil, err
	}
	e := &Explanation{
		Failed: &failed.N, Inference: true, Suspects: make([]Suspect, len(model.Suspects)),
		FailedStep: a.describeStep(failed), session: session, model: model,
	}
	if model.Passed != nil {
		e.Passed = &model.Passed.N
	}
	for i, s := range model.Suspects {
		e.Suspects[i] = Suspect{Path: Path(s.Path), Score: s.Score, Steps: s.Steps, Reasons: orEmpty(s.Reasons)}
	}
	return e, nil
}

func (a *App) findFailure(ctx context.Context, id string) (*timeline.Session, *timeline.Step, error) {
	if id == "" {
		session, err := a.session(ctx)
		if err != nil {
			return nil, nil, err
		}
		step, err := session.LastTestRun()
		return session, step, err
	}
	point, err := a.steps(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	if point.Span == nil {
		return point.Session, point.Step, nil
	}
	failedWithin := func(s *timeline.Step) bool { return point.Span.Has(s) && s.Tests != nil && s.Tests.Red() }
	if step := latest(point.Session, failedWithin); step != nil {
		return point.Session, step, nil
	}
	return nil, nil, advice.Errorf("Give a step that tm timeline shows with failed tests.",
		"no tests failed in %s", point.Words())
}

// ProofRequest is the bisect that would prove an explanation: from its command's last pass to its failure.
func (a *App) ProofRequest(e *Explanation) (BisectRequest, error) {
	failed := e.model.Failed
	command, err := e.session.Repeatable(failed, a.manager.Repo.Root, true)
	request := BisectRequest{
		Bad:          fmt.Sprintf("%s:%d", e.session.ID, failed.N),
		CheckOptions: CheckOptions{Command: command, recorded: failed},
	}
	if e.Passed != nil {
		request.Good = fmt.Sprintf("%s:%d", e.session.ID, *e.Passed)
	}
	return request, err
}
