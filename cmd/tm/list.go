package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
	"timemachine/plugin/view"
)

type listCmd struct {
	Path string `arg:"" optional:"" help:"Only the snapshots, pinned ones too, in which this file or folder changed."`
	Pins bool   `help:"Also the snapshots that were pruned, and that a pin keeps."`
}

func (*listCmd) Help() string {
	return `Newest first. Piped, each line is the ref, a tab, its age, a tab, and the rest.

Example:

  tm list src/app.js`
}

// snapshotJSON is a snapshot in any command's JSON.
type snapshotJSON struct {
	ID        snapshot.ID     `json:"id"`
	Ref       string          `json:"ref"`
	Commit    gitexec.Hash    `json:"commit"`
	Time      time.Time       `json:"time"`
	Subject   string          `json:"subject"`
	Verdict   verdict.Verdict `json:"verdict"`
	SavePoint string          `json:"savePoint,omitempty"`
	Worktree  string          `json:"worktree,omitempty"`
	Change    string          `json:"change,omitempty"`
	// Session, Step, Turn and Prompt are those of the step that led to it. Only tm list gives them.
	Session string `json:"session,omitempty"`
	Step    *int   `json:"step,omitempty"`
	Turn    int    `json:"turn,omitempty"`
	Prompt  string `json:"prompt,omitempty"`
}

func newSnapshotJSON(a *app, s *snapshot.Snapshot) snapshotJSON {
	return snapshotJSON{
		ID: s.ID, Ref: s.Ref, Commit: s.Commit, Time: s.ID.Time(), Subject: s.Subject, Worktree: s.Worktree,
		Verdict: a.verdicts().Of(s.ID, s.Tree), SavePoint: a.catalog.SavedAs(s.ID),
	}
}

func (c *listCmd) Run(a *app) error {
	snapshots, changes, err := c.find(a)
	if err != nil {
		return err
	}
	slices.Reverse(snapshots)
	makers, err := timeline.Makers(a.keeper.Store, snapshots)
	if err != nil {
		return err
	}
	list := make([]snapshotJSON, len(snapshots))
	for i, s := range snapshots {
		list[i] = newSnapshotJSON(a, s)
		list[i].Change = changes[s.ID]
		if m, known := makers[s.ID]; known {
			list[i].Session, list[i].Step, list[i].Turn, list[i].Prompt = m.Session.ID, &m.Step.N, m.Step.Turn, m.Session.Prompt(m.Step)
		}
	}
	if a.JSON {
		return a.printJSON(map[string]any{"snapshots": list})
	}
	if len(snapshots) == 0 && c.Path != "" {
		a.warn("no snapshot holds " + text.Name(c.Path) + ". See the deleted files that tm has with: tm lost")
	} else if len(snapshots) == 0 && len(a.catalog.All()) > 0 {
		a.warn("every snapshot here is imported or pinned. See those with: tm list --pins")
	} else if len(snapshots) == 0 {
		a.warn("there are no snapshots yet. See whether recording works with: tm status")
	}
	a.page()
	current, _ := a.sessionID(false)
	if !a.terminal && !a.typed {
		for _, s := range list {
			a.print(pipedListRow(a, s, current))
		}
	} else if len(list) > 0 {
		printList(a, list, current)
	}
	return nil
}

// about is the snapshot's subject, after its save point, what it did to the path, and its working tree.
func (s snapshotJSON) about(a *app) string {
	about := s.Subject
	if s.Worktree != "" && s.Worktree != a.keeper.Store.Worktree {
		about = "[" + s.Worktree + "] " + about
	}
	for _, label := range []string{s.Change, s.SavePoint} {
		if label != "" {
			about = label + ": " + about
		}
	}
	return about
}

// stepID is the id of the snapshot's step, or "" if it has none.
func (s snapshotJSON) stepID(currentSession string) string {
	switch {
	case s.Step == nil:
		return ""
	case s.Session == currentSession:
		return strconv.Itoa(*s.Step)
	}
	return fmt.Sprintf("%s:%d", text.Line(timeline.Short(s.Session)), *s.Step)
}

func pipedListRow(a *app, s snapshotJSON, currentSession string) view.Row {
	about := s.about(a)
	if s.Verdict != verdict.NotChecked {
		about += " (" + string(s.Verdict) + ")"
	}
	if s.Step != nil {
		about += " · step " + s.stepID(currentSession)
	}
	if s.Prompt != "" {
		const longestPrompt = 120
		about += fmt.Sprintf(" · t%d ❯ %s", s.Turn, text.Cut(text.Line(s.Prompt), longestPrompt))
	}
	return view.Line(view.Plain, "%s\t%s\t%s", strings.TrimPrefix(s.Ref, "refs/"), text.Age(s.Time), about)
}

// printList puts the snapshots under their prompts.
func printList(a *app, list []snapshotJSON, currentSession string) {
	var ageWidth, stepWidth, verdictWidth int
	for _, s := range list {
		ageWidth, stepWidth = max(ageWidth, len(text.Age(s.Time))), max(stepWidth, len(s.stepID(currentSession)))
		if s.Verdict != verdict.NotChecked {
			verdictWidth = max(verdictWidth, len(s.Verdict)+len("  "))
		}
	}
	var above snapshotJSON
	for _, s := range list {
		if s.Prompt != "" && (s.Session != above.Session || s.Turn != above.Turn) {
			a.print(view.Row{{Text: view.Fit(fmt.Sprintf("t%d ❯ %s", s.Turn, text.Line(s.Prompt)), a.columns), Tone: view.Prompt}})
		} else if s.Prompt == "" && above.Prompt != "" {
			a.print(nil)
		}
		above = s
		lead := fmt.Sprintf("  %-*s  ", ageWidth, text.Age(s.Time))
		step := ""
		if s.Step != nil {
			step = "step " + s.stepID(currentSession)
		}
		if stepWidth > 0 {
			step = view.Pad(step, len("step   ")+stepWidth)
		}
		v := view.Span{}
		if s.Verdict != verdict.NotChecked {
			v = view.Verdict(s.Verdict)
		}
		v.Text = view.Pad(v.Text, verdictWidth)
		room := a.columns - len(s.ID.String()) - len(lead) - len(step) - verdictWidth
		a.print(view.Row{{Text: s.ID.String()}, {Text: lead, Tone: view.Dim}, {Text: step}, v, {Text: view.Fit(s.about(a), room)}})
	}
	a.print(nil)
	if a.hasCheck() && slices.ContainsFunc(list, func(s snapshotJSON) bool { return s.Verdict == verdict.NotChecked }) {
		a.print(view.Line(view.Dim, "A snapshot with no verdict is not checked: see tm verify --help"))
	}
	a.print(view.Hint("Look at one", "tm show "+list[0].ID.String()))
}

// find returns the snapshots to list, oldest first, and what each did to the path.
func (c *listCmd) find(a *app) ([]*snapshot.Snapshot, map[snapshot.ID]string, error) {
	catalog, err := a.snapshots()
	if err != nil {
		return nil, nil, err
	}
	if c.Path == "" {
		ids := catalog.Listed()
		if c.Pins {
			ids = catalog.All()
		}
		snapshots, err := catalog.Load(a.ctx, ids)
		return snapshots, nil, err
	}
	paths, err := a.paths([]string{c.Path})
	if err != nil {
		return nil, nil, err
	}
	snapshots, err := catalog.Own(a.ctx, catalog.All())
	if err != nil {
		return nil, nil, err
	}
	changes, err := a.keeper.Versions(a.ctx, snapshots, paths[0])
	return slices.DeleteFunc(snapshots, func(s *snapshot.Snapshot) bool { return changes[s.ID] == "" }), changes, err
}
