package server

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"timemachine/cmd/tm/internal/relay"
	"timemachine/gitexec/regular"
)

// identify describes all about a process that decides what a hook's work does, and what it may do: the program, the
// environment, the user, the view of the files, and any limit or sandbox. The server works only for its own like.
func identify(pid int) (string, error) {
	const largest = 16 * regular.MiB
	var identity strings.Builder
	dir := fmt.Sprintf("/proc/%d/", pid)
	environment, err := regular.Read(dir+"environ", largest)
	if err != nil {
		return "", err
	}
	fmt.Fprintln(&identity, relay.SumOf(strings.Split(string(environment), "\x00")))
	for _, path := range []string{dir + "exe", dir + "root", dir + "ns/mnt", dir + "ns/user"} {
		var stat syscall.Stat_t
		if err := syscall.Stat(path, &stat); err != nil {
			return "", err
		}
		fmt.Fprintln(&identity, stat.Dev, stat.Ino)
	}
	label, _ := regular.Read(dir+"attr/current", largest) // There is none without a security module.
	identity.Write(label)
	for _, resource := range []int{unix.RLIMIT_FSIZE, unix.RLIMIT_AS} {
		var limit unix.Rlimit
		if err := unix.Prlimit(pid, resource, nil, &limit); err != nil {
			return "", err
		}
		fmt.Fprintln(&identity, limit.Cur)
	}
	status, err := regular.Read(dir+"status", largest)
	for line := range strings.Lines(string(status)) {
		if slices.ContainsFunc(comparedLines, func(start string) bool { return strings.HasPrefix(line, start) }) {
			identity.WriteString(line)
		}
	}
	return identity.String(), err
}

// comparedLines start the lines of a process's status that are part of its identity.
var comparedLines = []string{"Umask", "Uid", "Gid", "Groups", "Cap", "NoNewPrivs", "Seccomp", "TracerPid"}

func peerOf(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *syscall.Ucred
	if controlErr := raw.Control(func(fd uintptr) {
		peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	}); controlErr != nil {
		return 0, controlErr
	} else if err != nil {
		return 0, err
	}
	return int(peer.Pid), nil
}
