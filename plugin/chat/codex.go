package chat

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"timemachine/plugin/advice"
	"timemachine/plugin/text"
)

// rollout is a file named rollout-<time>-<thread>.jsonl, with _<part> after the thread once that was reverted.
type rollout struct{ path, thread, part string }

func rollouts(dir string) (found []rollout) {
	_ = filepath.WalkDir(dir+"/", func(path string, _ fs.DirEntry, _ error) error {
		const start = len("rollout-2000-01-01T00-00-00-")
		name, ok := strings.CutSuffix(strings.TrimSuffix(filepath.Base(path), ".zst"), ".jsonl")
		if ok && strings.HasPrefix(name, "rollout-") && len(name) > start {
			thread, part, _ := strings.Cut(name[start:], "_")
			found = append(found, rollout{path: path, thread: thread, part: part})
		}
		return nil
	})
	return found
}

// codexSessions returns each thread's newest file. A part's id starts with its time, so the parts sort by age.
func codexSessions() (sessions []*Session) {
	found := rollouts(sessionsDir(Codex))
	slices.SortFunc(found, func(a, b rollout) int {
		return cmp.Or(cmp.Compare(a.thread, b.thread), cmp.Compare(b.part, a.part), cmp.Compare(a.path, b.path))
	})
	for _, r := range slices.CompactFunc(found, func(a, b rollout) bool { return a.thread == b.thread }) {
		sessions = append(sessions, &Session{ID: r.thread, Agent: Codex, Path: r.path})
	}
	return sessions
}

func codexHasLock(id string) bool {
	lock := flock.New(filepath.Join(agentHome(Codex), "thread-writer-locks", id+".lock"), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return !free && err == nil
}

type codexLine struct {
	Type, Timestamp string
	Payload         struct {
		Type, ID, Cwd, Role, Message string
		Source                       any
		Turn                         string `json:"turn_id"`
		Call                         string `json:"call_id"`
		RolledBack                   int    `json:"num_turns"`
		Mode                         string `json:"history_mode"`
		Base                         struct {
			Thread string `json:"thread_id"`
			End    int64  `json:"end_byte_offset"`
		} `json:"history_base"`
		Item struct {
			Type, ID string
			Content  []struct{ Text string }
		}
	}
}

// userMessage returns the text that the user typed. It skips lines that only have the user's role, such as
// AGENTS.md.
func (l *codexLine) userMessage() (message string, ok bool) {
	p := &l.Payload
	var parts []string
	for _, part := range p.Item.Content {
		if part.Text != "" {
			parts = append(parts, part.Text)
		}
	}
	typed := p.Type == "user_message" || p.Type == "item_completed" && p.Item.Type == "UserMessage"
	return cmp.Or(p.Message, strings.TrimSpace(strings.Join(parts, "\n"))), l.Type == "event_msg" && typed
}

func describeCodex(s *Session, r io.Reader) (isConversation bool) {
	_ = eachLine(r, shortStrings, func(l *codexLine, _ int64) error {
		if l.Type == "session_meta" {
			_, isSubagent := l.Payload.Source.(map[string]any)
			s.Dir, isConversation = l.Payload.Cwd, !isSubagent
		}
		if message, ok := l.userMessage(); ok {
			s.Title = message
			return errEnough
		}
		return nil
	})
	return isConversation
}

// chain opens the rollout and, before it, the parts of others that Codex's own forks and reverts point to.
func (t *Transcript) chain() error {
	const longestChain = 1000
	var known []rollout
	for path, size := t.Path, int64(-1); len(t.parts) < longestChain; {
		if strings.HasSuffix(path, ".zst") {
			return advice.Errorf("Resume it once, which unpacks it: "+t.Resume(), "%s is compressed", text.Name(path))
		}
		part, err := t.open(path, size)
		if err != nil {
			return err
		}
		var meta codexLine
		err = eachLine(io.NewSectionReader(part, 0, part.Size()), shortStrings, func(l *codexLine, _ int64) error {
			meta = *l
			return errEnough
		})
		t.parts = slices.Insert(t.parts, 0, part)
		t.ids = append(t.ids, cmp.Or(meta.Payload.ID, t.ID))
		t.native = t.native || meta.Payload.Mode == "paginated"
		base := meta.Payload.Base
		if err != nil || base.Thread == "" {
			return err
		}
		if known == nil {
			known = rollouts(sessionsDir(Codex))
			known = append(known, rollouts(filepath.Join(agentHome(Codex), "archived_sessions"))...)
		}
		i := slices.IndexFunc(known, func(r rollout) bool {
			return cmp.Or(r.part, r.thread) == base.Thread && r.path != path
		})
		if i < 0 {
			break
		}
		path, size = known[i].path, base.End
		if inside(path, agentHome(Codex)) != nil {
			break
		}
	}
	return advice.Errorf("Codex cannot resume it either.", "an earlier part of conversation %s is missing", t.ID)
}

func (t *Transcript) readCodex(calls map[string]bool) error {
	if err := t.chain(); err != nil {
		return err
	}
	var start, turnStart, spokenAt int64
	turn, answered, unanswered := "", false, map[string]bool{}
	return eachLine(t.section(0, t.size()), shortStrings, func(l *codexLine, end int64) error {
		p := &l.Payload
		switch _, isMessage := l.userMessage(); {
		case p.Type == "task_started":
			turn, turnStart = p.Turn, start
			clear(unanswered)
		case l.Type == "response_item" && p.Role == "user":
			spokenAt = start
		case isMessage:
			m := mark{turn: turn, start: start, end: end, cut: turnStart}
			if turnStart == 0 { // It was sent while a turn ran.
				m.cut, m.midTurn = cmp.Or(spokenAt, start), true
			}
			t.marks, turnStart, spokenAt = append(t.marks, m), 0, 0
		case p.Type == "thread_rolled_back":
			t.marks = t.marks[:min(len(t.marks), max(0, len(t.marks)-p.RolledBack))]
		case l.Type == "response_item" && strings.HasSuffix(p.Type, "_output"):
			delete(unanswered, p.Call)
		case l.Type == "response_item" && p.Call != "":
			unanswered[p.Call] = true
		}
		// In code mode, the call that hooks see runs inside one that the model made.
		answered = answered || calls[p.Call] || calls[p.Item.ID]
		if answered && len(unanswered) == 0 {
			t.afterCalls, answered = &Cut{end: end}, false
		}
		start = end
		return nil
	})
}
