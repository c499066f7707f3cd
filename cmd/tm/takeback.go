package main

import (
	"timemachine/gitexec"
	"timemachine/plugin/recorder"
	"timemachine/plugin/takeback"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

// takeBackFlags are those that undo, rewind and revert share.
type takeBackFlags struct {
	Merge bool `help:"Write conflict markers where a later edit cannot be merged."`
	changeFlags
}

// takeBack is a command that takes steps back.
type takeBack struct {
	takeBackFlags
	// command is how the timeline shows it.
	command string
	force   bool
	only    []gitexec.Path
	// earlier says that the session is not the one last active, so that the heading names it.
	earlier bool
}

// withOnly narrows it to the paths of --only.
func (t *takeBack) withOnly(a *app, args []string) (err error) {
	for _, path := range args {
		t.command += " --only " + path
	}
	t.only, err = a.paths(args)
	return err
}

// run has propose make the plan, once the timeline is up to the present.
func (t *takeBack) run(a *app, session *timeline.Session, propose func(*takeback.Request) (*takeback.Proposal, error)) error {
	a.loaded = nil
	plan := func(w *recorder.Workbench) (_ *proposal, err error) {
		request := &takeback.Request{Keeper: a.keeper, Present: w.Present(), Only: t.only, Force: t.force, Merge: t.Merge, Shown: a.shown}
		if request.Session, err = w.Timeline(a.ctx, t.dry(a)); err != nil {
			return nil, err
		}
		if request.Catalog, err = a.keeper.Catalog(a.ctx); err != nil {
			return nil, err
		}
		taken, err := propose(request)
		if err != nil {
			return nil, err
		}
		p := &proposal{
			Plan: taken.Plan, intent: recorder.Intent{Action: taken.Action}, heading: "Take back " + taken.What,
			uncertain: taken.Uncertain, conflicts: taken.Conflicts, evenIfEmpty: taken.Spares,
		}
		if t.earlier {
			p.heading += " of session " + text.Line(timeline.Short(session.ID))
		}
		if taken.Rest != "" {
			p.Notes = append(p.Notes, "To take that back too:\n"+a.command("revert %s --force", taken.Rest))
		}
		if len(taken.Uncertain) > 0 && !t.force {
			p.question = "Take back the uncertain changes too?"
		}
		return p, nil
	}
	return (&change{changeFlags: t.changeFlags, command: t.command, session: session.ID, plan: plan}).run(a)
}
