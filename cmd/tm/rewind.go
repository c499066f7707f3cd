package main

import (
	"fmt"

	"timemachine/plugin/takeback"
)

type rewindCmd struct {
	Step  string   `arg:"" help:"The step to go back to; 0 is before the agent changed anything."`
	Only  []string `xor:"part" sep:"none" placeholder:"PATH" help:"Only this file or folder. Repeatable."`
	Force bool     `help:"Overwrite later edits that cannot be merged, and take back uncertain changes. All is saved first."`
	Chat  bool     `xor:"part" help:"Take back the conversation too, or neither. With --force, although it is possibly running."`
	changeFlags
}

func (*rewindCmd) Help() string {
	return `Your own edits and other sessions' stay, merged where they share a file.
If one would be overwritten, it refuses and changes nothing.

Examples:

  tm rewind 0              all that this session did
  tm rewind 12 --only src  what it did to src after step 12`
}

func (c *rewindCmd) Run(a *app) error {
	a.changing = true
	session, step, err := a.step(c.Step)
	if err != nil {
		return err
	}
	only, err := a.paths(c.Only)
	if err != nil {
		return err
	}
	if c.Chat {
		if c.chat, err = planChatRewind(a, session, step, c.Force); err != nil {
			return err
		} else if c.chat != nil {
			defer c.chat.transcript.Close()
		}
	}
	n, command := step.N, fmt.Sprintf("rewind %d", step.N)
	for _, path := range c.Only {
		command += " --only " + path
	}
	return takeBack(a, c.changeFlags, command, session.ID, c.Force, only, func(r *takeback.Request) (*takeback.Proposal, error) {
		return r.Rewind(a.ctx, n)
	})
}
