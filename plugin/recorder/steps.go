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
	js, err := openJournals(r.store, e.Session)
	if err != nil {
		return ifNot(failed, err)
	}
	log := js.own
	startsJournal := e.Kind == Prompt || e.Kind == BeforeTool || e.Kind == AfterTool ||
		e.Kind == SessionStart && e.AfterOnly
	if log != nil && !log.Exists() && !startsJournal {
		js.own, log = nil, nil
	} else if log != nil && r.repeated(log) {
		log = nil
	}
	js.subagent, js.afterOnly, js.aside = e.Subagent, e.AfterOnly, r.aside
	var start *journal.Record
	if log != nil {
		log.Begin(e.Session, e.Agent)
		start = r.prepare(js)
		js.starting = start != nil && start.Class != journal.Read
	}
	if draft != nil {
		failed = draft.Cause(js.observe(ctx, r.manager, draft))
		err, r.lost = failed, js.lost
		if failed == nil && js.dropsErr != nil {
			cause := "files are saved, but what git commands drop is not: " + js.dropsErr.Error()
			r.notify("dropped", sentence(cause, "Check the repository with: git fsck"))
		}
	}
	if log != nil {
		r.addEventRecords(ctx, js, start, draft != nil && failed == nil, failed != nil)
		if e.Kind == SessionEnd {
			err = errors.Join(err, js.leave(ctx, r.manager.Pinner()))
		}
	}
	if r.follower != nil {
		releaseTargets(r.follower, js.own)
	}
	return errors.Join(err, js.flush())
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
func (r *recording) prepare(js *journalSet) (start *journal.Record) {
	e, log := r.event, js.own
	for _, call := range r.abandoned(log) {
		js.ending = append(js.ending, r.missedEnd(&call))
	}
	if e.Kind == Stop && e.Subagent == "" && log.InTurn {
		log.InTurn, log.Touched = false, true
	}
	if e.Kind != BeforeTool && e.Kind != AfterTool {
		return nil
	}
	if r.visiting && e.Subagent == "" {
		if id := r.typedPromptID(); id != log.PromptID {
			const prompt = "(a prompt in another repository)"
			log.Add(journal.Record{Type: journal.Prompt, Worktree: r.store.Worktree, PromptID: id, Text: prompt})
		}
	}
	if e.MissedPrompt != nil && !log.InTurn {
		prompt := clean(e.MissedPrompt(), longestText)
		log.Add(journal.Record{Type: journal.Prompt, Worktree: r.store.Worktree, Text: prompt})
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
		// A shell call whose start was missed gets all that changed since the last event.
		open.Unprotected = open.Unprotected || e.Tool.Class == journal.Shell
	}
	js.ending = append(js.ending, r.endRecord(open, &e.Tool))
	return nil
}

// typedPromptID is the id of the prompt that started the event's turn, even if a notice has come since.
func (r *recording) typedPromptID() string {
	home, err := journal.Open(r.all[0], journal.KeyOf(r.event.Session))
	if err == nil && home.NoticeID == r.event.PromptID {
		return home.PromptID
	}
	return r.event.PromptID
}

// addEventRecords writes the event's own records, after those of the changes that its snapshot showed.
func (r *recording) addEventRecords(ctx context.Context, js *journalSet, start *journal.Record, saved, failed bool) {
	e, log, worktree := r.event, js.own, r.store.Worktree
	var mark journal.Mark
	if saved {
		mark = js.now
	}
	cost := time.Since(e.Received).Microseconds()
	for _, end := range js.ending {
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
		r.markStart(start)
		log.Add(*start)
		if start.Class != journal.Read {
			r.noteStateBefore(ctx, log.Call(start.Step), js.readActivity().Hidden)
			js.subscribe()
		}
	case e.Kind == Prompt && e.Untyped:
		log.Add(journal.Record{Type: journal.Notice, Worktree: worktree, PromptID: e.PromptID})
	case e.Kind == Prompt:
		prompt := clean(e.Prompt, longestText)
		log.Add(journal.Record{Type: journal.Prompt, Worktree: worktree, PromptID: e.PromptID, Text: prompt})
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

// addRejected journals the calls that the client rejected before any hook saw them.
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
