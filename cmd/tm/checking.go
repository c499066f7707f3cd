package main

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/bisect"
	"timemachine/plugin/check"
	"timemachine/plugin/recorder"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
	"timemachine/plugin/view"
)

// checkFlags are those of every command that runs the check.
type checkFlags struct {
	Check string `placeholder:"CMD" help:"Run this in place of timemachine.yml's command."`
	Again bool   `help:"Also check files that already have a verdict."`

	// recorded is the step that the command was taken from.
	recorded *timeline.Step
}

// read returns the check that the flags and the present settings make.
func (f *checkFlags) read(a *app) (check.Check, error) {
	c, warnings, err := check.Read(a.keeper.Repo.Root)
	for _, warning := range warnings {
		a.warn(warning)
	}
	if c.Command = cmp.Or(f.Check, c.Command); f.recorded != nil {
		c.Dir, c.ByOutput = string(f.recorded.Dir), true
	}
	return c, err
}

// judge returns one that is ready to run, which the caller must Close. Otherwise it reports BLOCKED.
func (f *checkFlags) judge(a *app) (*verdict.Judge, error) {
	k, err := a.open()
	if err != nil {
		return nil, unable(a, check.Check{}, "", err)
	}
	c, err := f.read(a)
	judge := verdict.NewJudge(k, c)
	if judge.Again = f.Again; err == nil {
		err = judge.Ready(a.ctx)
	}
	if err != nil {
		return nil, unable(a, c, "", err)
	}
	if !a.JSON {
		judge.Progress = a.progress
	}
	return judge, nil
}

// unable reports a check that could not run as the verdict that it is.
func unable(a *app, c check.Check, name string, err error) error {
	r := verdict.Unable(c, name, err)
	if a.JSON {
		_ = a.printJSON(newVerdictJSON(a, r, false))
	} else {
		a.print(view.Row{view.Verdict(r.Verdict), {Text: "  the check did not run"}})
	}
	return exitError{advice.Errorf(cmp.Or(r.Next, "See: tm verify --help"), "%w", err), r.Verdict.ExitCode()}
}

// verdictJSON is a run in any command's JSON.
type verdictJSON struct {
	*verdict.Record
	Log    string `json:"log,omitempty"`
	Output string `json:"output,omitempty"`
	Reused bool   `json:"reused"`
}

func newVerdictJSON(a *app, r *verdict.Record, reused bool) verdictJSON {
	j := verdictJSON{Record: r, Reused: reused}
	if a.keeper != nil {
		j.Log = r.LogPath(a.keeper.Store)
	}
	return j
}

// exitFor ends a command with a verdict's code.
func exitFor(v verdict.Verdict) error {
	if v == verdict.Pass {
		return nil
	}
	return exitError{errSilent, v.ExitCode()}
}

// ifInterrupted keeps a check that was cut short from exiting as a FAIL does.
func ifInterrupted(err error) error {
	if _, coded := errors.AsType[exitError](err); err == nil || coded {
		return err
	}
	return exitError{err, verdict.Error.ExitCode()}
}

// recordPresent publishes the present state for a command, and reads the refs anew.
func (a *app) recordPresent(command string, then func(*recorder.Workbench) error) (*snapshot.Snapshot, error) {
	session, err := a.sessionID(false)
	if err != nil {
		return nil, err
	}
	w, err := recorder.Begin(a.ctx, a.keeper, session, command)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if err = w.Record(a.ctx); err == nil && then != nil {
		err = then(w)
	}
	a.catalog, a.loaded = nil, nil
	return w.Present(), err
}

// walk is a command that checks several states, and prints a line for each.
type walk struct {
	*bisect.Record
	checked []verdictJSON
}

func newWalk(a *app, judge *verdict.Judge) (_ *walk, err error) {
	w := &walk{Record: &bisect.Record{Keeper: a.keeper, Judge: judge}, checked: []verdictJSON{}}
	w.Heard = func(s *bisect.State, r *verdict.Record, reused bool) {
		named := *r
		named.Name = s.Name
		if w.checked = append(w.checked, newVerdictJSON(a, &named, reused)); a.JSON {
			return
		}
		if len(w.checked) == 1 {
			a.print(view.Row{{Text: view.Fit("Check: "+text.Line(r.Check.Command), a.columns), Tone: view.Prompt}}, view.Line(view.Dim, "%s", view.Conditions(r)), nil)
		}
		first := *r
		first.Name = w.Shorten(r.Name)
		if a.print(view.VerdictLine(s.Name, s.About, &first, reused, a.columns)); len(r.LeftOut) > 0 && !reused {
			a.print(view.Row{{Text: view.Fit("         left out: "+leftOutNames(r.LeftOut), a.columns), Tone: view.Dim}})
		}
		a.flush()
	}
	if w.Current, err = a.sessionID(false); err == nil {
		w.Catalog, err = a.snapshots()
	}
	return w, err
}

// spoken is a state's name within a sentence.
func spoken(name string) string {
	const longestStep = 7
	if _, err := strconv.Atoi(name); err == nil && len(name) <= longestStep || strings.Contains(name, ":") {
		return "step " + text.Line(name)
	}
	return text.Line(name)
}

func leftOutNames(list []snapshot.LeftOut) string {
	names := make([]string, len(list))
	for i, left := range list {
		names[i] = string(left.Path)
	}
	return text.Names(names)
}
