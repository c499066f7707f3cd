package main

import (
	"fmt"

	"timemachine/plugin/app"
	"timemachine/plugin/view"
)

// chatCut are the arguments that name a place in a conversation.
type chatCut struct {
	ID string `arg:"" name:"session" help:"Its id, or the start of it."`
	K  int    `arg:"" help:"The first message to leave out, from 2."`
}

func printResumable(in *invocation, r *app.Resumable, heading string) {
	in.say(view.Prompt, "%s", heading)
	if r.Message != "" {
		in.say(view.Plain, "The message to send again, or to put another way:")
		in.indented(view.Dim, "  │ ", r.Message)
	}
}

type chatForkCmd struct {
	chatCut
	consent
}

func (*chatForkCmd) Help() string {
	return "The original stays as it is.\n\nExample:\n\n  tm chat fork 5a54 3"
}

func (c *chatForkCmd) Run(in *invocation) error {
	p, err := in.app.PlanChatFork(c.ID, c.K)
	if err != nil {
		return err
	}
	return carryOut(in, c.unasked(), p, func(r *app.Resumable) {
		printResumable(in, r, fmt.Sprintf("A new session holds all that came before message %d.", c.K))
	})
}

type chatRewindCmd struct {
	chatCut
	Force bool `help:"Although it was written to in the last minute."`
	consent
}

func (*chatRewindCmd) Help() string {
	return "A backup is kept for 30 days. Quit the agent first.\n\nExample:\n\n  tm chat rewind 5a54 3"
}

func (c *chatRewindCmd) Run(in *invocation) error {
	p, err := in.app.PlanChatRewind(c.ID, c.K, c.Force)
	if err != nil {
		return err
	}
	return carryOut(in, c.consent, p, func(r *app.Resumable) {
		printResumable(in, r, fmt.Sprintf("The conversation now ends before message %d.", c.K))
	})
}
