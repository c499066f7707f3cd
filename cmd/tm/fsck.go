package main

import (
	"timemachine/plugin/advice"
	"timemachine/plugin/text"
	"timemachine/plugin/upkeep"
	"timemachine/plugin/view"
)

type fsckCmd struct{}

func (*fsckCmd) Help() string {
	return `Finds edited, removed or reordered records, a cut-off journal, and missing
or damaged objects. It changes nothing, and exits 1 if it finds any.

Example:

  tm fsck`
}

func (*fsckCmd) Run(a *app) error {
	k, err := a.open()
	if err != nil {
		return err
	}
	report, err := upkeep.Check(a.ctx, k)
	if err != nil {
		return err
	}
	if a.JSON {
		err = a.printJSON(report)
	} else {
		for _, note := range report.Notes {
			a.print(view.Line(view.Warn, "%s", note))
		}
		for _, problem := range report.Problems {
			a.print(view.Line(view.Bad, "%s", problem))
		}
	}
	if len(report.Problems) > 0 {
		return advice.Corrupt.Errorf("All that is not named above can still be used; see: tm list", "found %s", text.Count(len(report.Problems), "problem"))
	}
	if !a.JSON {
		a.say(view.Good, "No problem in %s, and %s of %s.", text.Count(report.Snapshots, "snapshot"), text.Count(report.Records, "record"), text.Count(report.Sessions, "session"))
	}
	return err
}
