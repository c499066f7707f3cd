package main

import (
	"fmt"
	"math"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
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

type chatListCmd struct {
	All bool `help:"Those of every project."`
}

func (*chatListCmd) Help() string { return "Example:\n\n  tm chat list --all" }

func (c *chatListCmd) Run(in *invocation) error {
	list, err := in.app.Conversations(c.All)
	if err != nil {
		return err
	}
	return in.report(list, func() {
		const idWidth = 13
		in.page()
		for _, s := range list.Sessions {
			id := view.Pad(app.ShortID(s.ID), idWidth)
			about := fmt.Sprintf("  %-6s  %-14s  ", s.Agent, text.Age(s.Modified))
			title := view.Fit(text.Line(s.Title), in.columns-idWidth-len(about))
			in.print(view.Row{{Text: id, Tone: view.Prompt}, {Text: about, Tone: view.Dim}, {Text: title}})
			if c.All {
				in.line(view.Dim, "%15s%s", "", text.Name(s.Dir))
			}
		}
		if len(list.Sessions) > 0 {
			in.print(nil)
		}
	})
}

type chatShowCmd struct {
	ID   string `arg:"" name:"session" help:"Its id, or the start of it."`
	Last int    `default:"10" placeholder:"N" help:"How many of the last messages."`
	All  bool   `help:"All of them."`
}

func (*chatShowCmd) Help() string { return "Example:\n\n  tm chat show 5a54 --last 30" }

func (c *chatShowCmd) Run(in *invocation) error {
	if c.All {
		c.Last = math.MaxInt32
	}
	chat, err := in.app.Conversation(c.ID, c.Last)
	if err != nil {
		return err
	}
	return in.report(chat, func() {
		in.page()
		name := "Conversation " + app.ShortID(chat.Session)
		about := fmt.Sprintf(" · %s · %s · %s", chat.Agent, text.Count(chat.Count, "message"), text.Age(chat.Modified))
		in.print(view.Row{{Text: name, Tone: view.Prompt}, {Text: about, Tone: view.Dim}}, nil)
		if earlier := chat.Count - len(chat.Messages); earlier > 0 {
			in.line(view.Dim, "      %d earlier; --all shows them", earlier)
		}
		for _, m := range chat.Messages {
			said := view.Fit(text.Line(m.Text), in.columns-6)
			in.print(view.Row{{Text: fmt.Sprintf("%4d  ", m.K), Tone: view.Prompt}, {Text: said}})
		}
		in.gapBeforeHints(chat)
	})
}
