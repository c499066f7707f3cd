// Package gitexec is a typed API over the system's git binary.
//
// A Repo is one working tree of the user's repository. Its work is split by job among Objects, Packs, RefStore, Index,
// History, Differ, Filters, IgnoreRules and Worktrees, so that a caller can hold only the one that it needs.
//
// A Private is a git directory of tm's own, where none of the user's configuration applies. It scans the working tree
// and writes objects.
package gitexec

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"timemachine/gitexec/proc"
)

// ErrNoGit reports that git is not on PATH.
var ErrNoGit = errors.New("git is not on PATH")

// policyArgs hold for every call: no hook, daemon, reflog or collection, and durable writes.
var policyArgs = append([]string{
	"-c", "core.hooksPath=" + os.DevNull,
	"-c", "core.fsmonitor=false",
	"-c", "core.logAllRefUpdates=false",
	"-c", "core.fsync=objects,reference",
	"-c", "gc.auto=0",
	"-c", "maintenance.auto=false",
}, systemPolicy...)

// NoFile is the empty file that git knows on every system.
const NoFile = "/dev/null"

// policyEnv holds for every call: no network, prompt, index refresh or translation.
var policyEnv = []string{
	"GIT_ALLOW_PROTOCOL=none",
	"GIT_NO_LAZY_FETCH=1",
	"GIT_TERMINAL_PROMPT=0",
	"GIT_OPTIONAL_LOCKS=0",
	"GIT_NO_REPLACE_OBJECTS=1",
	"GIT_LITERAL_PATHSPECS=1",
	"LC_ALL=C",
}

// inherited lists the only git variables that pass through: they say where git's
// programs and the user's settings are. Others would redirect or reshape a call.
var inherited = []string{"GIT_CONFIG_", "GIT_EXEC_PATH=", "GIT_ATTR_NOSYSTEM="}

// git is a way to call the binary: a directory, an environment and leading options.
type git struct {
	dir  string
	env  []string
	args []string
	// background is shared by all the ways to call git in one Repo.
	background *latestStore
}

func newGit(dir string) git {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") &&
			!slices.ContainsFunc(inherited, func(prefix string) bool { return strings.HasPrefix(v, prefix) })
	})
	return git{dir: dir, env: append(env, policyEnv...), args: policyArgs, background: &latestStore{}}
}

func (g git) withEnv(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) withConfig(settings ...string) git {
	g.args = slices.Clone(g.args)
	for _, setting := range settings {
		g.args = append(g.args, "-c", setting)
	}
	return g
}

// exitError is a git command that ran and failed.
type exitError struct {
	command string
	code    int
	stderr  string
}

func (e *exitError) Error() string {
	message := fmt.Sprintf("exit status %d", e.code)
	// The first error line is the cause; later ones are its consequences.
	for _, line := range slices.Backward(strings.Split(strings.TrimSpace(e.stderr), "\n")) {
		if rest, ok := strings.CutPrefix(line, "fatal: "); ok {
			message = rest
		} else if rest, ok := strings.CutPrefix(line, "error: "); ok {
			message = rest
		}
	}
	return "git " + e.command + ": " + message
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	return -1
}

func (g git) spec(args []string, stderr io.Writer) proc.Spec {
	return proc.Spec{Name: "git", Args: slices.Concat(g.args, args), Dir: g.dir, Env: g.env, Stderr: stderr}
}

func result(ctx context.Context, command string, code int, err error, stderr *bytes.Buffer) error {
	switch {
	case errors.Is(err, proc.ErrNotFound):
		return ErrNoGit
	case err != nil && ctx.Err() != nil:
		return err
	case err != nil:
		return fmt.Errorf("git %s: %w", command, err)
	case code != 0:
		return &exitError{command: command, code: code, stderr: stderr.String()}
	}
	return nil
}

func (g git) run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	_ = g.background.wait() // Its writer reports a failure.
	var stderr bytes.Buffer
	spec := g.spec(args, &stderr)
	spec.Stdin, spec.Stdout = stdin, stdout
	code, err := proc.Run(ctx, spec)
	return result(ctx, args[0], code, err, &stderr)
}

func (g git) output(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var out bytes.Buffer
	if err := g.run(ctx, stdin, &out, args...); err != nil {
		return "", err
	}
	return out.String(), nil
}

// stream is a running git command.
type stream struct {
	ctx     context.Context
	command string
	session *proc.Session
	out     *bufio.Reader
	stderr  bytes.Buffer
}

func (g git) start(ctx context.Context, args ...string) (*stream, error) {
	_ = g.background.wait() // Its writer reports a failure.
	s := &stream{ctx: ctx, command: args[0]}
	session, err := proc.Start(ctx, g.spec(args, &s.stderr))
	if err != nil {
		return nil, err
	}
	s.session, s.out = session, bufio.NewReaderSize(session.Out, 32<<10)
	return s, nil
}

// feed sends input while the caller reads, so that neither pipe can fill up.
func (s *stream) feed(input string) {
	go func() {
		_, _ = io.WriteString(s.session.In, input) // A failed write shows in wait.
		_ = s.session.In.Close()
	}()
}

// field reads up to the next separator; ok is false at the end of the output.
func (s *stream) field(separator byte) (text string, ok bool) {
	text, err := s.out.ReadString(separator)
	if err != nil {
		return "", false
	}
	return text[:len(text)-1], true
}

func (s *stream) wait() error {
	code, err := s.session.Wait()
	return result(s.ctx, s.command, code, err, &s.stderr)
}

// each calls visit with every NUL-terminated field of the output, and returns git's warnings.
func (g git) each(ctx context.Context, input string, visit func(string), args ...string) (warnings string, err error) {
	s, err := g.start(ctx, args...)
	if err != nil {
		return "", err
	}
	s.feed(input)
	for text, ok := s.field(0); ok; text, ok = s.field(0) {
		visit(text)
	}
	if err := s.wait(); err != nil {
		return "", err
	}
	return s.stderr.String(), nil
}

// terminated joins items, each followed by end.
func terminated[T ~string](items []T, end string) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString(string(item))
		b.WriteString(end)
	}
	return b.String()
}
