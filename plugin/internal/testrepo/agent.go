package testrepo

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"timemachine/plugin/journal"
	"timemachine/plugin/recorder"
	"timemachine/plugin/timeline"
)

// Agent is one session of a scripted agent. It hands its events straight to the recorder.
type Agent struct {
	Session string

	repo *Repo
}

// Agent starts a session with that id.
func (r *Repo) Agent(session string) *Agent { return &Agent{Session: session, repo: r} }

// Handle records an event of the session, and returns what the hook would pass on.
func (a *Agent) Handle(event recorder.Event) recorder.Outcome {
	event.Agent, event.Session, event.Dir = "claude", a.Session, a.repo.Dir
	return recorder.Handle(a.repo.t.Context(), event, func(time.Duration) {})
}

// Send records an event, which must give the user no notice.
func (a *Agent) Send(event recorder.Event) {
	a.repo.t.Helper()
	if notices := a.Handle(event).Notices; len(notices) > 0 {
		a.repo.t.Fatalf("the user was told: %v", notices)
	}
}

// Prompt starts a turn.
func (a *Agent) Prompt(text string) {
	a.repo.t.Helper()
	a.Send(recorder.Event{Kind: recorder.Prompt, Prompt: text, PromptID: rand.Text()})
}

// Bash is a call of a shell command that succeeds.
func Bash(command string) recorder.Tool {
	return recorder.Tool{ID: rand.Text(), Name: "Bash", Class: journal.Shell, Command: command, Status: journal.OK}
}

// Edit is a call of a tool that declares the file which it writes.
func Edit(path string) recorder.Tool {
	return recorder.Tool{ID: rand.Text(), Name: "Edit", Class: journal.Edit, Paths: []string{path}, Status: journal.OK}
}

// Start announces a call, and returns the function that reports its end. It does not run the call.
func (a *Agent) Start(tool recorder.Tool) (end func()) {
	a.repo.t.Helper()
	a.Send(recorder.Event{Kind: recorder.BeforeTool, Tool: tool})
	return func() {
		a.repo.t.Helper()
		a.Send(recorder.Event{Kind: recorder.AfterTool, Tool: tool})
	}
}

// Sh runs a shell command as one call.
func (a *Agent) Sh(command string) {
	a.repo.t.Helper()
	end := a.Start(Bash(command))
	a.repo.Sh(command)
	end()
}

// Write writes a file as one call of an edit tool.
func (a *Agent) Write(path, content string) {
	a.repo.t.Helper()
	end := a.Start(Edit(path))
	a.repo.Write(path, content)
	end()
}

// Timeline reads the session's journal.
func (a *Agent) Timeline() *timeline.Session {
	a.repo.t.Helper()
	session, err := timeline.Load(a.repo.Store, a.Session)
	Check(a.repo.t, err)
	return session
}

// WantSteps compares the steps after the baseline with lines such as "2 Bash -notes ~a uncertain".
// A path after "!" was touched and not saved.
func (a *Agent) WantSteps(want ...string) {
	a.repo.t.Helper()
	var got []string
	for _, step := range a.Timeline().Steps {
		if step.Kind != timeline.Baseline {
			got = append(got, describe(step))
		}
	}
	if !slices.Equal(got, want) {
		a.repo.t.Errorf("the steps of %s are\n%q\nwant\n%q", a.Session, got, want)
	}
}

func describe(step *timeline.Step) string {
	words := append([]string{strconv.Itoa(step.N), cmp.Or(step.Tool, string(step.Kind))}, Changes(step.Files())...)
	for _, left := range step.Unsaved {
		words = append(words, "!"+string(left.Path)+":"+string(left.Reason))
	}
	for _, edit := range step.Edits {
		if edit.Unexpected {
			words = append(words, "unexpected="+string(edit.Path))
		}
		if edit.MovedIn != nil {
			words = append(words, "moved-in="+string(edit.Path))
		}
	}
	for _, flag := range []struct {
		set  bool
		word string
	}{
		{step.By != "", "by=" + step.By},
		{step.Git != "", "git=" + step.Git},
		{step.During != 0, "during=" + strconv.Itoa(step.During)},
		{step.Lost != 0, "lost=" + strconv.Itoa(step.Lost)},
		{step.Status != "" && step.Status != journal.OK, string(step.Status)},
		{step.Uncertain(), "uncertain"},
		{step.Unprotected, "unprotected"},
		{step.Undone, "undone"},
	} {
		if flag.set {
			words = append(words, flag.word)
		}
	}
	return strings.Join(words, " ")
}
