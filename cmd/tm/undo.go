package main

import (
	"cmp"
	"slices"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/takeback"
)

type undoCmd struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Only these files or folders of the turn."`
	Force bool     `help:"Overwrite later edits that cannot be merged, and take back uncertain changes. All is saved first."`
	takeBackFlags
}

func (*undoCmd) Help() string {
	return `Takes back the last turn that changed files; run it again for the one
before. Your own edits stay, and if one would be overwritten it refuses.

Examples:

  tm undo -n --patch       see what it would do
  tm undo src/app.js       only this file
  tm undo --tell           and let the agent know`
}

func (c *undoCmd) Run(a *app) error {
	a.changing = true
	named := a.namesSession()
	session, err := a.session()
	if err != nil {
		return err
	}
	only, err := a.paths(c.Paths)
	if err != nil {
		return err
	}
	t := takeBack{takeBackFlags: c.takeBackFlags, command: strings.Join(slices.Insert(c.Paths, 0, "undo"), " "), force: c.Force, only: only}
	undo := func(r *takeback.Request) (*takeback.Proposal, error) { return r.Undo(a.ctx) }
	asked := a.Session
	nothingHere := t.run(a, session, undo)
	// After /clear, the turn that the user means is in the session before.
	for err = nothingHere; advice.CodeOf(err) == advice.NothingToDo && !named; err = t.run(a, session, undo) {
		if session, err = a.earlierSession(session); session == nil || err != nil {
			a.Session = asked
			return cmp.Or(err, nothingHere)
		}
		t.earlier = true
	}
	return err
}
