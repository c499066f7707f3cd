// Package relay passes a hook's event to the hook server, if one is running.
//
// Starting a program takes longer than most of the server's work, so this package imports next to nothing. The program
// cmd/tm/relay is little more than this, and tm itself uses it through the package early.
package relay

import (
	"hash/fnv"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// A request is the agent's name, a newline and the payload. The answer is any number of StillWorking, then Done, the
// hook's stdout, End, its stderr and End. A server that closes the connection sooner leaves the event to the hook.
const (
	StillWorking = '.'
	Done         = '!'
	End          = 0
)

const (
	// LargestPayload keeps the server's memory small.
	LargestPayload = 1 << 20
	// Patience is how long either side waits for a sign of the other.
	Patience = time.Second
)

const (
	// ProgramVariable gives the relay program the path of the tm that it stands in for.
	ProgramVariable = "TIMEMACHINE_RELAY_FOR"
	// StartedVariable tells that tm when the relay program began, in unix nanoseconds. No server has taken the event.
	StartedVariable = "TIMEMACHINE_RELAY_STARTED"
)

// SumOf sums up an environment in any order, without what a shell or the launcher sets anew for each command.
func SumOf(environment []string) (sum uint64) {
	for _, variable := range environment {
		switch variable[:max(0, slices.Index([]byte(variable), '='))] {
		case "", "PWD", "OLDPWD", "SHLVL", "_", ProgramVariable:
		default:
			hash := fnv.New64a()
			_, _ = hash.Write([]byte(variable))
			sum += hash.Sum64()
		}
	}
	return sum
}

// SocketPath is where the server for this process's environment listens, or "" if there is no such place. It is in
// the state folder, where a sandboxed command cannot put a server of its own. Environments share a few names, so that
// the folder needs no clearing out.
func SocketPath() string {
	const names, longest = 251, 107
	state, _ := syscall.Getenv("XDG_STATE_HOME")
	home, _ := syscall.Getenv("HOME")
	if state == "" || state[0] != '/' {
		state = home + "/.local/state"
	}
	path := state + "/timemachine/server/" + strconv.FormatUint(SumOf(syscall.Environ())%names, 10)
	if home == "" || path[0] != '/' || len(path) > longest {
		return ""
	}
	return path
}

// IsTraced reports whether the user has asked for a trace, which is of the hook's own process.
func IsTraced() bool {
	to, _ := syscall.Getenv("TIMEMACHINE_TRACE")
	return to != ""
}
