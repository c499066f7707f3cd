package recorder

import (
	"context"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/journal"
	"timemachine/plugin/shell"
)

// move is a git command that took the working files from one commit to another, which the agent did not write.
type move struct {
	from, to gitexec.Hash
	command  string
	kind     moveKind
}

type moveKind int

const (
	checkout moveKind = iota
	// reset may leave the files as they are.
	reset
	// abort takes back a merge that was not committed.
	abort
)

var checkoutCommands = []string{"pull", "merge", "rebase", "switch", "checkout"}

// checkoutCommand returns the git command in a shell command that may bring other commits' files, or "".
func checkoutCommand(command string) string {
	if !shell.Mentions(command, "git") && !shell.Mentions(command, "gh") {
		return ""
	}
	mentioned := func(name string) bool { return shell.Mentions(command, name) }
	if i := slices.IndexFunc(checkoutCommands, mentioned); i >= 0 {
		return checkoutCommands[i]
	}
	return ""
}

// noteGit stores the end of HEAD's reflog in a call that may move HEAD. A hash would not be enough, since HEAD can
// come back to it.
func noteGit(ctx context.Context, repo *gitexec.Repo, call *journal.Call) {
	const remembered = 3
	if repo.HasGit() && (checkoutCommand(call.Command) != "" || shell.Mentions(call.Command, "reset")) {
		call.Reflog, call.Merging = repo.Project().History().HeadReflog(ctx, remembered), repo.History().MergeHead()
	}
}

// foreignMoves lists the moves of a call, oldest first, with a merge that it began or gave up.
func foreignMoves(ctx context.Context, history gitexec.History, before, now gitexec.Hash, call journal.Call) []move {
	moves := headMoves(ctx, history, before, now, call)
	if checkoutCommand(call.Command) == "" && call.Merging == "" {
		return moves
	}
	switch merging := history.MergeHead(); {
	case merging != "" && merging != call.Merging:
		moves = append(moves, move{from: history.MergeBase(ctx, now, merging), to: merging, command: "merge"})
	case merging == "" && call.Merging != "" && before == now:
		base := history.MergeBase(ctx, now, call.Merging)
		moves = append(moves, move{from: call.Merging, to: base, command: "merge", kind: abort})
	}
	return moves
}

// headMoves reads the moves from HEAD's reflog. Without a reflog, it goes by the call's command.
func headMoves(
	ctx context.Context, history gitexec.History, before, now gitexec.Hash, call journal.Call,
) (moves []move) {
	const mostEntries = 500
	if before == now || now == "" {
		return nil
	}
	entries, found := entriesSince(history.HeadReflog(ctx, mostEntries), before, call.Reflog)
	if !found {
		if command := checkoutCommand(call.Command); command != "" {
			return []move{{from: before, to: now, command: command}}
		}
		return nil
	}
	at, joins := before, false
	for _, entry := range slices.Backward(entries) {
		command := foreignCommand(entry.Message, call.Merging != "")
		if command == "checkout" && shell.Mentions(call.Command, "switch") { // The reflog has one word for both.
			command = "switch"
		}
		switch {
		case entry.To == at:
			continue
		case command != "" && joins: // A rebase, for one, counts only by where it ends.
			moves[len(moves)-1].to = entry.To
		case command != "":
			moves = append(moves, move{from: at, to: entry.To, command: command})
		case strings.HasPrefix(entry.Message, "reset:"):
			// The commits that it drops are the call's doing, and those that it gains are not.
			if base := history.MergeBase(ctx, at, entry.To); base != entry.To {
				moves = append(moves, move{from: base, to: entry.To, command: "reset", kind: reset})
			}
		}
		at, joins = entry.To, command != ""
	}
	return moves
}

// entriesSince returns the reflog's entries since HEAD was at before, newest first. Ended, if set, is how the
// reflog ended then.
func entriesSince(
	entries []gitexec.ReflogEntry, before gitexec.Hash, ended []gitexec.ReflogEntry,
) (_ []gitexec.ReflogEntry, found bool) {
	if before == "" {
		return entries, len(entries) > 0
	}
	if len(ended) > 0 && ended[0].To == before {
		for i := 1; i+len(ended) <= len(entries); i++ {
			if slices.Equal(entries[i:i+len(ended)], ended) {
				return entries[:i], true
			}
		}
	}
	i := slices.IndexFunc(entries, func(entry gitexec.ReflogEntry) bool { return entry.To == before })
	return entries[:max(0, i)], i > 0
}

// foreignCommand returns the command of a reflog entry that checked out others' work. It returns "" for the agent's
// own work, such as a commit. Committing a merge that was already under way brings nothing new.
func foreignCommand(message string, wasMerging bool) string {
	if strings.HasPrefix(message, "commit (merge)") && !wasMerging {
		return "merge"
	}
	command, _, _ := strings.Cut(strings.TrimPrefix(message, "initial "), " ")
	if command = strings.TrimSuffix(command, ":"); slices.Contains(checkoutCommands, command) {
		return command
	}
	return ""
}
