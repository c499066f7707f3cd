package testrun

import (
	"slices"
	"strings"
)

// The values of Result.Runner.
const (
	runnerPytest = "pytest"
	runnerJest   = "jest"
	runnerVitest = "vitest"
	runnerGo     = "go"
	runnerCargo  = "cargo"
	runnerNode   = "node"
)

// Parse reads the output of a shell command. It returns false if the command
// ran no tests or the output is not understood: the outcome is then unknown.
// The counts of several runs in one output are summed.
func Parse(command, output string) (Result, bool) {
	run, ok := readInvocation(command)
	if !ok {
		return Result{}, false
	}
	lines := splitLines(StripColour(output))
	tallies := relevantTallies(run, []*tally{
		readPytest(lines), readVitest(lines), readJest(lines), readGo(lines), readCargo(lines), readNode(lines),
	})
	if len(tallies) == 0 {
		return Result{}, false
	}
	lost := lossOf(run, output, lines)
	result := Result{Runner: tallies[0].runner}
	for _, t := range tallies {
		passed, failed := t.counts()
		if failed > 0 && !result.Red() {
			result.Runner = t.runner
		}
		result.Passed += passed
		result.Failed += failed
		result.Failing = append(result.Failing, t.failing()...)
		result.Partial = result.Partial || !t.summarised || t.unfinished || lost.hidesFrom(t.runner, run)
	}
	result.Failing = result.Failing[:min(len(result.Failing), maxFailing)]
	if !result.Red() && reportsFailedCommand(lines) {
		result.Partial = true
	}
	return result, true
}

// relevantTallies picks the tallies that describe this run. One with a summary always counts. Single lines are
// easily mistaken, so they count only if the command could have started their runner, and only if they add
// something.
func relevantTallies(run invocation, all []*tally) []*tally {
	var picked []*tally
	for _, t := range all {
		if t.summarised {
			picked = append(picked, t)
		}
	}
	for _, t := range all {
		if t.summarised || !run.couldStart(t.runner) {
			continue
		}
		addsFailure := t.isRed() && !slices.ContainsFunc(picked, (*tally).isRed)
		addsDoubt := t.unfinished && len(picked) > 0
		addsPasses := t.seenPassed > 0 && len(picked) == 0
		if addsFailure || addsDoubt || addsPasses {
			picked = append(picked, t)
		}
	}
	if !run.isTest && len(picked) > 0 {
		// A script that has shown itself to run tests may have failed in another runner.
		run.isTest, run.isIndirect = true, true
		return relevantTallies(run, all)
	}
	return picked
}

// reportsFailedCommand looks for a complaint by whatever started the runner.
// The tests in sight passed, but something went wrong or never ran.
func reportsFailedCommand(lines []string) bool {
	if code, ok := strings.CutPrefix(lines[0], "Exit code "); ok && code != "0" {
		return true
	}
	return slices.ContainsFunc(lines, func(line string) bool {
		line = strings.TrimSpace(line)
		return hasAnyPrefix(line, "npm error", "npm ERR!", "ELIFECYCLE", "error Command failed", "Command timed out",
			"signal: ", "Segmentation fault") ||
			line == "Killed" || line == "Terminated" ||
			strings.HasPrefix(line, "make") && strings.Contains(line, ": *** ")
	})
}
