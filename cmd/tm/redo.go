package main

import (
	"timemachine/plugin/journal"
	"timemachine/plugin/recorder"
	"timemachine/plugin/restore"
	"timemachine/plugin/timeline"
)

type redoCmd struct {
	Force bool `help:"Overwrite later edits that cannot be merged. They are saved first."`
	changeFlags
}

func (*redoCmd) Help() string {
	return `Run it again for the command before. Later edits stay, and if one would be
overwritten it refuses. It mends a command that was killed half way.

Example:

  tm undo; tm redo         the agent's turn is back`
}

func (c *redoCmd) Run(a *app) error {
	k, err := a.open()
	if err != nil {
		return err
	}
	last, err := restore.Last(k.Store)
	if err != nil {
		return err
	}
	if candidates, _ := timeline.Candidates(k.Store); last.Session != "" && (len(candidates) != 1 || candidates[0].ID != last.Session) {
		a.Session = last.Session // So that the command which it prints names that.
	}
	return (&change{changeFlags: c.changeFlags, command: "redo", session: last.Session, plan: func(w *recorder.Workbench) (*proposal, error) {
		op, err := restore.Last(k.Store) // Again, now that no other tm can be at work.
		if err != nil {
			return nil, err
		}
		plan, err := op.Reverse(a.ctx, k, w.Present(), c.Force)
		return &proposal{
			Plan: plan, heading: "Take back `tm " + op.Command + "`", evenIfEmpty: true,
			intent: recorder.Intent{TakesBack: op, Action: journal.Action{Redo: op.Before}},
		}, err
	}}).run(a)
}
