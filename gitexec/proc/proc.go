// Package proc starts every child process that tm runs, through go-cmd.
package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/go-cmd/cmd"
)

// ErrNotFound reports a program that is not on PATH.
var ErrNotFound = exec.ErrNotFound

// grace is how long a stopped child has to remove its lock files before it is killed.
const grace = 150 * time.Millisecond

// Spec describes one child. A nil stream is /dev/null; a nil Env is this process's own.
type Spec struct {
	Name           string
	Args           []string
	Dir            string
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Foreground keeps the child in this process group, where it can use the terminal.
	Foreground bool
	// Attr, if set, replaces the default of giving the child a process group of its own.
	Attr *syscall.SysProcAttr
	// EndGroup kills what the child leaves running in its group.
	EndGroup bool
}

// Run waits for the child and returns its exit code. When ctx ends first, the
// child's whole process group is ended and the error is the context's cause.
func Run(ctx context.Context, spec Spec) (code int, err error) {
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	// Other programs are not traced: their arguments can hold prompts and passwords.
	if spec.Name == "git" && traceTo() != "" {
		defer func(started time.Time) { trace(spec, started, fmt.Sprint("exit ", code)) }(time.Now())
	}
	child := newCmd(spec, cmp.Or(spec.Attr, ownGroup(!spec.Foreground)))
	if spec.EndGroup {
		defer killGroup(child)
	}
	select {
	case status := <-child.StartWithStdin(spec.Stdin):
		return outcome(status)
	case <-ctx.Done():
		stop(child)
		return -1, context.Cause(ctx)
	}
}

// Detach starts a child in a session of its own, which outlives this process.
func Detach(spec Spec) error {
	child := newCmd(spec, OwnSession())
	done := child.Start()
	for child.Status().PID == 0 {
		select {
		case status := <-done:
			return status.Error
		case <-time.After(time.Millisecond):
		}
	}
	return nil
}

// DetachSelf is Detach for this program. The child starts in /, so that it keeps no folder of the user's busy.
func DetachSelf(args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	spec := Spec{Name: self, Args: args, Dir: "/"}
	if traceTo() != "" {
		defer trace(spec, time.Now(), "detached")
	}
	return Detach(spec)
}

// newCmd leaves both of go-cmd's line modes off: they drop long lines,
// carriage returns and NUL-separated output without an error.
func newCmd(spec Spec, attr *syscall.SysProcAttr) *cmd.Cmd {
	child := cmd.NewCmdOptions(cmd.Options{BeforeExec: []func(*exec.Cmd){func(c *exec.Cmd) {
		c.Stdout, c.Stderr = spec.Stdout, spec.Stderr
		c.SysProcAttr = attr
		// A grandchild that holds a pipe open must not hold us up.
		c.WaitDelay = 2 * time.Second
	}}}, spec.Name, spec.Args...)
	child.Dir, child.Env = spec.Dir, spec.Env
	return child
}

func outcome(status cmd.Status) (int, error) {
	switch {
	case status.Error != nil:
		return -1, status.Error
	case !status.Complete:
		return -1, fmt.Errorf("%s was ended by a signal", status.Cmd)
	}
	return status.Exit, nil
}

func stop(child *cmd.Cmd) {
	_ = child.Stop() // It fails only for a child that has not started or has ended.
	select {
	case <-child.Done():
		return
	case <-time.After(grace):
	}
	killGroup(child)
	select {
	case <-child.Done():
	case <-time.After(grace):
	}
}

func killGroup(child *cmd.Cmd) {
	// The id is 0 until the child starts, and -0 would be our own group.
	if pid := child.Status().PID; pid > 0 {
		killGroupOf(pid)
	}
}

// Session is a running child whose input and output the caller streams.
type Session struct {
	In   io.WriteCloser
	Out  io.Reader
	out  *os.File
	done chan struct{}
	code int
	err  error
}

// Start runs spec with pipes for its input and output. The caller must Wait or Abandon.
func Start(ctx context.Context, spec Spec) (*Session, error) {
	inR, inW, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	outR, outW, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, inR.Close(), inW.Close())
	}
	s := &Session{In: inW, Out: outR, out: outR, done: make(chan struct{})}
	spec.Stdin, spec.Stdout = inR, outW
	go func() {
		s.code, s.err = Run(ctx, spec)
		// With the child's ends closed, our reads see the end and our writes fail.
		_, _ = inR.Close(), outW.Close()
		close(s.done)
	}()
	return s, nil
}

// Wait closes the child's input, drops output that was not read, and returns as Run does.
func (s *Session) Wait() (int, error) {
	_ = s.In.Close()
	_, _ = io.Copy(io.Discard, s.out)
	<-s.done
	_ = s.out.Close()
	return s.code, s.err
}

// Abandon closes the child's input, and does not wait for it to notice.
// Under a trace it waits, since this process could end before the child's line is written.
func (s *Session) Abandon() {
	if traceTo() != "" {
		_, _ = s.Wait()
		return
	}
	_ = s.In.Close()
	go func() { _, _ = s.Wait() }()
}

// Find returns where a program is on PATH, or "".
func Find(name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return ""
}
