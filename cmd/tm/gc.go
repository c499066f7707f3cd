package main

import (
	"timemachine/plugin/advice"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/upkeep"
	"timemachine/plugin/view"
)

type gcCmd struct{ consent }

func (*gcCmd) Help() string {
	return `Deletes the sessions and pins that are older than timemachine.pinDays, and
what is left of removed worktrees. Git's own gc then frees the space.

Example:

  tm gc --dry-run`
}

func (c *gcCmd) Run(a *app) error {
	k, err := a.open()
	if err != nil {
		return err
	}
	if problems := k.Settings.Problems; len(problems) > 0 {
		return advice.Errorf(advice.Next(problems[0]), "%w", problems[0])
	}
	unlock, err := k.Store.Lock(a.ctx, store.SnapshotLock)
	if err != nil {
		return err
	}
	defer unlock()
	garbage, err := upkeep.FindGarbage(a.ctx, k)
	if err != nil {
		return err
	}
	pins := len(garbage.Pins) + len(garbage.Days) + len(garbage.Drops)
	name := planName(garbage.Sessions, garbage.Pins, garbage.Days, garbage.Snapshots, len(garbage.Drops))
	if err := c.expects(name); err != nil {
		return err
	}
	verb := "Would expire"
	if !c.dry(a) {
		if verb, err = "Expired", upkeep.Collect(a.ctx, k, garbage); err != nil {
			return err
		}
	}
	if a.JSON {
		return a.printJSON(map[string]any{"applied": !c.dry(a), "plan": name, "sessions": len(garbage.Sessions), "pins": pins, "snapshots": len(garbage.Snapshots)})
	}
	a.say(view.Plain, "%s %s, %s, and %s of removed worktrees.", verb,
		text.Count(len(garbage.Sessions), "session"), text.Count(pins, "pin"), text.Count(len(garbage.Snapshots), "snapshot"))
	if c.endDryRun(a); !c.dry(a) && pins+len(garbage.Snapshots) > 0 {
		a.print(view.Hint("Git frees the space in time, or with", k.Store.PlainGit()+" gc"))
	}
	return nil
}
