package main

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"timemachine/cmd/tm/internal/relay"
	"timemachine/cmd/tm/internal/relay/early"
	"timemachine/cmd/tm/internal/server"
	"timemachine/hooks"
)

type hookCmd struct {
	Agent string `default:"claude" help:"The agent whose payload it is; see tm init --help."`
}

func (*hookCmd) Help() string {
	return `Agents call this around every tool call. It exits 0 whatever happens.

Example:

  echo '{"cwd": "."}' | tm hook     take a snapshot now`
}

// Run is reached only with a global flag before the command; see isHook.
func (c *hookCmd) Run(in *invocation) error {
	_ = os.Chdir(in.Dir) // It matters only to a payload that names no folder.
	runHook([]string{"--agent", c.Agent})
	return nil
}

func isHook(args []string) bool {
	return len(args) > 0 && (args[0] == "hook" || args[0] == "--hook") &&
		!slices.Contains(args, "--help") && !slices.Contains(args, "-h")
}

// runHook passes over arguments that it does not know: a usage error must not fail a tool call.
func runHook(args []string) {
	// Go's own exit code for a fatal error is 2, which tells Claude Code to block the call.
	debug.SetTraceback("crash")
	agent := ""
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		switch name {
		case "--agent":
			agent = value
		case server.Flag:
			server.Serve()
			return
		case "-C":
			_ = os.Chdir(value)
		default:
			if hooks.RunBackground(name, value) {
				return
			}
		}
	}
	call := hooks.Call{
		Agent: agent, In: early.Stdin, Out: os.Stdout, Log: os.Stderr, Typed: answerTyped, Started: early.Started,
	}
	dir := call.Run().Dir
	if _, relays := relay.Agent(os.Args[1:], os.Environ()); relays && dir != "" {
		server.StartIfDue(dir)
	}
}
