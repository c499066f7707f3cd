package main

import (
	"cmp"

	"timemachine/plugin/view"
)

type findGoodCmd struct {
	All bool `help:"Try every snapshot."`
	checkFlags
}

func (*findGoodCmd) Help() string {
	return `Walks back through the save points and the ends of turns, and stops at the
first PASS. It exits 1 if there is none.

Example:

  tm find-good --check 'npm test'`
}

func (c *findGoodCmd) Run(in *invocation) error {
	found, err := in.app.FindGood(in.ctx, c.All, c.checkOptions(in))
	if found == nil {
		return err
	}
	return cmp.Or(err, in.report(found, func() {
		if found.Good != nil {
			in.print(nil, view.Line(view.Good, "The newest that passes is %s.", spoken(*found.Good)))
		}
	}))
}
