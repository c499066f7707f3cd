//go:build linux && (amd64 || arm64)

package relay

import (
	"syscall"
	"time"
	"unsafe"
)

// These are the system calls of Pass. Those of the package syscall tell the runtime that they block, so they need one.
// Where there is one, it interrupts a raw call every few milliseconds, so each wait goes by the clock.

const stdin, stdout, stderr = 0, 1, 2

// call makes a system call whose second argument is a pointer, as most of those here are.
func call(number uintptr, first int, second unsafe.Pointer, third, fourth int) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(number, uintptr(first), uintptr(second), uintptr(third), uintptr(fourth), 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}

// now is the time on a clock that is never set.
func now() time.Duration {
	const monotonic = 1
	var clock syscall.Timespec
	_, _ = call(syscall.SYS_CLOCK_GETTIME, monotonic, unsafe.Pointer(&clock), 0, 0)
	return time.Duration(clock.Nano())
}

// dial connects to a socket. That, and each later write, may take up to Patience.
func dial(path []byte) (server int, ok bool) {
	if len(path) == 0 {
		return 0, false
	}
	fd, _, errno := syscall.RawSyscall(syscall.SYS_SOCKET, syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if errno != 0 {
		return 0, false
	} else if fd <= stderr { // That stream is closed, and the runtime has not yet put /dev/null in its place.
		closeFile(int(fd))
		return 0, false
	}
	patience, address := syscall.NsecToTimeval(int64(Patience)), syscall.RawSockaddrUnix{Family: syscall.AF_UNIX}
	for i, char := range path {
		address.Path[i] = int8(char)
	}
	_, _, errno = syscall.RawSyscall6(syscall.SYS_SETSOCKOPT, fd, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO,
		uintptr(unsafe.Pointer(&patience)), unsafe.Sizeof(patience), 0)
	if errno == 0 {
		_, errno = call(syscall.SYS_CONNECT, int(fd), unsafe.Pointer(&address), syscall.SizeofSockaddrUnix, 0)
	}
	if errno != 0 {
		closeFile(int(fd))
	}
	return int(fd), errno == 0
}

func closeFile(fd int) { _, _ = call(syscall.SYS_CLOSE, fd, nil, 0, 0) }

// readBy reads once, and fails with ETIMEDOUT if nothing comes by the deadline.
func readBy(fd int, into []byte, deadline time.Duration) (int, syscall.Errno) {
	const readable = 1
	awaited := struct {
		fd             int32
		wanted, events int16
	}{fd: int32(fd), wanted: readable}
	timeout := syscall.NsecToTimespec(int64(max(0, deadline-now())))
	ready, _, errno := syscall.RawSyscall6(syscall.SYS_PPOLL,
		uintptr(unsafe.Pointer(&awaited)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	if errno != 0 {
		return 0, errno
	} else if ready == 0 {
		return 0, syscall.ETIMEDOUT
	}
	return call(syscall.SYS_READ, fd, unsafe.Pointer(&into[0]), len(into), 0)
}

// sendAll writes the request, and then ends that half of the connection.
func sendAll(server int, request []byte) (ok bool) {
	for deadline := now() + Patience; len(request) > 0; {
		n, errno := call(syscall.SYS_SENDTO, server, unsafe.Pointer(&request[0]), len(request), syscall.MSG_NOSIGNAL)
		if errno != 0 && errno != syscall.EINTR || n < len(request) && now() > deadline {
			return false
		}
		request = request[n:]
	}
	_, _, errno := syscall.RawSyscall(syscall.SYS_SHUTDOWN, uintptr(server), syscall.SHUT_WR, 0)
	return errno == 0
}

func writeAll(fd int, content []byte) {
	for len(content) > 0 {
		n, errno := call(syscall.SYS_WRITE, fd, unsafe.Pointer(&content[0]), len(content), 0)
		if errno != 0 && errno != syscall.EINTR {
			return
		}
		content = content[n:]
	}
}

// killPeer kills the process that listens at the other end.
func killPeer(server int) {
	var peer syscall.Ucred
	size := uint32(syscall.SizeofUcred)
	_, _, errno := syscall.RawSyscall6(syscall.SYS_GETSOCKOPT, uintptr(server), syscall.SOL_SOCKET, syscall.SO_PEERCRED,
		uintptr(unsafe.Pointer(&peer)), uintptr(unsafe.Pointer(&size)), 0)
	if errno == 0 && peer.Pid > 0 {
		_, _, _ = syscall.RawSyscall(syscall.SYS_KILL, uintptr(peer.Pid), uintptr(syscall.SIGKILL), 0)
	}
}

func blockSIGPIPE() {
	const block = 0
	signals := uint64(1) << (syscall.SIGPIPE - 1)
	_, _ = call(syscall.SYS_RT_SIGPROCMASK, block, unsafe.Pointer(&signals), 0, int(unsafe.Sizeof(signals)))
}

func exit() { _, _ = call(syscall.SYS_EXIT_GROUP, 0, nil, 0, 0) }
