package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/dropped"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
	"timemachine/secrets"
)

type lostCmd struct {
	Glob string `arg:"" optional:"" help:"Only paths and branches that match, as in .gitignore."`
}

func (*lostCmd) Help() string {
	return `Looks across all sessions and pins, the latest loss first: for deleted files,
discarded edits, what a removed worktree held, and the commits, branches,
stashes and staged content that git dropped.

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
	if a.JSON {
		lists := map[restore.LossKind][]map[string]any{}
		for _, loss := range losses {
			lists[loss.Kind] = append(lists[loss.Kind], map[string]any{
				"path": loss.Path, "snapshot": loss.Last.ID, "time": loss.Last.ID.Time(), "worktree": loss.Last.Worktree, "command": bringBack(a, loss.Last, loss.Path),
			})
		}
		return a.printJSON(map[string]any{
			"files": orEmpty(append(lists[restore.Deleted], lists[restore.Abandoned]...)), "edits": orEmpty(lists[restore.Discarded]), "dropped": orEmpty(drops),
		})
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
	for start, end := 0, 0; start < len(losses); start = end {
		for end < len(losses) && losses[end].Last == losses[start].Last && losses[end].Kind == losses[start].Kind {
			end++
		}
		if start+len(drops) > 0 {
			a.print(nil)
		}
		c.printGroup(a, losses[start:end])
	}
	return nil
}

func bringBack(a *app, from *snapshot.Snapshot, path gitexec.Path) string {
	return fmt.Sprintf("tm restore %s %s", from.ID, text.Shell(a.shown(path)))
}

// printGroup prints losses of one kind and moment. A large folder that is gone whole gets one line.
func (c *lostCmd) printGroup(a *app, losses []restore.Loss) {
	const many = 20
	last, disk := losses[0].Last, a.keeper.Repo.Disk()
	a.print(view.Line(view.Prompt, "%s, last saved %s:", map[restore.LossKind]string{
		restore.Deleted:   text.Count(len(losses), "deleted file"),
		restore.Discarded: "Discarded edits to " + text.Count(len(losses), "file"),
		restore.Abandoned: text.Count(len(losses), "uncommitted file") + " of the removed worktree " + text.Name(strings.TrimPrefix(last.Worktree, store.Linked)),
	}[losses[0].Kind], text.Age(last.ID.Time())))
	tops, counts := make([]gitexec.Path, len(losses)), map[gitexec.Path]int{}
	for i, loss := range losses {
		for tops[i] = loss.Path; !disk.IsFolder(tops[i].Dir()); {
			tops[i] = tops[i].Dir()
		}
		counts[tops[i]]++
	}
	for i, loss := range losses {
		if counts[tops[i]] <= many || c.Glob != "" {
			tops[i] = loss.Path
		}
	}
	for _, path := range slices.Compact(tops) {
		a.print(view.Row{{Text: "  "}, {Text: bringBack(a, last, path), Tone: view.Command}})
	}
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
