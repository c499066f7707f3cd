package main

import "timemachine/plugin/app"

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

func (c *rewindCmd) Run(in *invocation) error {
	request := app.RewindRequest{ID: c.Step, Chat: c.Chat, TakeBackOptions: c.takeBack(in, c.Only, c.Force)}
	o, err := in.app.Rewind(in.ctx, request)
	return c.change(in, o, err)
}
