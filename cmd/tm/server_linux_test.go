package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// servers are the ids of the hook servers that listen in a test's own state folder.
func servers(work string) (pids []int) {
	sockets, _ := filepath.Glob(work + "/state/timemachine/server/*")
	for _, socket := range sockets {
		fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		orDie(err)
		if syscall.Connect(fd, &syscall.SockaddrUnix{Name: socket}) == nil {
			peer, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
			orDie(err)
			pids = append(pids, int(peer.Pid))
		}
		_ = syscall.Close(fd)
	}
	return pids
}

func endServers(work string) {
	for _, pid := range servers(work) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// server plays read-only calls from sh until a hook server runs, and writes its id to $WORK/server. A variable would
// change the hooks' environment. "! server" requires that none listens.
func scriptServer(ts *testscript.TestScript, neg bool, _ []string) {
	work := ts.Getenv("WORK")
	if neg && len(servers(work)) > 0 {
		ts.Fatalf("a server listens")
	}
	// A server that is still starting must not get a rival.
	const call = `for pid in $(pgrep -f 'hook [-]-serve'); do grep -qsxz "WORK=$WORK" /proc/$pid/environ && exit; done
		echo '{"hook_event_name": "PreToolUse", "tool_name": "Read", "session_id": "warming"}' | tm hook`
	poll(ts, func() bool {
		running := servers(work)
		if len(running) > 0 {
			ts.Check(os.WriteFile(work+"/server", []byte(strconv.Itoa(running[0])), 0o600))
		} else if !neg {
			ts.Check(ts.Exec("sh", "-c", call))
		}
		return neg || len(running) > 0
	})
}

// Without its entry point, the relay answers in the time of an empty program only if it runs before the packages that are slow to initialise.
func TestTheRelayIsInitialisedEarly(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("tm", "--version")
	cmd.Dir = t.TempDir()
	cmd.Env = append(scratchEnv(cmd.Dir), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	words := strings.Fields(string(trace))
	relay, unicode := slices.Index(words, "timemachine/cmd/tm/internal/relay/early"), slices.Index(words, "unicode")
	if err != nil || relay < 0 || unicode < relay {
		t.Errorf("the relay does not come before unicode, which nearly all else needs: %v\n%s", err, trace)
	}
}
