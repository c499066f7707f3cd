package main

import (
	"fmt"

	"timemachine/plugin/chat"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

type chatBackupsCmd struct {
	ID string `arg:"" optional:"" name:"session" help:"Only this session's."`
}

func (*chatBackupsCmd) Help() string { return "Example:\n\n  tm chat backups 5a54" }

func (c *chatBackupsCmd) Run(a *app) error {
	backups := chat.Backups(c.ID)
	if a.JSON {
		return a.printJSON(map[string]any{"backups": backups})
	} else if len(backups) == 0 {
		a.say(view.Plain, "There are no backups. One is made before each rewrite, and kept for 30 days.")
		return nil
	}
	for _, b := range backups {
		a.print(view.Row{{Text: b.ID, Tone: view.Prompt}, {Text: fmt.Sprintf("  %-6s  %-14s  %s", b.Agent, text.Age(b.Time), text.Count(b.Messages, "message"))}})
	}
	a.print(nil, view.Hint("Put one back", "tm chat restore "+backups[0].ID))
	return nil
}

type chatRestoreCmd struct {
	Backup string `arg:"" help:"A backup, or a session for its newest."`
	Force  bool   `help:"Although the session was written to in the last minute."`
	consent
}

func (*chatRestoreCmd) Help() string {
	return "What it replaces is backed up first. A Codex backup becomes a new session.\n\nExample:\n\n  tm chat restore 5a54"
}

func (c *chatRestoreCmd) Run(a *app) error {
	backup, err := chat.FindBackup(c.Backup)
	if err != nil {
		return err
	} else if backup.Session == a.typedSession {
		return liveSession(backup.Session)
	}
	about := fmt.Sprintf("This would put back conversation %s with %s.", backup.Session, text.Count(backup.Messages, "message"))
	if ends, err := c.preview(a, c.dry(a), plan{about, []any{backup.ID, store.StampThrough(backup.Origin)}}); ends {
		return err
	}
	session, replaced, err := backup.Restore(c.Force)
	if err != nil {
		return err
	}
	return newChatResult(session, nil, replaced).print(a, "Conversation %s has the backup's %s.", timeline.Short(session.ID), text.Count(backup.Messages, "message"))
}
