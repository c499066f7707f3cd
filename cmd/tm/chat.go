package main

import (
	"errors"
	"fmt"
	"math"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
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
	root, err := gitexec.RealPath(a.Dir)
	if s, openErr := store.Open(a.Dir); c.All {
		root = ""
	} else if openErr == nil {
		root = s.Repo.Root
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

// chatCut are the arguments that name a place in a conversation.
type chatCut struct {
	ID string `arg:"" name:"session" help:"Its id, or the start of it."`
	K  int    `arg:"" help:"The first message to leave out, from 2."`
}

func (c chatCut) find(a *app) (*chat.Transcript, *chat.Cut, error) {
	t, err := a.conversation(c.ID)
	if err != nil {
		return nil, nil, err
	}
	cut, err := t.Before(c.K)
	if err != nil {
		t.Close()
	}
	return t, cut, err
}

// chatResult is a session that is ready to be resumed.
type chatResult struct {
	Session string `json:"session"`
	Path    string `json:"path"`
	Resume  string `json:"resume"`
	// Message is the one that was cut off, to be sent again.
	Message string `json:"message,omitempty"`
	Backup  string `json:"backup,omitempty"`
}

func newChatResult(s *chat.Session, cut *chat.Cut, backup *chat.Backup) *chatResult {
	r := &chatResult{Session: s.ID, Path: s.Path, Resume: s.Resume()}
	if cut != nil && cut.Next != nil {
		r.Message = cut.Next.Text
	}
	if backup != nil {
		r.Backup = backup.ID
	}
	return r
}

func (r *chatResult) print(a *app, format string, args ...any) error {
	if a.JSON {
		return a.printJSON(r)
	}
	if a.say(view.Prompt, format, args...); r.Message != "" {
		a.say(view.Plain, "The message to send again, or to put another way:")
		printIndented(a, view.Dim, "  │ ", r.Message)
	}
	if r.Backup != "" {
		a.print(view.Hint("Take that back with", "tm chat restore "+r.Backup))
	}
	if a.typed && r.Resume[:len(chat.Claude)] == chat.Claude {
		r.Resume = "/resume " + r.Session
	}
	a.print(view.Hint("Go on with", r.Resume))
	return nil
}

type chatForkCmd struct{ chatCut }

func (*chatForkCmd) Help() string {
	return "The original stays as it is.\n\nExample:\n\n  tm chat fork 5a54 3"
}

func (c *chatForkCmd) Run(a *app) error {
	t, cut, err := c.find(a)
	if err != nil {
		return err
	}
	defer t.Close()
	if t.PossiblyRunning() {
		a.warn("the original is possibly running; it is only read, and goes on by itself")
	}
	fork, err := t.Fork(cut, "")
	if err != nil {
		return err
	}
	return newChatResult(fork, cut, nil).print(a, "A new session holds all that came before message %d.", c.K)
}

type chatRewindCmd struct {
	chatCut
	Force bool `help:"Although it was written to in the last minute."`
	consent
}

func (*chatRewindCmd) Help() string {
	return "A backup is kept for 30 days. Quit the agent first.\n\nExample:\n\n  tm chat rewind 5a54 3"
}

func liveSession(id string) error {
	return advice.Errorf("Switch to a cut copy with: tm rewind <step> --chat --yes", "conversation %s is this one, and a running one must not be rewritten", timeline.Short(id))
}

func (c *chatRewindCmd) Run(a *app) error {
	t, cut, err := c.find(a)
	if err != nil {
		return err
	}
	defer t.Close()
	if t.ID == a.typedSession {
		return liveSession(t.ID)
	} else if err := t.CanRewind(cut, c.Force); err != nil {
		return err
	} else if c.dry(a) {
		return c.onlyPlan(a, "This would cut off %s, from message %d on.", text.Count(t.Count()-c.K+1, "message"), c.K)
	} else if err := c.expects(planName(text.Count(t.Count()-c.K+1, "message"), c.K)); err != nil {
		return err
	}
	backup, err := t.Rewind(a.ctx, cut)
	if err != nil {
		return err
	}
	return newChatResult(t.Session, cut, backup).print(a, "The conversation now ends before message %d.", c.K)
}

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
	} else if c.dry(a) {
		return c.onlyPlan(a, "This would put back conversation %s with %s.", backup.Session, text.Count(backup.Messages, "message"))
	}
	session, replaced, err := backup.Restore(c.Force)
	if err != nil {
		return err
	}
	return newChatResult(session, nil, replaced).print(a, "Conversation %s has the backup's %s.", timeline.Short(session.ID), text.Count(backup.Messages, "message"))
}
