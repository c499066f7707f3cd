package main

import (
	"fmt"
	"strings"

	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type recoverCmd struct {
	ID string `arg:"" help:"A save point, step or snapshot."`
	consent
}

func (*recoverCmd) Help() string {
	return `Saves the present files as a new save point, and makes the branch
tm/recover/<id> with that version. HEAD and your files stay as they are.

Example:

  tm recover cp-0003`
}

func (c *recoverCmd) Run(a *app) error {
	s, err := a.state(c.ID)
	if err != nil {
		return err
	}
	name := c.ID
	if point, ok := a.catalog.SavePoint(c.ID); ok {
		name = point.Name
	} else if strings.Trim(name, "0123456789") != "" {
		name = s.ID.String()
	}
	about := fmt.Sprintf("This would save the present files, and put %s on a new branch.", name)
	if ends, err := c.preview(a, c.DryRun, plan{about, s.Commit}); ends {
		return err
	}
	commit, err := a.keeper.CommitAsUser(a.ctx, s, "Recover "+name+"\n")
	if err != nil {
		return err
	}
	point, _, err := a.save("before tm recover " + name)
	if err != nil {
		return err
	}
	branch, err := a.keeper.Repo.FreeBranch(a.ctx, "tm/recover/"+name, commit)
	if err != nil {
		return err
	}
	if a.JSON {
		return a.printJSON(map[string]any{"saved": point.Name, "branch": branch, "commit": commit, "verdict": a.verdicts().Of(s.ID, s.Tree)})
	}
	a.say(view.Plain, "Saved the present files as %s.", point.Name)
	a.say(view.Prompt, "The branch %s holds %s. HEAD and your files have not changed.", branch, text.Line(name))
	printVerdict(a, s)
	a.print(view.LeftOut("Left out of the snapshot, and on the branch only if committed:", s.LeftOutList(), 10)...)
	a.print(nil, view.Hint("Go to it", "git stash -u && git switch "+branch), view.Hint("Or bring its files here", a.command("restore %s", name)))
	return nil
}
