package recorder

import (
	"context"
	"errors"
	"slices"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/internal/recordcopy"
	"timemachine/plugin/journal"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

// rescueRecords brings back the record of the agent's projects, where it has been deleted or rewritten. It returns
// false if it ran out of time. Nothing may be recorded then, since that would start a new record.
func rescueRecords(ctx context.Context, event *Event, outcome *Outcome) (inTime bool) {
	effort := recordcopy.Watchful
	isCall := event.Kind == BeforeTool || event.Kind == AfterTool
	if event.Kind == BatchEnd || isCall && event.Tool.Class == journal.Read {
		effort = recordcopy.Glance
	}
	event.opened = map[string]*store.Store{}
	for _, dir := range slices.Compact(append([]string{event.Dir, event.ProjectDir}, event.OtherRoots...)) {
		if dir == "" {
			continue
		}
		opened, err := recordcopy.RescueOrOpen(ctx, dir, effort)
		if event.opened[dir] = opened; opened == nil {
			clear(event.opened) // A rescue may have moved the record of an earlier folder too.
		}
		if err != nil && ctx.Err() != nil {
			outcome.Unfinished = append(outcome.Unfinished, dir)
			outcome.Notices = append(outcome.Notices, Notice{Cause: "rescuing", Text: "this call is not protected: " +
				"the record was deleted or rewritten, and tm is bringing it back in the background. See: tm status"})
			return false
		} else if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			notice := Notice{Cause: withoutNumbers(cause), Text: sentence(cause, advice.Next(err))}
			outcome.Notices = append(outcome.Notices, notice)
		}
	}
	return true
}

// tellOfRecordCopy passes on what has happened to the copy of the record, also in other processes.
func (r *recording) tellOfRecordCopy() {
	if r.finishing || r.event.Kind == SessionEnd { // Nobody would see it.
		return
	}
	if news := recordcopy.TakeNews(r.store); news != "" {
		r.notify(news+r.event.Received.String(), news)
	}
	if r.event.Kind != Prompt {
		return
	}
	if failure, failed := recordcopy.LastFailure(r.store); failed {
		r.warnOfNoCopy(failure)
	}
}

// copyRecord brings the copy of the record up to date, before a call that endangers .git or rewrites refs.
func (r *recording) copyRecord(ctx context.Context) {
	switch err := recordcopy.SaveNow(ctx, r.manager); {
	case errors.Is(err, ErrTimeout):
		r.warnOfNoCopy(store.Failure{Cause: "there was no time before this call", Next: "Raise timemachine.timeout."})
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "\n")
		r.warnOfNoCopy(store.Failure{Cause: text.Line(cause), Next: advice.Next(err)})
	}
}

func (r *recording) warnOfNoCopy(failure store.Failure) {
	const lead = "the record and unpushed commits could not be copied, so the latest would go with .git: "
	r.notify("record copy "+withoutNumbers(failure.Cause), sentence(lead+failure.Cause, failure.Next))
}
