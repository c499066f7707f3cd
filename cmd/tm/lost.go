package main

import (
	"fmt"
	"slices"

	"timemachine/plugin/advice"
	"timemachine/plugin/restore"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
	"timemachine/secrets"
)

type lostCmd struct {
	Glob string `arg:"" optional:"" help:"Only paths that match, as in .gitignore."`
}

func (*lostCmd) Help() string {
	return `Looks across all sessions and pins, the latest loss first.

Example:

  tm lost '*.md'`
}

func (c *lostCmd) Run(a *app) error {
	if c.Glob != "" && !secrets.ValidGlob(c.Glob) {
		return usageError{advice.Errorf("Try a pattern such as '*.md' or 'src/**'.", "%s is not a glob", text.Name(c.Glob))}
	}
	losses, err := c.find(a)
	if err != nil {
		return err
	}
	command := func(loss restore.Loss) string {
		return fmt.Sprintf("tm restore %s %s", loss.Last.ID, text.Shell(a.shown(loss.Path)))
	}
	if a.JSON {
		files := make([]map[string]any, len(losses))
		for i, loss := range losses {
			files[i] = map[string]any{"path": loss.Path, "snapshot": loss.Last.ID, "time": loss.Last.ID.Time(), "command": command(loss)}
		}
		return a.printJSON(map[string]any{"files": files})
	}
	if len(losses) == 0 {
		a.say(view.Plain, "No such file that a snapshot holds is missing.")
		a.print(view.Hint("For an earlier version of a file that is there", "tm list <path>"))
		return nil
	}
	a.page()
	for i, loss := range losses {
		if i == 0 || losses[i-1].Last != loss.Last {
			if i > 0 {
				a.print(nil)
			}
			a.print(view.Line(view.Prompt, "Last saved %s:", text.Age(loss.Last.ID.Time())))
		}
		a.print(view.Row{{Text: "  "}, {Text: command(loss), Tone: view.Command}})
	}
	return nil
}

func (c *lostCmd) find(a *app) ([]restore.Loss, error) {
	catalog, err := a.snapshots()
	if err != nil || len(catalog.All()) == 0 {
		return nil, err
	}
	present, err := a.present()
	if err != nil {
		return nil, err
	}
	losses, err := restore.Lost(a.ctx, a.keeper, present)
	return slices.DeleteFunc(losses, func(loss restore.Loss) bool {
		_, fromRoot := secrets.Globs{c.Glob}.Match(string(loss.Path))
		_, fromHere := secrets.Globs{c.Glob}.Match(a.shown(loss.Path))
		return c.Glob != "" && !fromRoot && !fromHere
	}), err
}
