package main

import (
	"io"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/recorder"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

type diffCmd struct {
	From  string `arg:"" help:"A step or snapshot."`
	To    string `arg:"" optional:"" help:"Another. Files or folders may follow, after --."`
	Step  bool   `help:"Show what this one step changed."`
	Stat  bool   `help:"Only count the lines of each file."`
	Patch bool   `help:"With --json, give each file's hunks."`
}

func (*diffCmd) Help() string {
	return `Piped, the output is a patch for git apply.

Examples:

  tm diff 3 9 -- src       from step 3 to step 9, within src
  tm diff 3                from the present files to step 3
  tm diff --step 3         what step 3 itself changed`
}

func (c *diffCmd) Run(a *app) error {
	ids := []string{c.From}
	if c.To != "" {
		ids = append(ids, c.To)
	}
	if c.Step && len(ids) > 1 {
		return usageError{advice.Errorf("Put paths after --, as in: tm diff --step 3 -- src", "diff --step takes one id")}
	}
	paths, err := a.paths(a.afterDashes)
	if err != nil {
		return err
	}
	changes, err := c.changes(a, ids, paths)
	if err != nil {
		return err
	}
	a.page()
	if len(changes) == 0 && !a.JSON {
		a.warn("no saved file differs")
		return nil
	}
	if err := c.print(a, changes); err != nil || a.JSON || !a.terminal && !a.typed {
		return err
	}
	switch a.print(nil); {
	case c.Step:
		a.print(view.Hint("Take it back", a.command("revert %s", text.Shell(ids[0]))))
	case changes[0].Old.Exists() && len(ids) == 2:
		a.print(view.Hint("Bring back the old side of a file", a.command("restore %s %s", text.Shell(ids[0]), text.Shell(a.shown(changes[0].Path)))))
	case len(changes) == 1 && changes[0].New.Exists():
		a.print(view.Hint("Bring back the new side", a.command("restore %s %s", text.Shell(ids[len(ids)-1]), text.Shell(a.shown(changes[0].Path)))))
	default:
		a.print(view.Hint("Make the whole tree the new side", a.command("restore %s", text.Shell(ids[len(ids)-1]))))
	}
	return nil
}

func (c *diffCmd) changes(a *app, ids []string, paths []gitexec.Path) ([]snapshot.Change, error) {
	if c.Step {
		session, step, err := a.step(ids[0])
		if err != nil {
			return nil, err
		}
		_, err = session.StateAfter(a.ctx, a.catalog, step)
		chosen := gitexec.Within(paths)
		return slices.DeleteFunc(step.Files(), func(change snapshot.Change) bool { return !chosen(change.Path) }), err
	}
	to, err := a.state(ids[len(ids)-1])
	if err != nil {
		return nil, err
	}
	var from *snapshot.Snapshot
	if len(ids) == 2 {
		from, err = a.state(ids[0])
	} else {
		from, err = a.present()
	}
	if err != nil {
		return nil, err
	}
	return a.keeper.Diff(a.ctx, from, to, paths)
}

// present is the working tree as a snapshot, which is not kept.
func (a *app) present() (*snapshot.Snapshot, error) {
	w, err := recorder.Begin(a.ctx, a.keeper, "", "")
	if err != nil {
		return nil, err
	}
	defer w.Close()
	return w.Present(), nil
}

func (c *diffCmd) print(a *app, changes []snapshot.Change) error {
	if a.JSON {
		files, err := a.describeFiles(changes, c.Patch)
		if err != nil {
			return err
		}
		return a.printJSON(map[string]any{"files": files})
	}
	if c.Stat {
		stats, err := timeline.Stat(a.ctx, a.keeper, changes)
		if err != nil {
			return err
		}
		a.print(view.Stats(stats, a.columns)...)
		return nil
	}
	return a.contents(view.PatchLine, func(w io.Writer) error { return a.keeper.Patch(a.ctx, changes, w) })
}
