//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// permissions lets the scripted calls run unasked. The interactive default would ask the model about each.
var permissions = []string{"--permission-mode", "acceptEdits", "--allowedTools", "Bash"}

// A headless client takes prompts on stdin, as under the Agent SDK.
type headless struct {
	w      *world
	stdin  io.Writer
	events *json.Decoder
	// stream is all that the client has printed.
	stream strings.Builder
	quit   func()
}

func (w *world) headless(args ...string) *headless {
	w.t.Helper()
	streaming := []string{"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"}
	cmd := w.command(tools.client, slices.Concat(streaming, permissions, args)...)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	w.check(err)
	stdout, err := cmd.StdoutPipe()
	w.check(err)
	w.check(cmd.Start())
	h := &headless{w: w, stdin: stdin}
	h.events = json.NewDecoder(io.TeeReader(stdout, &h.stream))
	h.quit = sync.OnceFunc(func() {
		_ = stdin.Close()
		_, _ = io.Copy(&h.stream, stdout)
		if err := cmd.Wait(); err != nil {
			w.t.Errorf("the client: %v", err)
		}
	})
	w.t.Cleanup(h.quit)
	return h
}

// say sends a prompt, scripts the model's calls for it, and returns the turn's result.
func (h *headless) say(prompt string, calls ...call) string {
	h.w.t.Helper()
	h.w.model.on(prompt, calls...)
	_, err := fmt.Fprintln(h.stdin, toJSON(object{"type": "user", "message": object{"role": "user", "content": prompt}}))
	h.w.check(err)
	return h.result()
}

// result waits for the end of the next turn.
func (h *headless) result() string {
	h.w.t.Helper()
	for {
		var event struct {
			Type   string
			Result any
		}
		if err := h.events.Decode(&event); err != nil {
			h.w.t.Fatalf("the client's output: %v\n%s", err, &h.stream)
		}
		if event.Type == "result" {
			return fmt.Sprint(event.Result)
		}
	}
}

// A terminal is an interactive client in a tmux server of its own.
type terminal struct{ w *world }

func (w *world) terminal(columns int, args ...string) terminal {
	w.t.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		w.t.Fatal("this test needs tmux")
	}
	term := terminal{w}
	// Through env, so that the client draws as in a plain terminal.
	start := []string{"new-session", "-d", "-x", fmt.Sprint(columns), "-y", "50", "env", "-u", "TMUX", "-u", "TERM_PROGRAM", "TERM=xterm-256color", tools.client}
	term.tmux(slices.Concat(start, permissions, args)...)
	w.t.Cleanup(func() {
		// The folder can go only when the client has stopped writing to it.
		pid := strings.TrimSpace(term.tmux("display-message", "-p", "#{pane_pid}"))
		term.tmux("set-option", "-g", "remain-on-exit", "on")
		w.run("/bin/sh", "-c", "kill "+pid)
		defer term.tmux("kill-server")
		w.eventually(func() bool { return term.tmux("display-message", "-p", "#{pane_dead}") == "1\n" },
			func() string { return "the client to exit" })
	})
	term.await("accept edits on")
	return term
}

func (term terminal) tmux(args ...string) string {
	term.w.t.Helper()
	return term.w.run("tmux", append([]string{"-u", "-f", os.DevNull, "-S", term.w.dir + "/tmux"}, args...)...)
}

func (term terminal) screen() string { return term.tmux("capture-pane", "-p") }

// await returns the first screen that shows all the parts.
func (term terminal) await(parts ...string) (screen string) {
	term.w.t.Helper()
	term.w.eventually(func() bool {
		screen = term.screen()
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(screen, part) })
	}, func() string { return fmt.Sprintf("%q on this screen:\n%s", parts, screen) })
	return screen
}

// enter types a line at the prompt, in place of whatever is there.
func (term terminal) enter(line string) {
	term.w.t.Helper()
	term.tmux("send-keys", "C-u")
	// The space closes the menu of commands, whose first entry Enter would otherwise take.
	term.tmux("send-keys", "-l", line+" ")
	term.await("❯\u00a0" + line)
	term.tmux("send-keys", "Enter")
}

// say types a prompt, scripts the model's calls for it, and waits for the turn to end.
func (term terminal) say(prompt string, calls ...call) {
	term.w.t.Helper()
	term.w.model.on(prompt, calls...)
	term.enter(prompt)
	var screen string
	term.w.eventually(func() bool {
		screen = term.screen()
		_, turn, _ := strings.Cut(screen, "❯ "+prompt)
		return strings.Contains(turn, "Done.") && !strings.Contains(screen, "esc to interrupt")
	}, func() string { return "the turn to end:\n" + screen })
}
