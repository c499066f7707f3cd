package main

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/shell"
)

// slashCmd is how the mod runs /tm.
type slashCmd struct {
	Arguments string `arg:"" optional:"" help:"What the user typed after /tm."`
	Columns   int    `help:"The width to fit."`
}

func (c *slashCmd) Run(in *invocation) error {
	if runTyped(in.ctx, in.out, in.Session, in.Dir, c.Arguments, c.Columns, true) != exitDone {
		return errSilent
	}
	return nil
}

// answerTyped is how the hook runs /tm, for a client that loads no mod.
func answerTyped(session, dir, arguments string) string {
	var out strings.Builder
	runTyped(context.Background(), &out, session, dir, arguments, defaultColumns, false)
	return strings.TrimRight(out.String(), "\n")
}

func typable(command string) bool {
	return !slices.Contains([]string{"hook", "slash", "feed", "complete", "completion", "demo", "ui"}, command)
}

// runTyped runs a command for the session that it was typed in. There is no shell and nobody to ask.
func runTyped(ctx context.Context, out io.Writer, session, dir, arguments string, columns int, byMod bool) int {
	buffered := bufio.NewWriter(out)
	c := &console{out: buffered, errOut: buffered, typed: true, typedSession: session, switches: byMod}
	c.setColumns(columns)
	in := &invocation{ctx: ctx, console: c, globals: globals{Dir: dir, Session: session}}
	args, ok := shell.Words(arguments)
	if !ok {
		in.complain(advice.Errorf("Put quotes around a name that holds such characters.",
			"/tm runs one command, with no pipe or redirection"))
		in.flush()
		return exitUsage
	}
	if len(args) == 0 {
		args = []string{"timeline"}
	}
	return execute(in, args)
}
