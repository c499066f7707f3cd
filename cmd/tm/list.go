package main

import (
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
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
	if a.JSON {
		list := make([]snapshotJSON, len(snapshots))
		for i, s := range snapshots {
			list[i] = newSnapshotJSON(a, s)
			list[i].Change = changes[s.ID]
		}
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
	for _, s := range snapshots {
		about := s.Subject
		if s.Worktree != "" && s.Worktree != a.keeper.Store.Worktree {
			about = "[" + s.Worktree + "] " + about
		}
		if change := changes[s.ID]; change != "" {
			about = change + ": " + about
		}
		if name := a.catalog.SavedAs(s.ID); name != "" {
			about = name + ": " + about
		}
		v := view.Verdict(a.verdicts().Of(s.ID, s.Tree))
		if age := text.Age(s.ID.Time()); !a.terminal && !a.typed {
			a.print(view.Line(view.Plain, "%s\t%s\t%s (%s)", s.ShortRef(), age, about, v.Text))
		} else {
			v.Text = view.Pad(v.Text, 11) + "  "
			a.print(view.Row{{Text: s.ID.String(), Tone: view.Prompt}, {Text: "  " + view.Pad(age, 16), Tone: view.Dim}, v, {Text: view.Fit(about, a.columns-31-len(v.Text))}})
		}
	}
	if len(snapshots) > 0 && (a.terminal || a.typed) {
		a.print(nil, view.Hint("Look at one", "tm show "+snapshots[0].ID.String()))
	}
	return nil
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
