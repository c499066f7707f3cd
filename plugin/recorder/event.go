// Package recorder turns an agent's events, and tm's own restores, into snapshots and journal records.
package recorder

import (
	"time"

	"timemachine/plugin/journal"
	"timemachine/plugin/shell"
	"timemachine/plugin/store"
)

// Kind is what happened.
type Kind int

// The kinds of event.
const (
	// Snapshot asks for a snapshot and nothing else.
	Snapshot Kind = iota
	SessionStart
	Prompt
	// Command is a prompt that tm answers itself. It ends open calls, and starts no turn.
	Command
	BeforeTool
	AfterTool
	// BatchEnd follows all the calls of one model message.
	BatchEnd
	// Stop is the end of an agent's or a subagent's turn.
	Stop
	SessionEnd
)

// Event is one hook call, in a form that is the same for every agent. Its text is not redacted yet.
type Event struct {
	Kind           Kind
	Agent, Session string
	// Dir is where the agent is now, and ProjectDir where it started.
	Dir, ProjectDir        string
	Subagent, SubagentType string
	Prompt, PromptID       string
	// OtherRoots are the other folders of a workspace that has several. Each is a project, as ProjectDir is.
	OtherRoots []string
	// Untyped marks a Prompt that the user did not type, such as the notice of a background task. It starts no turn.
	Untyped bool
	// Tool is set for BeforeTool and AfterTool, and Batch for BatchEnd.
	Tool  Tool
	Batch []Tool
	// Finished are background tasks that have ended. If Running is not nil, all but those have.
	Finished, Running []string
	// Cleared marks a SessionEnd after which the user goes on at once, in a new session.
	Cleared bool
	// Stamp is the agent's own time of the event. It identifies an event that arrives through two hooks.
	Stamp string
	// TakesContext says that the answer to this event can carry a line for the model.
	TakesContext bool
	// AfterOnly says that the agent may report a call only after it has run.
	AfterOnly bool
	// MissedPrompt and MissedEnds, if set, look up what the agent does not send: the turn's prompt, and how the
	// latest calls ended.
	MissedPrompt func() string
	MissedEnds   func() []Tool
	// Received is when the hook started.
	Received time.Time
	// Served says that the hook server handles it, so that more events are likely.
	Served bool

	// opened has the stores of some folders, so that Handle need not find them twice.
	opened map[string]*store.Store
}

// Tool is one call of a tool.
type Tool struct {
	ID, Name string
	Class    journal.Class
	// Paths are the files that it says it reads or edits.
	Paths []string
	// Command is a shell command, and Target whatever else says what the call is about.
	Command, Target string
	Delegates       bool
	// Dialects are the shells that the Command may be for, the likeliest first. With none, it is for Bash.
	Dialects []shell.Dialect

	Status journal.Status
	Exit   *int
	Output string
	// FullOutput, if set, reads output that the client cut short.
	FullOutput func() string
	// Task identifies a command that goes on in the background.
	Task string
}

// Notice is something that the user is told once per session.
type Notice struct {
	// Cause identifies the problem, so that the user is told of it only once.
	Cause string
	Text  string
}

// Outcome is what the hook has to pass on.
type Outcome struct {
	Notices []Notice
	// Context is for the model, and is set only where the user asked for that, with --tell or a review comment.
	Context string
	// Unfinished are working trees that need Finish in the background, and Unpacked those that need Pack.
	Unfinished, Unpacked []string
	// Unsaved are those that need KeepUp, and AfterTurn those that need it because a turn has ended.
	Unsaved, AfterTurn []string
	// EndServer says that the hook server must not go on after this event.
	EndServer bool

	// release lets go of the last working tree, and prepareNext gets ready for the next event there.
	release, prepareNext func()
	// named are the paths of a shell command that is about to run, as it spells them.
	named []string
}

// Release does what was left for after the answer to a Served event, and until then may hold the snapshot lock.
func (o *Outcome) Release() {
	prepareNext := o.prepareNext
	if o.leaveWorktree(); prepareNext != nil {
		prepareNext()
	}
}

// leaveWorktree is Release while the agent still waits.
func (o *Outcome) leaveWorktree() {
	release := o.release
	if o.release, o.prepareNext = nil, nil; release != nil {
		release()
	}
}
