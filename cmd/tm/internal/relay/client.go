//go:build linux && (amd64 || arm64)

package relay

import (
	"slices"
	"syscall"
	"time"
)

const supported = true

// These stand in for allocations. A page of them takes memory only once it is used.
var (
	requestRoom [longestAgent + 1 + LargestPayload + 1]byte
	answerRoom  [LargestPayload]byte
	pathRoom    [longestPath]byte
)

const longestAgent = 100

var (
	tried   bool
	attempt Attempt
)

// Pass ends the process if a server handles the event of a hook with these arguments. A second call only returns the
// result of the first.
func Pass(args, environment []string) Attempt {
	if tried {
		return attempt
	}
	tried = true
	agent, ok := Agent(args, environment)
	if !ok || len(agent) > longestAgent {
		return attempt
	}
	started := now()
	if server, ok := dial(socketPath(&pathRoom, environment)); ok {
		attempt.Taken = ask(server, agent)
		closeFile(server)
	}
	attempt.Waited = now() - started
	return attempt
}

// ask returns what it has read from stdin, unless the server answers.
func ask(server int, agent string) (taken []byte) {
	const pause = 20 * time.Millisecond // An agent need not close the stream after its payload.
	start := len(append(append(requestRoom[:0], agent...), '\n'))
	taken, errno := readToEnd(stdin, requestRoom[start:start+LargestPayload+1], pause)
	if errno != 0 || !sendAll(server, requestRoom[:start+len(taken)]) {
		return taken
	}
	answer, errno := readToEnd(server, answerRoom[:], Patience)
	if errno == syscall.ETIMEDOUT {
		killPeer(server) // It may hold tm's locks, and must not go on with the event later.
	}
	done, middle, last := slices.Index(answer, Done), slices.Index(answer, End), len(answer)-1
	if done >= 0 && middle > done && middle < last && answer[last] == End {
		blockSIGPIPE() // The agent may be gone.
		writeAll(stdout, answer[done+1:middle])
		writeAll(stderr, answer[middle+1:last])
		exit()
	}
	return taken
}

// readToEnd reads until the stream ends. It fails if that does not start in time, pauses, or fills the room.
func readToEnd(fd int, room []byte, pause time.Duration) ([]byte, syscall.Errno) {
	size := 0
	for deadline := now() + Patience; size < len(room); {
		n, errno := readBy(fd, room[size:], deadline)
		if n > 0 {
			size, deadline = size+n, now()+pause
		} else if errno != syscall.EINTR {
			return room[:size], errno
		}
	}
	return room, syscall.EFBIG
}
