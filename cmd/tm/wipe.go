package main

import (
	"cmp"
	"fmt"

	"timemachine/plugin/journal"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/upkeep"
	"timemachine/plugin/view"
)

type wipeCmd struct{ consent }

func (*wipeCmd) Help() string {
	return `Deletes every snapshot, pin and session of this repository, in all its
worktrees. It cannot be taken back. Your files and commits stay.

Example:

  tm wipe --yes`
}

func (c *wipeCmd) Run(a *app) error {
	catalog, err := a.snapshots()
	if err != nil {
		return err
	}
	snapshots, pins, sessions := len(catalog.Listed()), len(catalog.Pinned())+len(catalog.SavePoints()), len(journal.Keys(a.keeper.Store))
	what := fmt.Sprintf("%s, %s and %s", text.Count(snapshots, "snapshot"), text.Count(pins, "pin"), text.Count(sessions, "session"))
	basis := []any{catalog.All(), catalog.SavePoints()}
	for _, key := range journal.Keys(a.keeper.Store) {
		basis = append(basis, key, store.StampOf(journal.Path(a.keeper.Store, key)).Size)
	}
	name := planName(basis...)
	if err := c.expects(name); err != nil {
		return err
	}
	if c.Yes = c.Yes || snapshots+pins+sessions == 0 && !a.typed; (c.dry(a) || !c.Yes) && !a.JSON {
		a.say(view.Warn, "This would delete %s, and cannot be taken back.", what)
	}
	agreed, refusal := c.agree(a, "Delete them?")
	if agreed {
		if err := upkeep.Wipe(a.ctx, a.keeper); err != nil {
			return err
		}
	}
	switch {
	case a.JSON:
		err = a.printJSON(map[string]any{"applied": agreed, "plan": name, "snapshots": snapshots, "pins": pins, "sessions": sessions})
	case agreed:
		a.say(view.Plain, "Deleted %s.", what)
		a.print(view.Hint("Git frees the space in time, or at once with", a.keeper.Store.PlainGit()+" gc --prune=now"))
	}
	return cmp.Or(refusal, err)
}
