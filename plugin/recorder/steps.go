package recorder

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// record publishes the draft, if there is one, and journals the event.
// Failed is why there is no draft although one was wanted.
func (r *recording) record(ctx context.Context, draft *snapshot.Draft, failed error) error {
	e := r.event
	if e.Kind == Snapshot && draft == nil {
		return nil
	}
	// A call is journaled even when its snapshot has used up the time.
	lockCtx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), time.Second, ErrTimeout)
	defer cancel()
	if ctx.Err() == nil {
		lockCtx = ctx
	}
	unlock, err := r.store.Lock(lockCtx, store.JournalLock)
	if err != nil {
		return ifNot(failed, err)
	}
	defer unlock()
	l, err := openLedger(r.store, e.Session)
	if err != nil {
		return ifNot(failed, err)
	}
	log := l.own
	if log != nil && !log.Exists() && !slices.Contains([]Kind{Prompt, BeforeTool, AfterTool}, e.Kind) && (!e.AfterOnly || e.Kind != SessionStart) {
		l.own, log = nil, nil
	} else if log != nil && r.repeated(log) {
		log = nil
	}
	l.subagent, l.afterOnly = e.Subagent, e.AfterOnly
	var start *journal.Record
	if log != nil {
		log.Begin(e.Session, e.Agent)
		start = r.prepare(l)
		l.starting = start != nil && start.Class != journal.Read
	}
	if draft != nil {
		failed = l.observe(ctx, r.manager, draft)
		if err = failed; failed == nil && l.dropsErr != nil {
			r.notify("dropped", sentence("files are saved, but what git commands drop is not: "+l.dropsErr.Error(), "Check the repository with: git fsck"))
		}
	}
	if log != nil {
		r.conclude(ctx, l, start, draft != nil && failed == nil, failed != nil)
		if e.Kind == SessionEnd {
			err = errors.Join(err, l.leave(ctx, r.manager))
		}
	}
	return errors.Join(err, l.flush())
}

// ifNot returns err unless an earlier failure, which is likely its cause, is already being reported.
func ifNot(earlier, err error) error {
	if earlier != nil {
		return nil
	}
	return err
}

// prepare notes which calls the event ends, so that the snapshot's changes can go to them.
// It returns the record of a call that starts.
func (r *recording) prepare(l *ledger) (start *journal.Record) {
	e, log := r.event, l.own
	for _, call := range r.abandoned(log) {
		l.ending = append(l.ending, r.missedEnd(&call))
	}
	if e.Kind == Stop && e.Subagent == "" && log.InTurn {
		log.InTurn, log.Touched = false, true
	}
	if e.Kind != BeforeTool && e.Kind != AfterTool {
		return nil
	}
	if r.visiting && e.Subagent == "" {
		if id := r.typedPromptID(); id != log.PromptID {
			log.Add(journal.Record{Type: journal.Prompt, Worktree: r.store.Worktree, PromptID: id, Text: "(a prompt in another repository)"})
		}
	}
	if e.MissedPrompt != nil && !log.InTurn {
		log.Add(journal.Record{Type: journal.Prompt, Worktree: r.store.Worktree, Text: clean(e.MissedPrompt(), longestText)})
	}
	open := r.openCall(log, &e.Tool)
	if e.Kind == BeforeTool {
		if open != nil && e.Tool.ID != "" { // The same event, sent by a second hook.
			return nil
		}
		return r.startRecord(&e.Tool)
	}
	if open == nil {
		if slices.Contains(log.Recent, e.Tool.ID) {
			return nil
		}
		late := r.startRecord(&e.Tool)
		_, baseline := log.Seen[r.store.Worktree]
		late.Step, late.Unprotected = log.NextStep(), e.Tool.Class != journal.Read && (!e.AfterOnly || !baseline)
		log.Add(*late)
		open = log.Call(late.Step)
		open.Unprotected = open.Unprotected || e.Tool.Class == journal.Shell // It is given all that changed since the last event.
	}
	l.ending = append(l.ending, r.endRecord(open, &e.Tool))
	return nil
}

// typedPromptID is the id of the prompt that started the event's turn, which a notice has not replaced.
func (r *recording) typedPromptID() string {
	home, err := journal.Open(r.all[0], journal.KeyOf(r.event.Session))
	if err == nil && home.NoticeID == r.event.PromptID {
		return home.PromptID
	}
	return r.event.PromptID
}

// conclude writes the event's own records, after those of the changes that its snapshot showed.
func (r *recording) conclude(ctx context.Context, l *ledger, start *journal.Record, saved, failed bool) {
	e, log, worktree := r.event, l.own, r.store.Worktree
	var mark journal.Mark
	if saved {
		mark = l.now
	}
	cost := time.Since(e.Received).Microseconds()
	for _, end := range l.ending {
		if call := log.Call(end.Step); call != nil && call.Class != journal.Read && call.Worktree == worktree {
			end.Mark, end.Unprotected = mark, failed
			if call.Began != 0 && end.Status != journal.Unreported {
				end.Ran = [2]int64{call.Began, r.store.FileTime()}
			}
		}
		if e.Kind == AfterTool {
			end.Cost, cost = cost, 0
		}
		log.Add(*end)
	}
	for _, call := range r.finishedTasks(log) {
		log.Add(journal.Record{Type: journal.Finished, Worktree: call.Worktree, Step: call.Step})
	}
	switch {
	case start != nil:
		start.Step, start.Mark, start.Unprotected, start.Cost = log.NextStep(), mark, failed, cost
		log.Add(*start)
		if start.Class != journal.Read {
			r.lookBefore(ctx, log.Call(start.Step), l.readRoster().Hidden)
			l.join()
		}
	case e.Kind == Prompt && e.Untyped:
		log.Add(journal.Record{Type: journal.Notice, Worktree: worktree, PromptID: e.PromptID})
	case e.Kind == Prompt:
		log.Add(journal.Record{Type: journal.Prompt, Worktree: worktree, PromptID: e.PromptID, Text: clean(e.Prompt, longestText)})
	case e.Kind == BatchEnd:
		r.addRejected(log)
	case e.Kind == SessionEnd:
		log.Add(journal.Record{Type: journal.Close, Worktree: worktree, Cleared: e.Cleared})
	}
	if (e.Kind == Prompt || e.Kind == BeforeTool) && e.TakesContext && e.Subagent == "" && len(log.ToTell) > 0 {
		r.outcome.Context = strings.Join(log.ToTell, "\n")
		log.Add(journal.Record{Type: journal.Told})
	}
}

// addRejected journals the calls that the client turned down before any hook heard of them.
func (r *recording) addRejected(log *journal.Log) {
	if len(r.event.Batch) > journal.RecentCalls/2 { // Too many to tell which are new.
		return
	}
	for _, tool := range r.event.Batch {
		if tool.Status != journal.Failed || tool.ID == "" || slices.Contains(log.Recent, tool.ID) {
			continue
		}
		tool.Paths = realPaths(r.event.Dir, tool.Paths)
		start := r.startRecord(&tool)
		start.Step = log.NextStep()
		log.Add(*start)
		log.Add(journal.Record{Type: journal.End, Worktree: start.Worktree, Step: start.Step, Status: journal.Failed})
	}
}
