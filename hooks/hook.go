// Package hooks is where agents meet tm: an adapter turns each one's payloads into
// recorder events, and Run sees to it that the agent is never held up or failed.
package hooks

import (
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

// request is a payload as tm understands it.
type request struct {
	event   recorder.Event
	ignored bool
	// typed says that the user typed /tm with these arguments.
	typed     bool
	arguments string
}

// adapter speaks one agent's format, for one hook call.
type adapter interface {
	read(in io.Reader) request
	reply(message, context string) any
	answer(output string) any
}

// Typed runs what the user typed after /tm in a session, and returns what it printed.
type Typed func(session, dir, arguments string) string

// FinishFlag makes `tm hook` take the snapshot that an earlier call had no time for.
const FinishFlag = "--finish"

// grace is how long work that was told to stop has to journal the call.
const grace = 400 * time.Millisecond

// Run handles one event from the agent. Whatever happens, it returns in time,
// and writes nothing but one JSON object.
func Run(agent string, in io.Reader, out io.Writer, typed Typed) {
	started := time.Now()
	signal.Ignore(syscall.SIGPIPE)
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	deadline := time.AfterFunc(config.DefaultTimeout-grace, func() { cancel(recorder.ErrTimeout) })
	defer deadline.Stop()

	var a adapter = &claude{}
	req, ok := within(ctx, func() request { return a.read(in) })
	if !ok || req.ignored {
		return
	}
	e := req.event
	if e.Received = started; e.Dir == "" {
		e.Dir, _ = os.Getwd()
	}
	if req.typed {
		send(out, a.answer(guarded(func() string { return typed(e.Session, e.Dir, req.arguments) },
			func(panicked any) string { return fmt.Sprint("tm crashed: ", panicked) })))
		return
	}
	if agent != "" && agent != "claude" {
		e = recorder.Event{Dir: e.Dir, Received: started}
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
	if message := untold(e.Session, e.Dir, outcome.Notices); message != "" || outcome.Context != "" {
		send(out, a.reply(message, outcome.Context))
	}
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
