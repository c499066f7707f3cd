package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"timemachine/plugin/advice"
	"timemachine/plugin/journal"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

// Info is a session without its steps.
type Info struct {
	ID, Agent string
	// Prompt is the start of its first prompt.
	Prompt string
	Steps  int
	// Branches says that it has a named line.
	Branches, Imported bool
	// Ended says that the agent has reported its end, and Cleared that the user went on at once in a new session.
	Ended, Cleared bool
	// Active is its last event anywhere; Here is its last in this working tree, if it had one.
	Active, Here time.Time
}

// List returns the repository's sessions, the last active first. It starts no process.
func List(s *store.Store) (sessions []Info, err error) {
	for _, key := range journal.Keys(s) {
		log, err := journal.Open(s, key)
		if err != nil {
			return nil, err
		}
		info := Info{
			ID: cmp.Or(log.Session, string(key)), Agent: log.Agent, Prompt: log.Title, Steps: log.Steps,
			Branches: log.Branches, Imported: log.Imported != "", Ended: log.Closed, Cleared: log.Closed && log.Cleared,
			Active: log.LastActive(),
		}
		if at, ok := log.Active[s.Worktree]; ok {
			info.Here = time.UnixMilli(at)
		}
		if log.Exists() {
			sessions = append(sessions, info)
		}
	}
	slices.SortStableFunc(sessions, func(a, b Info) int { return b.Active.Compare(a.Active) })
	return sessions, nil
}

// running reports whether the session has not ended, and was active in this working tree in the last ten minutes.
func (i Info) running() bool { return !i.Ended && time.Since(i.Here) <= 10*time.Minute }

// activeHere keeps the sessions that have been active in this working tree, the last first.
func activeHere(sessions []Info) []Info {
	sessions = slices.DeleteFunc(sessions, func(info Info) bool { return info.Here.IsZero() })
	slices.SortStableFunc(sessions, func(a, b Info) int { return b.Here.Compare(a.Here) })
	return sessions
}

// Candidates are the sessions that a command may mean. The first is the one last active in this working tree. If
// several are running here, the others follow. If all sessions were imported, it returns the newest.
func Candidates(s *store.Store) ([]Info, error) {
	sessions, err := List(s)
	if len(sessions) > 0 && !slices.ContainsFunc(sessions, func(info Info) bool { return !info.Imported }) {
		return sessions[:1], err
	}
	if sessions = activeHere(sessions); len(sessions) == 0 {
		return nil, err
	}
	running := slices.DeleteFunc(slices.Clone(sessions), func(info Info) bool { return !info.running() })
	switch {
	case len(running) < 2:
		return sessions[:1], err
	case sessions[0].running():
		return running, err
	}
	return append(sessions[:1], running...), err
}

// Predecessor returns the id of the session in which to look for a turn that this one lacks, or "". That is the
// previous session in this working tree, in two cases: the user cleared it, or it is not running and this one has
// changed no file.
func (s *Session) Predecessor() (string, error) {
	sessions, err := List(s.store)
	sessions = activeHere(sessions)
	// A session that has had no event yet comes after all the others.
	before := slices.IndexFunc(sessions, func(info Info) bool { return info.ID == s.ID }) + 1
	if s.Imported || before == len(sessions) {
		return "", err
	}
	changedFiles := slices.ContainsFunc(s.Edits, func(e *Edit) bool { return e.Step.Kind == Tool })
	if info := sessions[before]; info.Cleared || !info.running() && !changedFiles {
		return info.ID, err
	}
	return "", err
}

// Find returns the id of the session that a name or its start stands for.
func Find(s *store.Store, name string) (string, error) {
	if log, err := journal.Open(s, journal.KeyOf(name)); err != nil || log.Exists() {
		return name, err
	}
	sessions, err := List(s)
	if err != nil {
		return "", err
	}
	var matches []string
	for _, info := range sessions {
		if name != "" && strings.HasPrefix(info.ID, name) {
			matches = append(matches, info.ID)
		}
	}
	switch len(matches) {
	case 0:
		return "", advice.NotFound.Errorf("See them all with: tm sessions",
			"no session here is called %s", text.Name(name))
	case 1:
		return matches[0], nil
	}
	return "", advice.Ambiguous.Errorf("Give more of the id; tm sessions shows them.",
		"%s is ambiguous: it starts sessions %s", text.Name(name), text.Names(matches))
}
