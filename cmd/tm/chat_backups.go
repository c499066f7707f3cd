package main

import (
	"fmt"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type chatBackupsCmd struct {
	ID string `arg:"" optional:"" name:"session" help:"Only this session's."`
}

func (*chatBackupsCmd) Help() string { return "Example:\n\n  tm chat backups 5a54" }

func (c *chatBackupsCmd) Run(in *invocation) error {
	list := in.app.ChatBackups(c.ID)
	return in.report(list, func() {
		if len(list.Backups) == 0 {
			in.say(view.Plain, "There are no backups. One is made before each rewrite, and kept for 30 days.")
		}
		for _, b := range list.Backups {
			about := fmt.Sprintf("  %-6s  %-14s  %s", b.Agent, text.Age(b.Time), text.Count(b.Messages, "message"))
			in.print(view.Row{{Text: b.ID, Tone: view.Prompt}, {Text: about}})
		}
		in.gapBeforeHints(list)
	})
}

type chatRestoreCmd struct {
	Backup string `arg:"" help:"A backup, or a session for its newest."`
	Force  bool   `help:"Although the session was written to in the last minute."`
	consent
}

func (*chatRestoreCmd) Help() string {
	return `What it replaces is backed up first. A Codex backup becomes a new session.

Example:

  tm chat restore 5a54`
}

func (c *chatRestoreCmd) Run(in *invocation) error {
	p, err := in.app.PlanChatRestore(c.Backup, c.Force)
	if err != nil {
		return err
	}
	return carryOut(in, c.consent, p, func(r *app.Resumable) {
		messages := text.Count(r.Messages, "message")
		printResumable(in, r, fmt.Sprintf("Conversation %s has the backup's %s.", app.ShortID(r.Session), messages))
	})
}
