package relay

import (
	"errors"
	"slices"
	"syscall"
	"time"
)

// Pass reports whether a server has handled the event, and its answer is printed. If not, taken is what has been read
// from stdin.
func Pass(agent string) (taken []byte, handled bool) {
	path := SocketPath()
	server, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return taken, false
	}
	defer func() { _ = syscall.Close(server) }()
	patience := syscall.NsecToTimeval(int64(Patience))
	if path == "" || syscall.SetsockoptTimeval(server, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, &patience) != nil ||
		syscall.Connect(server, &syscall.SockaddrUnix{Name: path}) != nil {
		return taken, false
	}
	const pause = 20 * time.Millisecond // An agent need not close the stream after its payload.
	if readToEnd(syscall.Stdin, &taken, pause) != nil || send(server, append([]byte(agent+"\n"), taken...)) != nil {
		return taken, false
	}
	var answer []byte
	if errors.Is(readToEnd(server, &answer, Patience), syscall.ETIMEDOUT) {
		// It may hold tm's locks, and must not go on with the event later.
		if peer, err := syscall.GetsockoptUcred(server, syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil && peer.Pid > 0 {
			_ = syscall.Kill(int(peer.Pid), syscall.SIGKILL)
		}
	}
	return taken, printAnswer(answer)
}

// readToEnd appends to content until the stream ends, does not start in time, pauses, or has had too much.
func readToEnd(fd int, content *[]byte, pause time.Duration) error {
	for patience := Patience; len(*content) <= LargestPayload; patience = pause {
		var readable syscall.FdSet
		if readable.Bits[0] = 1 << fd; readable.Bits[0] <= 0 {
			return syscall.EMFILE
		}
		timeout := syscall.NsecToTimeval(int64(patience))
		ready, err := syscall.Select(fd+1, &readable, nil, nil, &timeout)
		if err == nil && ready == 0 {
			return syscall.ETIMEDOUT
		} else if err == nil {
			*content = slices.Grow(*content, 2048)
			var n int
			if n, err = syscall.Read(fd, (*content)[len(*content):cap(*content)]); n == 0 {
				return nil
			}
			*content = (*content)[:len(*content)+max(n, 0)]
		}
		if err != nil && err != syscall.EINTR {
			return err
		}
	}
	return syscall.EFBIG
}

// send writes the request, and then ends that half of the connection.
func send(server int, request []byte) error {
	for len(request) > 0 {
		n, err := syscall.SendmsgN(server, request, nil, nil, syscall.MSG_NOSIGNAL)
		if err != nil && err != syscall.EINTR {
			return err
		}
		request = request[max(n, 0):]
	}
	return syscall.Shutdown(server, syscall.SHUT_WR)
}

// printAnswer prints the answer, and reports false if it is not whole.
func printAnswer(answer []byte) bool {
	done, middle, last := slices.Index(answer, Done), slices.Index(answer, End), len(answer)-1
	if done < 0 || middle < done || middle == last || answer[last] != End {
		return false
	}
	// The agent may be gone. Unlike those of os.Stdout, these writes do not then end the process by SIGPIPE.
	writeAll(syscall.Stdout, answer[done+1:middle])
	writeAll(syscall.Stderr, answer[middle+1:last])
	return true
}

// Forward writes what Pass has taken, and then the rest of stdin. At the end it closes the pipe.
func Forward(pipe int, taken []byte) {
	defer func() { _ = syscall.Close(pipe) }()
	writeAll(pipe, taken)
	for buffer := make([]byte, 64<<10); ; {
		n, err := syscall.Read(syscall.Stdin, buffer)
		switch {
		case n > 0:
			writeAll(pipe, buffer[:n])
		case err == syscall.EAGAIN:
			time.Sleep(time.Millisecond)
		case err != syscall.EINTR:
			return
		}
	}
}

func writeAll(fd int, content []byte) {
	for len(content) > 0 {
		n, err := syscall.Write(fd, content)
		if err != nil && err != syscall.EINTR {
			return
		}
		content = content[max(n, 0):]
	}
}
