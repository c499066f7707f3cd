package main

import (
	"runtime/debug"
	"slices"
	"time"

	"timemachine/plugin/advice"
	"timemachine/plugin/dropped"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/testrun"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
	"timemachine/plugin/view"
)

type timelineCmd struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Only the steps that changed these files or folders."`
	Last  *int     `placeholder:"N" help:"Only the last N steps."`
	All   bool     `help:"Give each read-only call a line of its own."`
}

func (*timelineCmd) Help() string {
	return `A line for each step: its tool, its target, the files that it created (+),
changed (~) and deleted (-), and what its tests said. A line of work that
was left by a rewind hangs off to the right.

Examples:

  tm timeline --last 20
  tm log src/app.js        the steps that changed this file`
}

// stepJSON is a step in any command's JSON.
type stepJSON struct {
	N           int                `json:"n"`
	Kind        timeline.Kind      `json:"kind"`
	Tool        string             `json:"tool"`
	Target      string             `json:"target"`
	Snapshot    string             `json:"snapshot"`
	Files       []fileJSON         `json:"files"`
	Tests       *testrun.Result    `json:"tests"`
	Verdict     verdict.Verdict    `json:"verdict"`
	SavePoint   string             `json:"savePoint,omitempty"`
	Time        time.Time          `json:"time"`
	Turn        int                `json:"turn"`
	Parent      *int               `json:"parent,omitempty"`
	Status      journal.Status     `json:"status,omitempty"`
	Exit        *int               `json:"exit,omitempty"`
	Subagent    string             `json:"subagent,omitempty"`
	By          string             `json:"by,omitempty"`
	Git         string             `json:"git,omitempty"`
	During      int                `json:"during,omitempty"`
	Branch      string             `json:"branch,omitempty"`
	Unsaved     []snapshot.LeftOut `json:"unsaved,omitempty"`
	Dropped     []dropped.Item     `json:"dropped,omitempty"`
	Uncertain   bool               `json:"uncertain,omitempty"`
	Undone      bool               `json:"undone,omitempty"`
	Partly      bool               `json:"partlyUndone,omitempty"`
	Pruned      bool               `json:"pruned,omitempty"`
	Unprotected bool               `json:"unprotected,omitempty"`
	Output      string             `json:"output,omitempty"`
}

func newStepJSON(a *app, step *timeline.Step) stepJSON {
	j := stepJSON{
		Verdict: a.verdicts().Of(step.After.ID, step.After.Tree), SavePoint: a.catalog.SavedAs(step.After.ID),
		N: step.N, Kind: step.Kind, Tool: step.Tool, Target: step.Text, Files: filesJSON(step.Files()),
		Time: step.Time, Turn: step.Turn, Status: step.Status, Exit: step.Exit, Subagent: step.Subagent, By: step.By, Git: step.Git,
		During: step.During, Unsaved: step.Unsaved, Uncertain: step.Uncertain(), Undone: step.Undone, Partly: step.PartlyUndone(),
		Pruned: step.Pruned(a.catalog), Unprotected: step.Unprotected, Dropped: step.Dropped,
	}
	// Counts that may hide a failure would read as a pass.
	if step.Tests != nil && (step.Tests.Red() || step.Tests.Green()) {
		j.Tests = step.Tests
	}
	if step.After.ID != 0 {
		j.Snapshot = step.After.ID.String()
	}
	if step.Parent != nil {
		j.Parent = &step.Parent.N
	}
	if step.Action != nil {
		j.Branch = step.Action.Branch
	}
	return j
}

func stepsJSON(a *app, steps []*timeline.Step) []stepJSON {
	list := make([]stepJSON, len(steps))
	for i, step := range steps {
		list[i] = newStepJSON(a, step)
	}
	return list
}

func timelineJSON(a *app, session *timeline.Session, shown []*timeline.Step) map[string]any {
	steps, turns := stepsJSON(a, shown), make([]map[string]any, len(session.Turns))
	for i, turn := range session.Turns {
		turns[i] = map[string]any{"turn": i + 1, "prompt": turn.Prompt, "time": turn.Time}
	}
	return map[string]any{"session": session.ID, "agent": session.Agent, "steps": steps, "turns": turns, "imported": session.Imported}
}

func (c *timelineCmd) Run(a *app) (err error) {
	defer collectSeldom()()
	var filter timeline.Filter
	if c.Last != nil {
		if filter.Last = *c.Last; filter.Last < 1 {
			return usageError{advice.Errorf("See: tm timeline --help", "--last takes a number above 0")}
		}
	}
	if filter.Paths, err = a.paths(c.Paths); err != nil {
		return err
	}
	session, _, err := a.sessionAndSnapshots()
	if err != nil {
		return err
	}
	steps := filter.Steps(session)
	switch {
	case a.JSON:
		return a.printJSON(timelineJSON(a, session, steps))
	case len(session.Steps)+len(session.Turns) == 0:
		a.say(view.Plain, "Nothing has happened in this session yet.")
		a.print(view.Hint("See earlier ones", "tm sessions"))
		return nil
	case len(steps) == 0 && len(c.Paths) > 0:
		a.say(view.Plain, "No step of this session changed %s.", text.Names(c.Paths))
		a.print(view.Hint("See all its saved versions", "tm list "+text.Shell(c.Paths[0])))
		return nil
	}
	a.page()
	options := a.timelineOptions(steps, c.All)
	options.AllPrompts = len(c.Paths) == 0
	a.print(sessionHeading(session, a.columns), nil)
	a.print(options.Draw(session)...)
	if a.print(nil); len(session.Edits) > 0 && a.hasCheck() {
		a.print(view.Line(view.Dim, "A step with no verdict is not checked: see tm verify --help"))
	}
	a.print(timelineHints(a, session)...)
	return nil
}

// timelineOptions draw these steps. On a screen, runs of read-only calls fold unless all are wanted.
func (a *app) timelineOptions(steps []*timeline.Step, all bool) view.TimelineOptions {
	return view.TimelineOptions{
		Catalog: a.catalog, Verdicts: a.verdicts(), Columns: a.columns, Steps: steps, Fold: !all && (a.terminal || a.typed),
	}
}

func sessionHeading(session *timeline.Session, columns int) view.Row {
	about := " · " + session.Agent
	if session.Imported {
		about += " · imported"
	}
	if len(session.Steps) > 0 {
		last := session.Steps[len(session.Steps)-1]
		about += " · " + text.Count(last.N, "step") + " · " + text.Age(last.Time)
	}
	return view.Row{{Text: view.Fit("Session "+text.Line(timeline.Short(session.ID)), columns/2), Tone: view.Prompt}, {Text: about, Tone: view.Dim}}
}

// timelineHints are the commands that this session's state calls for.
func timelineHints(a *app, session *timeline.Session) (hints []view.Row) {
	if last := len(session.Steps) - 1; session.Imported && last >= 0 { // Its steps were not made here, so none can be taken back.
		return []view.Row{view.Hint("Look at a step", a.command("show %d", session.Steps[last].N)), view.Hint("Bring its files here", a.command("restore %d", session.Steps[last].N))}
	}
	var loss, changed, lastChange *timeline.Step
	for _, step := range slices.Backward(session.Steps) {
		if lastChange == nil && len(step.Edits) > 0 && step.Own() {
			lastChange = step
		}
		if step.Kind == timeline.Tool && !step.Undone && len(step.Edits) > 0 {
			if changed == nil {
				changed = step
			}
			if loss == nil && step.Lost > 0 {
				loss = step
			}
		}
	}
	if failed, err := session.LastTestRun(); err == nil && failed.Tests.Red() && !failed.Undone {
		hints = append(hints, view.Hint("See what may have broken the tests", a.command("why")))
	}
	if slices.ContainsFunc(session.Steps, func(step *timeline.Step) bool { return len(step.Dropped) > 0 }) {
		hints = append(hints, view.Hint("Bring back what git dropped", "tm lost"))
	}
	if loss != nil {
		hints = append(hints, view.Hint("Bring back "+text.Count(loss.Lost, "file")+" that git never had", a.command("revert %d", loss.N)))
	}
	switch {
	case lastChange != nil && lastChange.Kind == timeline.Restore && lastChange.Action.Redo == 0:
		return append(hints, view.Hint("Take back the last tm command", "tm redo"))
	case changed != nil:
		return append(hints, view.Hint("Look at a step", a.command("show %d", changed.N)), view.Hint("Take back the last turn", a.command("undo")))
	case len(session.Steps) > 0:
		return append(hints, view.Hint("Look at a step", a.command("show %d", session.Steps[len(session.Steps)-1].N)))
	}
	return append(hints, view.Hint("See all sessions", "tm sessions"))
}

// sessionAndSnapshots reads the refs while the journal is being decoded.
func (a *app) sessionAndSnapshots() (*timeline.Session, *snapshot.Catalog, error) {
	if _, err := a.open(); err != nil {
		return nil, nil, err
	}
	listed := make(chan error, 1)
	go func() {
		_, err := a.snapshots()
		listed <- err
	}()
	session, err := a.session()
	if listErr := <-listed; err == nil {
		err = listErr
	}
	return session, a.catalog, err
}

// collectSeldom is for reading a whole session, which keeps nearly all that it allocates.
func collectSeldom() (restore func()) {
	before := debug.SetGCPercent(1000)
	return func() { debug.SetGCPercent(before) }
}
