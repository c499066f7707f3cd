package main

import (
	"timemachine/plugin/advice"
	"timemachine/plugin/text"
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

func (c *findGoodCmd) Run(a *app) error {
	judge, err := c.judge(a)
	if err != nil {
		return err
	}
	defer judge.Close()
	w, err := newWalk(a, judge)
	if err != nil {
		return err
	}
	good, err := w.FindGood(a.ctx, c.All)
	if err != nil {
		return ifInterrupted(err)
	}
	if a.JSON {
		result := map[string]any{"good": nil, "checked": w.checked, "runs": judge.Runs}
		if good != nil {
			result["good"], result["snapshot"] = good.Name, good.ID
		}
		err = a.printJSON(result)
	}
	switch {
	case len(w.checked) == 0:
		return advice.Errorf("Make a save point with: tm save", "there is no save point or finished turn to check")
	case good == nil && !c.All:
		return advice.Errorf("Try every snapshot with: tm find-good --all", "no save point or end of a turn passes")
	case good == nil:
		return advice.Errorf("See why the oldest does not with: tm verify "+w.checked[len(w.checked)-1].Name, "no snapshot passes")
	case !a.JSON:
		a.print(nil, view.Line(view.Good, "The newest that passes is %s.", spoken(good.Name)),
			view.Hint("Put it on a branch", a.command("recover %s", text.Shell(good.Name))))
	}
	return err
}
