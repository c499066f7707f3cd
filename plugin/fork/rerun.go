package fork

import (
	"context"
	"time"

	"timemachine/plugin/advice"
	"timemachine/plugin/check"
	"timemachine/plugin/scratch"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/testrun"
	"timemachine/plugin/text"
)

// Outcome is how a command ended. What is not known is nil.
type Outcome struct {
	Exit   *int            `json:"exit"`
	Tests  *testrun.Result `json:"tests"`
	Output string          `json:"output,omitempty"`
}

// Agrees reports whether two outcomes are alike in all that the recorded one knows.
func (o Outcome) Agrees(recorded Outcome) bool {
	return (recorded.Exit == nil || *recorded.Exit == *o.Exit) &&
		(recorded.Tests == nil || o.Tests != nil && o.Tests.Passed == recorded.Tests.Passed && o.Tests.Failed == recorded.Tests.Failed)
}

// Rerun runs a command on a snapshot as a check would be run, after the same setup.
func Rerun(ctx context.Context, k *snapshot.Keeper, s *snapshot.Snapshot, c check.Check) (Outcome, error) {
	if c.Offline {
		if err := scratch.CanCutOff(ctx); err != nil {
			return Outcome{}, advice.Errorf("Allow user namespaces here, or set network: allow in "+check.File+".", "this system cannot deny the command the network: %w", err)
		}
	}
	fetched, err := k.Fetched(ctx, s)
	if err != nil {
		return Outcome{}, err
	}
	checkout, err := scratch.New(ctx, k)
	if err != nil {
		return Outcome{}, err
	}
	defer checkout.Close()
	if err := checkout.Hold(ctx, fetched); err != nil {
		return Outcome{}, err
	}
	run := func(command, dir string, offline bool) (Outcome, error) {
		var output scratch.Output
		job := checkout.Shell(command, dir, c.Env)
		job.Offline, job.Limit, job.Output = offline, time.Duration(c.Timeout)*time.Second, &output
		code, err := job.Run(ctx)
		o := Outcome{Exit: &code, Output: checkout.Redact(output.String(), c.Env)}
		if tests, understood := testrun.Parse(command, o.Output); understood {
			o.Tests = &tests
		}
		const longest = 2000
		o.Output = testrun.Excerpt(o.Output, longest)
		return o, err
	}
	if c.Setup != "" {
		if o, err := run(c.Setup, "", false); err != nil || *o.Exit != 0 {
			return Outcome{}, advice.Errorf("See why with: tm verify "+s.ID.String(), "the setup (%s) failed, so the command did not run", text.Line(c.Setup))
		}
	}
	return run(c.Command, c.Dir, c.Offline)
}
