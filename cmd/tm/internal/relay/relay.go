// Package relay passes a hook's event to the hook server, if one is running.
//
// Starting Go's runtime takes longer than most of the server's work. So tm may be linked to run Pass before that; see
// entry.go. Pass, and all that it calls, must therefore not allocate, defer, block in the runtime, or use a variable
// that needs initialising. Any other build of tm runs Pass through the package early.
package relay

import (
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
	// longestPath is the most that a socket's address holds.
	longestPath = 107
)

// Attempt is what a Pass that has not ended the process leaves to the hook.
type Attempt struct {
	// Taken is what has been read from stdin.
	Taken []byte
	// Waited is the time that has gone on it.
	Waited time.Duration
}

// Agent returns the agent's name, if a server may handle the command with these arguments. A trace is of the hook's own
// process, so it rules that out.
func Agent(args, environment []string) (agent string, ok bool) {
	switch {
	case len(args) == 0 || args[0] != "hook" || valueOf("TIMEMACHINE_TRACE", environment) != "":
		return "", false
	case len(args) == 3 && args[1] == "--agent":
		return args[2], indexOf('\n', args[2]) < 0
	}
	return "", len(args) == 1
}

// SumOf sums up an environment in any order, without what a shell sets anew for each command.
func SumOf(environment []string) (sum uint64) {
	const fnvBasis, fnvPrime = 14695981039346656037, 1099511628211 // The package hash/fnv allocates.
	for _, variable := range environment {
		switch variable[:max(0, indexOf('=', variable))] {
		case "", "PWD", "OLDPWD", "SHLVL", "_":
		default:
			hash := uint64(fnvBasis)
			for i := range len(variable) {
				hash = (hash ^ uint64(variable[i])) * fnvPrime
			}
			sum += hash
		}
	}
	return sum
}

// SocketPath is where the server for this process's environment listens, or "" if there is no such place. It is in
// the state folder, where a sandboxed command cannot put a server of its own. Environments share a few names, so that
// the folder needs no clearing out.
func SocketPath() string {
	if !supported {
		return ""
	}
	return string(socketPath(new([longestPath]byte), syscall.Environ()))
}

func socketPath(room *[longestPath]byte, environment []string) []byte {
	const names, folder, longestName = 251, "/timemachine/server/", 3
	home := valueOf("HOME", environment)
	state, below := valueOf("XDG_STATE_HOME", environment), ""
	if state == "" || state[0] != '/' {
		state, below = home, "/.local/state"
	}
	if home == "" || state[0] != '/' || len(state)+len(below)+len(folder)+longestName > len(room) {
		return nil
	}
	path := append(append(append(room[:0], state...), below...), folder...)
	return strconv.AppendUint(path, SumOf(environment)%names, 10)
}

func valueOf(name string, environment []string) string {
	at := slices.IndexFunc(environment, func(variable string) bool {
		return len(variable) > len(name) && variable[len(name)] == '=' && variable[:len(name)] == name
	})
	if at < 0 {
		return ""
	}
	return environment[at][len(name)+1:]
}

// indexOf is strings.IndexByte, whose package is initialised too late for early.
func indexOf(char byte, text string) int {
	for i := range len(text) {
		if text[i] == char {
			return i
		}
	}
	return -1
}
