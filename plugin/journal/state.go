package journal

import (
	"cmp"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
)

// State is what a session's records add up to, as far as the hook needs it. It is kept beside
// the journal so that a call costs the same at any length, and can be rebuilt from it.
type State struct {
	Session  string `json:"session"`
	Agent    string `json:"agent"`
	Format   int    `json:"format"`
	Imported string `json:"imported,omitempty"`
	// Title is the start of the first prompt.
	Title string `json:"title,omitempty"`

	// Records, Hash and Size describe the journal's end, and show when that is cut off.
	Records int    `json:"records"`
	Hash    string `json:"hash"`
	Size    int64  `json:"size"`

	// Steps is the last number given out.
	Steps    int    `json:"steps"`
	PromptID string `json:"promptId,omitempty"`
	// NoticeID is the id of a prompt since then that the user did not type.
	NoticeID string `json:"noticeId,omitempty"`
	Open     []Call `json:"open,omitempty"`
	// Running are the calls whose commands go on in the background.
	Running []Call `json:"running,omitempty"`
	// Recent are the ids of the latest calls.
	Recent []string `json:"recent,omitempty"`
	// Lapsed are the turn's latest calls that had no id and were closed when the next call started. Their ends may
	// still arrive.
	Lapsed []Call `json:"lapsed,omitempty"`
	// Heard are the fingerprints of the latest events, and HeardAt is the time of the last. InTurn is true from a
	// prompt until the agent stops. These three cannot be rebuilt from the journal.
	Heard   []uint32 `json:"heard,omitempty"`
	HeardAt int64    `json:"heardAt,omitempty"`
	InTurn  bool     `json:"inTurn,omitempty"`
	// Closed says that the session has ended, and Cleared that the user went on at once in a new one.
	Closed  bool `json:"closed,omitempty"`
	Cleared bool `json:"cleared,omitempty"`
	// TurnPinned is the working tree in which the start of this turn has been pinned. It cannot be rebuilt from the
	// journal.
	TurnPinned string `json:"turnPinned,omitempty"`
	// LastEnd is the snapshot at the end of the latest call that had one.
	LastEnd snapshot.ID `json:"lastEnd,omitzero"`
	// AtPrompt says that no call has started since the last prompt.
	AtPrompt bool `json:"atPrompt,omitempty"`
	// LastOutside describes the latest step, as long as that is an outside step to which more changes can be added.
	LastOutside *Origin  `json:"lastOutside,omitempty"`
	ToTell      []string `json:"toTell,omitempty"`
	Branches    bool     `json:"branches,omitempty"`

	// Seen is the last snapshot accounted for, and Active the time of the agent's last event. Both are by working
	// tree.
	Seen   map[string]Mark  `json:"seen"`
	Active map[string]int64 `json:"active"`

	Calls int   `json:"calls"`
	Cost  int64 `json:"cost"`
}

// Origin is where an outside step's changes came from.
type Origin struct {
	Worktree string `json:"worktree"`
	By       string `json:"by,omitempty"`
	During   int    `json:"during,omitempty"`
	Git      string `json:"git,omitempty"`
}

// Call is a tool call that may still change files.
type Call struct {
	Step      int            `json:"step"`
	ID        string         `json:"id,omitempty"`
	Tool      string         `json:"tool"`
	Class     Class          `json:"class"`
	Paths     []gitexec.Path `json:"paths,omitempty"`
	Subagent  string         `json:"subagent,omitempty"`
	Delegates bool           `json:"delegates,omitempty"`
	Worktree  string         `json:"worktree"`
	Time      int64          `json:"time"`
	Task      string         `json:"task,omitempty"`
	// Sign is a checksum of the tool and its text. It tells apart calls that have no id.
	Sign uint32 `json:"sign,omitempty"`
	// Unprotected says that there is no snapshot from just before it.
	Unprotected bool `json:"unprotected,omitempty"`
	// Ended marks a call that is over, but whose changes no snapshot has shown yet.
	Ended bool `json:"ended,omitempty"`
	// Command is a shell command as it was recorded, and Dir where it started.
	Command string       `json:"command,omitempty"`
	Dir     gitexec.Path `json:"dir,omitempty"`
	// Before is the snapshot from just before it.
	Before snapshot.ID `json:"before,omitzero"`

	// The other fields are what was seen just before the call. They cannot be rebuilt from the journal.

	// Watched has a fingerprint of each path that the call may change and that no snapshot may hold.
	Watched map[gitexec.Path]uint32 `json:"watched,omitempty"`
	// Began is the time by the file system's clock, in unix nanoseconds.
	Began   int64    `json:"began,omitempty"`
	Sources []Source `json:"sources,omitempty"`
	// Reflog has the newest entries of HEAD's reflog. Merging is the commit whose merge was under way.
	Reflog  []gitexec.ReflogEntry `json:"reflog,omitempty"`
	Merging gitexec.Hash          `json:"merging,omitempty"`
}

// Source is a file or folder that a call may copy or move. Its paths start at the root, with "../" if they are outside.
type Source struct {
	From gitexec.Path `json:"from"`
	// To is the copy or, with Into, the folder that gets it. Without either, the place is not known.
	To   gitexec.Path `json:"to,omitempty"`
	Into bool         `json:"into,omitempty"`
	Born int64        `json:"born,omitempty"`
}

// SignOf is the Sign of a call of the tool with this text.
func SignOf(tool, text string) uint32 { return crc32.ChecksumIEEE([]byte(tool + "\x00" + text)) }

// RecentCalls is how many call ids State remembers.
const RecentCalls = 64

const longestTitle = 120

func newState() State { return State{Seen: map[string]Mark{}, Active: map[string]int64{}} }

// Call returns the open call that has the step's number, or nil.
func (s *State) Call(step int) *Call {
	if i := slices.IndexFunc(s.Open, func(c Call) bool { return c.Step == step }); i >= 0 {
		return &s.Open[i]
	}
	return nil
}

// LastActive is the time of the agent's last event, in any working tree.
func (s *State) LastActive() time.Time {
	return time.UnixMilli(slices.Max(append(slices.Collect(maps.Values(s.Active)), 0)))
}

func (s *State) apply(r *Record) {
	s.Records, s.Cost = r.Seq, s.Cost+r.Cost
	if r.ID != 0 {
		s.Seen[r.Worktree] = r.Mark
		s.Open = slices.DeleteFunc(s.Open, func(c Call) bool { return c.Ended && c.Worktree == r.Worktree })
	}
	if r.Step > s.Steps {
		s.Steps, s.LastOutside = r.Step, nil
	}
	switch r.Type {
	case Header:
		s.Session, s.Agent, s.Format, s.Imported = r.Session, r.Agent, r.Format, r.Imported
	case Prompt:
		s.Active[r.Worktree], s.PromptID, s.LastOutside = r.Time, r.PromptID, nil
		s.InTurn, s.AtPrompt, s.Lapsed = true, true, nil
		s.Title = cmp.Or(s.Title, text.Cut(r.Text, longestTitle))
		s.Closed, s.TurnPinned = false, ""
	case Notice:
		s.Active[r.Worktree], s.NoticeID = r.Time, r.PromptID
		s.InTurn, s.AtPrompt, s.Closed = true, true, false
	case Start:
		s.start(r)
	case End:
		s.end(r)
	case Outside:
		s.LastOutside = &Origin{Worktree: r.Worktree, By: r.By, During: r.During, Git: r.Git}
	case Seen:
		s.LastOutside = nil
	case Restore:
		s.Branches = s.Branches || r.Action != nil && r.Action.Branch != ""
	case Finished:
		s.Running = slices.DeleteFunc(s.Running, func(c Call) bool { return c.Step == r.Step })
	case Tell:
		s.ToTell = append(s.ToTell, r.Text)
	case Told:
		s.ToTell = nil
	case Close:
		s.Running, s.Closed, s.Cleared = nil, true, r.Cleared
	}
}

func (s *State) start(r *Record) {
	s.Active[r.Worktree] = r.Time
	s.Calls++
	s.AtPrompt, s.Closed = false, false
	s.Open = append(s.Open, Call{
		Step: r.Step, ID: r.Call, Tool: r.Tool, Class: r.Class, Paths: r.Paths, Subagent: r.Subagent,
		Delegates: r.Delegates, Worktree: r.Worktree, Time: r.Time, Unprotected: r.Unprotected,
		Sign: SignOf(r.Tool, r.Text), Dir: r.Dir, Before: r.ID,
	})
	if r.Command {
		s.Open[len(s.Open)-1].Command = r.Text
	}
	if r.Call != "" {
		s.Recent = append(s.Recent[max(0, len(s.Recent)+1-RecentCalls):], r.Call)
	}
}

func (s *State) end(r *Record) {
	call := s.Call(r.Step)
	if call == nil {
		return
	}
	if r.Status != Unreported {
		s.Active[r.Worktree] = r.Time
	}
	if r.ID != 0 {
		s.LastEnd = r.ID
	}
	call.Watched = nil
	if r.Status == Unreported && call.ID == "" {
		const mostLapsed = 16
		s.Lapsed = append(s.Lapsed[max(0, len(s.Lapsed)+1-mostLapsed):], *call)
	}
	if r.Status == Background {
		call.Task = r.Task
		s.Running = append(s.Running, *call)
	}
	call.Ended = true
	if !r.Unprotected {
		s.Open = slices.DeleteFunc(s.Open, func(c Call) bool { return c.Step == r.Step })
	}
}
