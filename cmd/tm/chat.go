package main

import (
	"errors"
	"fmt"
	"math"

	"timemachine/plugin/chat"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

type chatCmd struct {
	List    chatListCmd    `cmd:"" default:"1" help:"List this project's conversations."`
	Show    chatShowCmd    `cmd:"" help:"Number the user's messages in one."`
	Fork    chatForkCmd    `cmd:"" help:"Copy all that came before a message into a new session."`
	Rewind  chatRewindCmd  `cmd:"" help:"Cut the session itself before a message."`
	Backups chatBackupsCmd `cmd:"" help:"List the backups of the last 30 days."`
	Restore chatRestoreCmd `cmd:"" help:"Put a backup back."`
}

func (*chatCmd) Help() string {
	return `For Claude Code and Codex, whether or not tm recorded the session. No file
of your project changes; for both together, see tm rewind --chat.

Example:

  tm chat show 5a54; tm chat fork 5a54 3`
}

// conversation reads one, and tells an agent that is not supported from an id that is not known.
func (a *app) conversation(id string) (*chat.Transcript, error) {
	session, err := chat.Find(id)
	if s, openErr := store.Open(a.Dir); errors.Is(err, chat.ErrUnknown) && openErr == nil {
		if recorded, findErr := timeline.Find(s, id); findErr == nil {
			if other, _ := timeline.Load(s, recorded); other != nil && other.Agent != chat.Claude && other.Agent != chat.Codex {
				return nil, chat.Unsupported(other.Agent)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return session.Read()
}

type chatListCmd struct {
	All bool `help:"Those of every project."`
}

func (*chatListCmd) Help() string { return "Example:\n\n  tm chat list --all" }

func (c *chatListCmd) Run(a *app) error {
	root, err := a.project()
	if c.All {
		root = ""
	}
	sessions := orEmpty(chat.List(root))
	switch {
	case err != nil:
		return err
	case a.JSON:
		return a.printJSON(map[string]any{"sessions": sessions})
	case len(sessions) == 0:
		a.print(view.Hint("Claude Code and Codex have no conversation here. See all", "tm chat list --all"))
		return nil
	}
	a.page()
	for _, s := range sessions {
		about := fmt.Sprintf("  %-6s  %-14s  ", s.Agent, text.Age(s.Modified))
		a.print(view.Row{{Text: view.Pad(timeline.Short(s.ID), 13), Tone: view.Prompt}, {Text: about, Tone: view.Dim}, {Text: view.Fit(text.Line(s.Title), a.columns-13-len(about))}})
		if c.All {
			a.print(view.Line(view.Dim, "%15s%s", "", text.Name(s.Dir)))
		}
	}
	a.print(nil, view.Hint("See its messages", "tm chat show "+timeline.Short(sessions[0].ID)))
	return nil
}

type chatShowCmd struct {
	ID   string `arg:"" name:"session" help:"Its id, or the start of it."`
	Last int    `default:"10" placeholder:"N" help:"How many of the last messages."`
	All  bool   `help:"All of them."`
}

func (*chatShowCmd) Help() string { return "Example:\n\n  tm chat show 5a54 --last 30" }

func (c *chatShowCmd) Run(a *app) error {
	t, err := a.conversation(c.ID)
	if err != nil {
		return err
	}
	defer t.Close()
	if c.All {
		c.Last = math.MaxInt32
	}
	messages, err := t.Last(c.Last)
	if err != nil {
		return err
	} else if a.JSON {
		return a.printJSON(map[string]any{"session": t.ID, "agent": t.Agent, "path": t.Path, "count": t.Count(), "running": t.PossiblyRunning(), "messages": messages})
	}
	a.page()
	a.print(view.Row{{Text: "Conversation " + timeline.Short(t.ID), Tone: view.Prompt}, {Text: fmt.Sprintf(" · %s · %s · %s", t.Agent, text.Count(t.Count(), "message"), text.Age(t.Modified)), Tone: view.Dim}}, nil)
	if earlier := t.Count() - len(messages); earlier > 0 {
		a.print(view.Line(view.Dim, "      %d earlier; --all shows them", earlier))
	}
	for _, m := range messages {
		a.print(view.Row{{Text: fmt.Sprintf("%4d  ", m.K), Tone: view.Prompt}, {Text: view.Fit(text.Line(m.Text), a.columns-6)}})
	}
	if t.Count() > 1 {
		a.print(nil, view.Hint("Go on from before one, in a copy", fmt.Sprintf("tm chat fork %s %d", timeline.Short(t.ID), t.Count())))
	}
	return nil
}
