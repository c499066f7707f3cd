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
	// Prompt is the start of its first.
	Prompt string
	Steps  int
	// Branches says that it has a named line.
	Branches, Imported bool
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
		info := Info{ID: cmp.Or(log.Session, string(key)), Agent: log.Agent, Prompt: log.Title, Steps: log.Steps, Branches: log.Branches, Imported: log.Imported != "", Active: log.LastActive()}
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

// Candidates are the sessions that a command may mean: the one last active in this
// working tree, and then any other that was active here in the last ten minutes.
// Where all were imported, it is the newest.
func Candidates(s *store.Store) ([]Info, error) {
	const lately = 10 * time.Minute
	sessions, err := List(s)
	if len(sessions) > 0 && !slices.ContainsFunc(sessions, func(info Info) bool { return !info.Imported }) {
		return sessions[:1], err
	}
	sessions = slices.DeleteFunc(sessions, func(info Info) bool { return info.Here.IsZero() })
	slices.SortStableFunc(sessions, func(a, b Info) int { return b.Here.Compare(a.Here) })
	for i, info := range sessions {
		if i > 0 && time.Since(info.Here) > lately {
			return sessions[:i], err
		}
	}
	return sessions, err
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
		return "", advice.NotFound.Errorf("See them all with: tm sessions", "no session here is called %s", text.Name(name))
	case 1:
		return matches[0], nil
	}
	return "", advice.Ambiguous.Errorf("Give more of the id; tm sessions shows them.", "%s is ambiguous: it starts sessions %s", text.Name(name), text.Names(matches))
}
