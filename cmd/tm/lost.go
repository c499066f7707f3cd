package main

import (
	"fmt"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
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

func (c *lostCmd) Run(in *invocation) error {
	lost, err := in.app.Lost(in.ctx, c.Glob)
	if err != nil {
		return err
	}
	printCommand := func(command string) { in.print(view.Row{{Text: "  "}, {Text: command, Tone: view.Command}}) }
	return in.report(lost, func() {
		if len(lost.Groups)+len(lost.Dropped) == 0 && c.Glob == "" {
			in.say(view.Plain, "Nothing that tm has saved is missing.")
		} else if len(lost.Groups)+len(lost.Dropped) == 0 {
			in.say(view.Plain, "Nothing that tm has saved under such a name is missing.")
		}
		in.page()
		for _, drop := range lost.Dropped {
			heading := fmt.Sprintf("Dropped %s: %s", text.Age(drop.Time), drop.Item)
			in.print(view.Wrap(view.Prompt, heading, in.columns)...)
			printCommand(drop.Command)
		}
		for i, group := range lost.Groups {
			if i+len(lost.Dropped) > 0 {
				in.print(nil)
			}
			in.line(view.Prompt, "%s, last saved %s:", describeLoss(group), text.Age(group.Time))
			for _, command := range group.Commands {
				printCommand(command)
			}
		}
	})
}

func describeLoss(group app.LossGroup) string {
	switch group.Kind {
	case app.LostToGit:
		return "Discarded edits to " + text.Count(group.Files, "file")
	case app.LostWorktree:
		return text.Count(group.Files, "uncommitted file") + " of the removed worktree " + text.Name(group.Worktree)
	default:
		return text.Count(group.Files, "deleted file")
	}
}
