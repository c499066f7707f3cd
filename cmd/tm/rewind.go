package main

import (
	"timemachine/plugin/takeback"
)

type rewindCmd struct {
	Step  string   `arg:"" help:"The step or turn to go back to; 0 is before the agent changed anything."`
	Only  []string `xor:"part" sep:"none" placeholder:"PATH" help:"Only this file or folder. Repeatable."`
	Force bool     `help:"Overwrite later edits that cannot be merged, and take back uncertain changes. All is saved first."`
	Chat  bool     `xor:"part" help:"Take back the conversation too, or neither. With --force, although it is possibly running."`
	takeBackFlags
}

func (*rewindCmd) Help() string {
	return `Your own edits and other sessions' stay, merged where they share a file.
If one would be overwritten, it refuses and changes nothing.

Examples:

  tm rewind 0              all that this session did
  tm rewind t2             all that it did after turn 2
  tm rewind 12 --only src  what it did to src after step 12`
}

func (c *rewindCmd) Run(a *app) error {
	a.changing = true
	point, err := a.steps(c.Step)
	if err != nil {
		return err
	} else if point.Step == nil {
		_, err := point.Snapshot(a.ctx) // It refuses a range.
		return err
	}
	t := takeBack{takeBackFlags: c.takeBackFlags, command: "rewind " + point.ID(), force: c.Force}
	if err := t.withOnly(a, c.Only); err != nil {
		return err
	}
	if c.Chat {
		if t.chat, err = planChatRewind(a, point.Session, point.LastCall(), c.Force); err != nil {
			return err
		} else if t.chat != nil {
			defer t.chat.transcript.Close()
		}
	}
	return t.run(a, point.Session, func(r *takeback.Request) (*takeback.Proposal, error) {
		if point.Span != nil {
			turn, _ := point.Span.Turn()
			return r.RewindTurn(a.ctx, turn)
		}
		return r.Rewind(a.ctx, point.Step.N)
	})
}
