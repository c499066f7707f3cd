package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/recorder"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

type restoreCmd struct {
	First *string  `arg:"" optional:"" name:"id" help:"A step, turn, snapshot or save point. Without one, the newest other version of each path."`
	Paths []string `arg:"" optional:"" name:"path" help:"Files or folders. Without any, the whole tree."`
	changeFlags
}

func (*restoreCmd) Help() string {
	return `The present state is saved first, so tm redo takes a restore back.

Examples:

  tm restore notes.md      its newest other version; again for an older one
  tm restore 12 src/       src as of step 12; files added since stay
  tm restore 12            the whole tree as of step 12 (asks)
  tm restore -- 12         a file called 12`
}

func (c *restoreCmd) Run(a *app) error {
	a.changing = true
	args := slices.Concat(c.Paths, a.afterDashes)
	if c.First == nil && len(args) == 0 {
		return usageError{advice.Errorf("See: tm restore --help", "restore needs an id, a path, or both")}
	} else if c.First == nil {
		return c.newest(a, args)
	}
	id := *c.First
	args = slices.Insert(args, 0, id)
	if isID, err := a.isID(id); err != nil {
		return err
	} else if !isID && len(a.afterDashes) == 0 {
		return c.newest(a, args)
	}
	point, err := a.resolve(id)
	if err != nil {
		return err
	}
	paths, err := a.paths(args[1:])
	if err != nil {
		return err
	}
	return restoreTo(a, c.changeFlags, point, paths, "restore "+strings.Join(args, " "), "")
}

// restoreTo brings back the paths from a point, or with none the whole tree.
func restoreTo(a *app, flags changeFlags, point *timeline.Point, paths []gitexec.Path, command, branch string) error {
	target, err := point.Snapshot(a.ctx)
	if err != nil {
		return err
	}
	session, err := a.sessionID(false)
	if err != nil {
		return err
	}
	source := "snapshot " + target.ID.String()
	var intent recorder.Intent
	if name := a.catalog.SavedAs(target.ID); name != "" {
		source += " (" + name + ")"
	}
	if point.Step != nil {
		source = point.Words()
		if len(paths) == 0 && point.Step.Worktree == a.keeper.Store.Worktree {
			session, intent.To, intent.Branch = point.Session.ID, &point.Step.N, branch
		}
	}
	return (&change{changeFlags: flags, command: command, session: session, plan: func(w *recorder.Workbench) (*proposal, error) {
		plan, err := restore.ToSnapshots(a.ctx, a.keeper, w.Present(), restore.Source{Snapshot: target, Paths: paths})
		p := &proposal{Plan: plan, intent: intent, heading: "Restore from " + source, evenIfEmpty: branch != ""}
		if branch != "" {
			p.heading = fmt.Sprintf("Start branch %s at %s", branch, source)
		} else if len(paths) == 0 {
			p.heading = "Make the whole tree match " + source
		}
		if err == nil && len(paths) == 0 && len(plan.Changes) > 0 {
			p.question = "Go ahead? The present state is saved first."
		}
		return p, err
	}}).run(a)
}

// newest brings back each path from the newest snapshot in which it differs.
func (c *restoreCmd) newest(a *app, args []string) error {
	paths, err := a.paths(args)
	if err != nil {
		return err
	}
	session, err := a.sessionID(false)
	if err != nil {
		return err
	}
	command := "restore " + strings.Join(args, " ")
	return (&change{changeFlags: c.changeFlags, command: command, session: session, plan: func(w *recorder.Workbench) (*proposal, error) {
		sources := make([]restore.Source, len(paths))
		var from *snapshot.Snapshot
		for i, path := range paths {
			if from, err = restore.Newest(a.ctx, a.keeper, w.Present(), path); err != nil {
				if i == 0 && c.First != nil && errors.Is(err, restore.ErrNeverSaved) {
					return nil, advice.NotFound.Errorf("See the snapshots with: tm list\nSee the deleted files with: tm lost",
						"no snapshot holds %s, and none is called that", text.Name(args[0]))
				}
				return nil, err
			}
			sources[i] = restore.Source{Snapshot: from, Paths: paths[i : i+1], Newest: true}
		}
		p := &proposal{heading: "Restore the newest other versions"}
		if len(paths) == 1 {
			p.heading = fmt.Sprintf("Restore from snapshot %s, taken %s", from.ID, text.Age(from.ID.Time()))
		}
		p.Plan, err = restore.ToSnapshots(a.ctx, a.keeper, w.Present(), sources...)
		return p, err
	}}).run(a)
}
