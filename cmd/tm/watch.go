package main

import (
	"timemachine/plugin/advice"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/view"
	"timemachine/plugin/watch"
)

type watchCmd struct {
	Stop  bool `help:"End the watcher, and start none here until tm watch."`
	Serve bool `hidden:"" help:"Be the watcher."`
}

func (*watchCmd) Help() string {
	return `In a large repository the hook starts a watcher by itself, so that a snapshot
need not look at every file. This starts one now, at any size.

Example:

  tm watch --stop`
}

func (c *watchCmd) Run(a *app) error {
	k, err := a.open()
	switch {
	case err != nil:
		return err
	case c.Serve:
		return k.Serve(a.ctx)
	case c.Stop:
		err = watch.Stop(a.ctx, k.Store)
	case !k.Settings.Watch:
		return advice.Errorf("Turn it on with: git config timemachine.watch true", "timemachine.watch is false")
	default:
		// The watcher reads the private index, which the first look at the files makes.
		if _, err = a.present(); err == nil {
			_, err = watch.Resume(a.ctx, k.Store)
		}
	}
	if err != nil {
		return err
	}
	watching := k.Watching(a.ctx)
	if !c.Stop && watching.Source == "" {
		return advice.Errorf("Recording goes on, with a scan for each snapshot.", "%s", watching.Why)
	} else if a.JSON {
		return a.printJSON(watching)
	}
	a.say(view.Plain, "Changes are found by %s.", describeWatching(watching))
	return nil
}

func describeWatching(w snapshot.Watching) string {
	if w.Source == "" {
		return "a scan (" + w.Why + ")"
	}
	return "the watcher, through " + w.Source
}
