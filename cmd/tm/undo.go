package main

import (
	"timemachine/gitexec"
	"timemachine/plugin/recorder"
	"timemachine/plugin/takeback"
)

type undoCmd struct {
	Force bool `help:"Overwrite later edits that cannot be merged, and take back uncertain changes. All is saved first."`
	changeFlags
}

func (*undoCmd) Help() string {
	return `Takes back the last turn that changed files; run it again for the one
before. Your own edits stay, and if one would be overwritten it refuses.

Examples:

  tm undo --dry-run        see what it would do
  tm undo --tell           and let the agent know`
}

func (c *undoCmd) Run(a *app) error {
	a.changing = true
	session, err := a.session()
	if err != nil {
		return err
	}
	return takeBack(a, c.changeFlags, "undo", session.ID, c.Force, nil, func(r *takeback.Request) (*takeback.Proposal, error) {
		return r.Undo(a.ctx)
	})
}

// takeBack runs a command that takes steps back, once the timeline is up to the present.
func takeBack(a *app, flags changeFlags, command, id string, force bool, only []gitexec.Path, propose func(*takeback.Request) (*takeback.Proposal, error)) error {
	a.loaded = nil
	return (&change{changeFlags: flags, command: command, session: id, plan: func(w *recorder.Workbench) (_ *proposal, err error) {
		request := &takeback.Request{Keeper: a.keeper, Present: w.Present(), Only: only, Force: force, Shown: a.shown}
		if request.Session, err = w.Timeline(a.ctx, flags.dry(a)); err != nil {
			return nil, err
		}
		if request.Catalog, err = a.keeper.Catalog(a.ctx); err != nil {
			return nil, err
		}
		taken, err := propose(request)
		if err != nil {
			return nil, err
		}
		p := &proposal{Plan: taken.Plan, intent: recorder.Intent{Action: taken.Action}, heading: "Take back " + taken.What, uncertain: taken.Uncertain, evenIfEmpty: taken.Spares}
		if len(taken.Uncertain) > 0 && !force {
			p.question = "Take back the uncertain changes too?"
		}
		return p, nil
	}}).run(a)
}
