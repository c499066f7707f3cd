// Package hooks is where agents meet tm: an adapter turns each one's payloads into
// recorder events, and Run sees to it that the agent is never held up or failed.
package hooks

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"timemachine/gitexec/proc"
	"timemachine/plugin/config"
	"timemachine/plugin/recorder"
	"timemachine/plugin/text"
)

// Typed runs what the user typed after /tm in a session, and returns what it printed.
type Typed func(session, dir, arguments string) string

// FinishFlag makes `tm hook` take the snapshot that an earlier call had no time for.
const FinishFlag = "--finish"

// grace is how long work that was told to stop has to journal the call.
const grace = 400 * time.Millisecond

// Run handles one event from the agent. Whatever happens, it returns in time,
// and writes at most one JSON object.
func Run(agent string, in io.Reader, out io.Writer, typed Typed) {
	started := time.Now()
	signal.Ignore(syscall.SIGPIPE)
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	deadline := time.AfterFunc(config.DefaultTimeout-grace, func() { cancel(recorder.ErrTimeout) })
	defer deadline.Stop()

	req, ok := within(ctx, func() request { return readRequest(agent, in) })
	if !ok {
		return
	}
	reply := func(message, context string) {
		if speaker := Find(req.event.Agent); speaker != nil {
			send(out, speaker.reply(&req, message, context))
		} else {
			toStderr(message)
		}
	}
	if req.ignored {
		reply("", "")
		return
	}
	e := req.event
	if e.Received = started; e.Dir == "" {
		e.Dir, _ = os.Getwd()
	}
	if req.typed {
		send(out, claudeAnswer(&req, guarded(func() string { return typed(e.Session, e.Dir, req.arguments) },
			func(panicked any) string { return fmt.Sprint("tm crashed: ", panicked) })))
		return
	}
	outcome, ok := within(ctx, func() recorder.Outcome {
		return guarded(func() recorder.Outcome {
			return recorder.Handle(ctx, e, func(limit time.Duration) {
				deadline.Reset(time.Until(started.Add(max(limit-grace, limit/2))))
			})
		}, crashed)
	})
	if !ok {
		outcome = recorder.Outcome{Notices: []recorder.Notice{recorder.TimeoutNotice}, Unfinished: []string{e.Dir}}
	}
	for _, dir := range outcome.Unfinished {
		finishInBackground(dir)
	}
	reply(untold(e.Session, e.Dir, outcome.Notices), outcome.Context)
}

// readRequest reads one JSON value. What is not one, or comes from an unknown agent, still gets a snapshot.
func readRequest(name string, in io.Reader) request {
	buffered := bufio.NewReader(in)
	if r, _, _ := buffered.ReadRune(); r != '\ufeff' {
		_ = buffered.UnreadRune()
	}
	var content json.RawMessage
	_ = json.NewDecoder(buffered).Decode(&content)
	if agent := Find(cmp.Or(name, "claude")); agent != nil {
		return agent.read(content)
	}
	return request{event: recorder.Event{Dir: decode[payload](content).Cwd}}
}

// within gives up on work that is still stuck shortly after ctx has ended.
func within[T any](ctx context.Context, work func() T) (result T, ok bool) {
	done := make(chan T, 1)
	go func() { done <- work() }()
	select {
	case result = <-done:
		return result, true
	case <-ctx.Done():
	}
	select {
	case result = <-done:
		return result, true
	case <-time.After(grace):
		return result, false
	}
}

func guarded[T any](work func() T, onPanic func(any) T) (result T) {
	defer func() {
		if panicked := recover(); panicked != nil {
			result = onPanic(panicked)
		}
	}()
	return work()
}

func crashed(panicked any) recorder.Outcome {
	message := "this call is not protected: tm crashed: " + text.Line(fmt.Sprint(panicked))
	return recorder.Outcome{Notices: []recorder.Notice{{Cause: "crash", Text: message}}}
}

func send(out io.Writer, reply any) {
	if reply == nil {
		return
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(reply) // The agent may be gone.
}

func finishInBackground(dir string) {
	if self, err := os.Executable(); err == nil {
		_ = proc.Detach(proc.Spec{Name: self, Args: []string{"hook", FinishFlag, dir}, Dir: "/"}) // The next call tries again.
	}
}

// Finish is the background process that Run starts.
func Finish(dir string) {
	const limit = 10 * time.Minute
	ctx, cancel := context.WithTimeoutCause(context.Background(), limit, recorder.ErrTimeout)
	defer cancel()
	_ = recorder.Finish(ctx, dir) // It logs its own failures; there is nobody else to tell.
}
