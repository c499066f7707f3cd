package server

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"timemachine/cmd/tm/internal/relay"
	"timemachine/hooks"
)

const (
	// After restAfter without an event, the server gives back its memory and its git process. After idleLimit it ends.
	restAfter = 30 * time.Second
	idleLimit = 10 * time.Minute
	// queueFor is how long an event waits for the one before it. After that its hook is quicker by itself.
	queueFor = 15 * time.Millisecond
	// exitTakes is how long a hook needs to end once it has its answer. The server leaves it the cores meanwhile.
	exitTakes = 600 * time.Microsecond
)

type server struct {
	identity string
	// turn is held while an event is handled, since the current folder is the whole process's.
	turn chan struct{}
	// handled gets, for each event, whether the server can go on.
	handled chan bool
}

// Serve handles the events of the hooks that have this process's environment. It returns when their session ends, a
// repository does not allow it, another build or environment needs its socket, the socket is gone, or it is idle.
func Serve() {
	socket := relay.SocketPath()
	identity, err := identify(os.Getpid())
	if err != nil || socket == "" || os.Chmod(filepath.Dir(socket), 0o700) != nil {
		return
	}
	_ = os.Remove(socket) // An earlier server leaves it.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return
	}
	own, _ := os.Lstat(socket)
	s := &server{identity: identity, turn: make(chan struct{}, 1), handled: make(chan bool)}
	rest := hooks.KeepWarm()
	// These bytes are never touched, so they take no memory. They only make the collector run a third as often.
	defer runtime.KeepAlive(make([]byte, 6<<20))
	go s.accept(listener)
	for idle := time.Duration(0); idle < idleLimit; {
		select {
		case goOn := <-s.handled:
			if idle = 0; !goOn {
				return
			}
		case <-time.After(restAfter):
			if now, _ := os.Lstat(socket); !os.SameFile(own, now) {
				idle = idleLimit
			} else if idle == 0 {
				rest()
				debug.FreeOSMemory()
			}
			if len(s.turn) == 0 {
				idle += restAfter
			} else {
				idle = 0
			}
		}
	}
}

func (s *server) accept(listener *net.UnixListener) {
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			s.retire()
			return
		}
		go s.answer(conn)
	}
}

// retire ends the server once no event is being handled.
func (s *server) retire() {
	s.turn <- struct{}{}
	s.handled <- false
}

// answer handles one hook's event. To leave the event to the hook, it closes the connection.
func (s *server) answer(conn *net.UnixConn) {
	hangUp := sync.OnceFunc(func() { _ = conn.Close() })
	defer hangUp()
	received := time.Now()
	pid, err := peerOf(conn)
	if err != nil {
		return
	}
	identity, identityErr := identify(pid) // Meanwhile the hook reads its payload.
	_ = conn.SetReadDeadline(received.Add(relay.Patience))
	request, err := io.ReadAll(io.LimitReader(conn, 2*relay.LargestPayload))
	agent, payload, isRequest := bytes.Cut(request, []byte("\n"))
	if err != nil || identityErr != nil || !isRequest || len(payload) > relay.LargestPayload {
		return
	} else if identity != s.identity {
		hangUp()
		s.retire()
		return
	}
	select {
	case s.turn <- struct{}{}:
	case <-time.After(queueFor):
		return
	}
	var stdout, stderr bytes.Buffer
	result := hooks.Result{Declined: true}
	if os.Chdir(fmt.Sprintf("/proc/%d/cwd", pid)) == nil {
		stop := showLife(conn)
		result = hooks.Call{
			Agent: string(agent), In: bytes.NewReader(payload), Out: &stdout, Log: &stderr, Started: received, Served: true,
		}.Run()
		stop()
		_ = os.Chdir("/") // It keeps no folder of the user's busy.
	}
	if !result.Declined {
		_ = conn.SetWriteDeadline(time.Now().Add(relay.Patience))
		_, _ = fmt.Fprintf(conn, "%c%s%c%s%[3]c", relay.Done, &stdout, relay.End, &stderr) // The hook may be gone.
	}
	if hangUp(); result.Release != nil {
		_ = syscall.Nanosleep(new(syscall.NsecToTimespec(int64(exitTakes))), nil) // time.Sleep takes 1 ms at least.
		result.Release()
	}
	if !result.Last {
		<-s.turn
	}
	s.handled <- !result.Last
}

// showLife tells the hook now and then that its event is still being worked on.
func showLife(conn net.Conn) (stop func()) {
	const every = relay.Patience / 5
	stopped := make(chan struct{})
	timer := time.AfterFunc(every, func() {
		for {
			_, _ = conn.Write([]byte{relay.StillWorking})
			select {
			case <-time.After(every):
			case <-stopped:
				return
			}
		}
	})
	return func() {
		if !timer.Stop() {
			stopped <- struct{}{}
		}
	}
}
