package main

import (
	"cmp"
	"fmt"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/dropped"
	"timemachine/plugin/restore"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
	"timemachine/secrets"
)

type lostCmd struct {
	Glob string `arg:"" optional:"" help:"Only paths and branches that match, as in .gitignore."`
}

func (*lostCmd) Help() string {
	return `Looks across all sessions and pins, the latest loss first: for deleted files,
and for the commits, branches, stashes and staged content that git dropped.

Example:

  tm lost '*.md'`
}

func (c *lostCmd) Run(a *app) error {
	if c.Glob != "" && !secrets.ValidGlob(c.Glob) {
		return usageError{advice.Errorf("Try a pattern such as '*.md' or 'src/**'.", "%s is not a glob", text.Name(c.Glob))}
	}
	losses, drops, err := c.find(a)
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
		return a.printJSON(map[string]any{"files": files, "dropped": orEmpty(drops)})
	}
	if len(losses)+len(drops) == 0 {
		a.say(view.Plain, "Nothing that tm has saved%s is missing.", map[bool]string{true: " under such a name"}[c.Glob != ""])
		a.print(view.Hint("For an earlier version of a file that is there", "tm list <path>"))
		return nil
	}
	a.page()
	for _, drop := range drops {
		a.print(view.Wrap(view.Prompt, fmt.Sprintf("Dropped %s: %s", text.Age(drop.Time), drop.Item), a.columns)...)
		a.print(view.Row{{Text: "  "}, {Text: drop.Command, Tone: view.Command}})
	}
	for i, loss := range losses {
		if i == 0 || losses[i-1].Last != loss.Last {
			if i+len(drops) > 0 {
				a.print(nil)
			}
			a.print(view.Line(view.Prompt, "Last saved %s:", text.Age(loss.Last.ID.Time())))
		}
		a.print(view.Row{{Text: "  "}, {Text: command(loss), Tone: view.Command}})
	}
	return nil
}

func (c *lostCmd) find(a *app) ([]restore.Loss, []dropped.Loss, error) {
	catalog, err := a.snapshots()
	if err != nil || len(catalog.All()) == 0 {
		return nil, nil, err
	}
	present, err := a.present()
	if err != nil {
		return nil, nil, err
	}
	last, err := catalog.Find(a.ctx, "latest")
	if err != nil {
		return nil, nil, err
	}
	drops, dropsErr := dropped.Lost(a.ctx, a.keeper, last, present)
	if dropsErr != nil {
		a.warn("what git dropped cannot be listed: " + dropsErr.Error())
	}
	losses, err := restore.Lost(a.ctx, a.keeper, present)
	return slices.DeleteFunc(losses, func(loss restore.Loss) bool { return !c.matches(a, loss.Path) }),
		slices.DeleteFunc(drops, func(drop dropped.Loss) bool { return !c.matches(a, cmp.Or(drop.Path, drop.Branch)) }), err
}

func (c *lostCmd) matches(a *app, path gitexec.Path) bool {
	_, fromRoot := secrets.Globs{c.Glob}.Match(string(path))
	_, fromHere := secrets.Globs{c.Glob}.Match(a.shown(path))
	return c.Glob == "" || path != "" && (fromRoot || fromHere)
}
