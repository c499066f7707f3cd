package web

import (
	"cmp"
	"net/url"
	"slices"
)

// query is the command line that answers a GET, or nil. None of these changes a file or runs a check.
// What the request gives stands after = or --, where it cannot be taken for a flag.
func query(route string, q url.Values) []string {
	session := "--session=" + q.Get("session")
	switch route {
	case "sessions":
		return []string{"sessions"}
	case "forks":
		return []string{"fork"}
	case "timeline":
		return []string{"timeline", session}
	case "step":
		return []string{"show", session, "--patch", "--", q.Get("step")}
	case "why":
		return []string{"why", session, "--", q.Get("step")}
	case "diff":
		return []string{"diff", session, "--patch", plain(q.Get("from")), plain(q.Get("to"))}
	case "compare":
		return append([]string{"compare", "--no-check", "--"}, q["run"]...)
	case "conversations":
		return []string{"chat", "list"}
	case "chat":
		return []string{"chat", "show", "--last=" + cmp.Or(q.Get("last"), "10"), "--", q.Get("session")}
	case "backups":
		return []string{"chat", "backups", "--", q.Get("session")}
	}
	return nil
}

// plain spoils an id that could be taken for a flag.
func plain(id string) string {
	if id == "" || id[0] == '-' {
		return "(" + id + ")"
	}
	return id
}

// action is the body of a POST.
type action struct {
	Session, Step, Path, Backup string
	// Message is the number of one in a conversation.
	Message string
	Force   bool
	// Plan is the one that the user was shown. Without it, the answer is a plan.
	Plan string
}

// command is the command line that answers a POST, or nil.
func (a *action) command(route string) []string {
	flags := []string{"--dry-run"}
	if a.Plan != "" {
		flags = []string{"--yes", "--expect=" + a.Plan}
	}
	if a.Force {
		flags = append(flags, "--force")
	}
	switch session := "--session=" + a.Session; route {
	case "restore":
		return slices.Concat([]string{route, session, plain(a.Step)}, flags, []string{"--", a.Path})
	case "revert", "rewind", "verify":
		return slices.Concat([]string{route, session}, flags, []string{"--", a.Step})
	case "redo":
		return append([]string{route}, flags...)
	case "chat-rewind":
		return slices.Concat([]string{"chat", "rewind"}, flags, []string{"--", a.Session, a.Message})
	case "chat-restore":
		return slices.Concat([]string{"chat", "restore"}, flags, []string{"--", a.Backup})
	case "chat-fork":
		return []string{"chat", "fork", "--", a.Session, a.Message}
	}
	return nil
}
