// Package testrun reads the output of test runners: what passed, what failed,
// and which changed files a failure points at.
//
// It never sees an exit code, since a pipe hides that. So it calls a run a
// pass only on positive evidence, and says so when it does not understand.
// It runs in every hook: it scans by hand, in linear time, with no set-up.
package testrun

// Result is what a run of tests reported.
type Result struct {
	Runner  string   `json:"runner"` // pytest, jest, vitest, go, cargo, node
	Passed  int      `json:"passed"`
	Failed  int      `json:"failed"`            // errors count too: a failed build, a suite that did not load
	Failing []string `json:"failing,omitempty"` // names, at most 50, each bounded in length
	Partial bool     `json:"partial,omitempty"` // output was cut short: counts are lower bounds
}

// Red reports whether something failed.
func (r Result) Red() bool { return r.Failed > 0 }

// Green reports whether the run is known to be a complete pass of at least
// one test. A run can be neither red nor green.
func (r Result) Green() bool { return r.Failed == 0 && r.Passed > 0 && !r.Partial }
