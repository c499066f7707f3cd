package main

import (
	"fmt"

	"timemachine/plugin/advice"
	"timemachine/plugin/chat"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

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

	agent string
}

func newChatResult(s *chat.Session, cut *chat.Cut, backup *chat.Backup) *chatResult {
	r := &chatResult{Session: s.ID, Path: s.Path, Resume: s.Resume(), agent: s.Agent}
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
	if a.typed && r.agent == chat.Claude {
		r.Resume = "/resume " + r.Session
	}
	a.print(view.Hint("Go on with", r.Resume))
	return nil
}

type chatForkCmd struct {
	chatCut
	consent
}

func (*chatForkCmd) Help() string {
	return "The original stays as it is.\n\nExample:\n\n  tm chat fork 5a54 3"
}

func (c *chatForkCmd) Run(a *app) error {
	t, cut, err := c.find(a)
	if err != nil {
		return err
	}
	defer t.Close()
	about := fmt.Sprintf("This would copy all that came before message %d into a new session.", c.K)
	if ends, err := c.preview(a, c.DryRun, plan{about, t.ID}); ends {
		return err
	} else if t.PossiblyRunning() {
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
	}
	about := fmt.Sprintf("This would cut off %s, from message %d on.", text.Count(t.Count()-c.K+1, "message"), c.K)
	if ends, err := c.preview(a, c.dry(a), plan{about, []any{t.ID, store.StampThrough(t.Path).Size}}); ends {
		return err
	}
	backup, err := t.Rewind(a.ctx, cut)
	if err != nil {
		return err
	}
	return newChatResult(t.Session, cut, backup).print(a, "The conversation now ends before message %d.", c.K)
}
