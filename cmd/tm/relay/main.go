//go:build linux

// Command relay is `tm hook` for the plugin's launcher, which runs it as tm-relay. It passes the event to the hook
// server, and starts tm only if no server takes it. Being small, it starts sooner than tm, so it does not import "os".
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
package main

import (
	"strconv"
	"syscall"
	"time"

	"timemachine/cmd/tm/internal/relay"
)

// Exit codes, as a shell gives them.
const (
	exitUsage   = 64
	exitNotRun  = 127
	exitSignals = 128
)

func main() {
	started := time.Now()
	tm, _ := syscall.Getenv(relay.ProgramVariable)
	if tm == "" {
		_, _ = syscall.Write(syscall.Stderr, []byte("This is a part of timemachine's plugin. Run tm instead.\n"))
		syscall.Exit(exitUsage)
	}
	var taken []byte
	if !relay.IsTraced() {
		var handled bool
		if taken, handled = relay.Pass(""); handled {
			return
		}
	}
	_ = syscall.Unsetenv(relay.ProgramVariable)
	env := append(syscall.Environ(), relay.StartedVariable+"="+strconv.FormatInt(started.UnixNano(), 10))
	if len(taken) == 0 {
		_ = syscall.Exec(tm, []string{tm, "hook"}, env)
		syscall.Exit(exitNotRun)
	}
	syscall.Exit(runHook(tm, env, taken))
}

// runHook gives `tm hook` what was taken from stdin, and then the rest. It returns its exit code.
func runHook(tm string, env []string, taken []byte) int {
	var pipe [2]int
	if syscall.Pipe2(pipe[:], syscall.O_CLOEXEC) != nil {
		return exitNotRun
	}
	files := []uintptr{uintptr(pipe[0]), uintptr(syscall.Stdout), uintptr(syscall.Stderr)}
	pid, err := syscall.ForkExec(tm, []string{tm, "hook"}, &syscall.ProcAttr{Env: env, Files: files})
	if err != nil {
		return exitNotRun
	}
	// This may never end: an agent need not close the stream, and tm need not read all of it.
	go relay.Forward(pipe[1], taken)
	var status syscall.WaitStatus
	for err = syscall.EINTR; err == syscall.EINTR; {
		_, err = syscall.Wait4(pid, &status, 0, nil)
	}
	if status.Signaled() {
		return exitSignals + int(status.Signal())
	}
	return status.ExitStatus()
}
