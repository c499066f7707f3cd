package view

import (
	"fmt"
	"time"

	"timemachine/plugin/check"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
)

// Feed is what Claude Code's status entry, pane and toasts show.
type Feed struct {
	Status string    `json:"status"`
	Rows   []FeedRow `json:"rows"`
	Toasts []string  `json:"toasts"`
	// Cursor, passed back, limits the toasts to newer ones.
	Cursor string `json:"cursor"`
	// Watch are the files that have to change for the feed to change.
	Watch []string `json:"watch"`
}

// FeedRow is a line of the pane.
type FeedRow struct {
	Text string `json:"text"`
	Tone Tone   `json:"tone"`
}

// OffFeed is the feed of a folder where nothing can be recorded.
func OffFeed(why error, watch ...string) *Feed {
	return &Feed{Status: "not recording: " + text.Line(why.Error()), Rows: []FeedRow{}, Toasts: []string{}, Cursor: "0", Watch: watch}
}

// NewFeed shows the last rows of a session. It starts no process.
func NewFeed(s *store.Store, id string, columns, rows int, after string) (*Feed, error) {
	key := journal.KeyOf(id)
	log, err := journal.Open(s, key)
	if err != nil {
		return nil, err
	}
	session, err := timeline.Load(s, id)
	if err != nil {
		return nil, err
	}
	f := &Feed{Rows: []FeedRow{}, Toasts: []string{}, Watch: []string{journal.Path(s, key), s.FailurePath(), s.OffMarker(), snapshot.CachePath(s)}}
	f.Watch = append(f.Watch, verdict.Path(s), s.Repo.Abs(check.File))
	verdicts := verdict.Present(s)
	all := Timeline(session, nil, verdicts, columns)
	for _, row := range all[max(0, len(all)-rows):] {
		f.Rows = append(f.Rows, FeedRow{Text: row.Render(false), Tone: row.Tone()})
	}

	failure, failing := s.LastFailure()
	state := "recording"
	if store.Exists(s.OffMarker()) {
		state, failing = "not recording: timemachine.enabled is false", false
	} else if failing {
		state = "not recording: " + failure.Cause
	}
	f.Status = fmt.Sprintf("step %d · %s", log.Steps, text.Count(snapshot.Count(s), "snapshot"))
	if log.Calls > 0 {
		f.Status += fmt.Sprintf(" · %d ms a call", max(1, (time.Duration(log.Cost/int64(log.Calls))*time.Microsecond).Milliseconds()))
	}
	ends := session.TurnEnds(s.Worktree)
	if verdicts.Check.Command != "" && len(ends) > 0 {
		f.Status += " · " + string(verdicts.Of(ends[len(ends)-1].After.ID, ends[len(ends)-1].After.Tree))
	}
	f.Status += " · " + state

	f.Cursor = fmt.Sprintf("%d %t %d", session.Records, failing, verdicts.Latest().UnixMicro())
	var seen int
	var wasFailing bool
	var judged int64
	if n, _ := fmt.Sscanf(after, "%d %t %d", &seen, &wasFailing, &judged); n > 0 {
		if failing && !wasFailing {
			f.Toasts = append(f.Toasts, "Recording is failing: "+failure.Cause+": /tm status")
		}
		f.Toasts = append(f.Toasts, alerts(session, seen)...)
		f.Toasts = append(f.Toasts, breaks(ends, verdicts, judged)...)
	}
	return f, nil
}

// breaks tells of each turn that is known to have broken the check only since a time, in unix microseconds.
func breaks(ends []*timeline.Step, verdicts *verdict.Ledger, since int64) (toasts []string) {
	for i := 1; i < len(ends); i++ {
		before, after := verdicts.Record(ends[i-1].After.Tree), verdicts.Record(ends[i].After.Tree)
		if before != nil && after != nil && before.Verdict == verdict.Pass && after.Verdict == verdict.Fail &&
			max(before.Time.UnixMicro(), after.Time.UnixMicro()) > since {
			toasts = append(toasts, fmt.Sprintf("The turn that ended at step %d broke the check: /tm bisect", ends[i].N))
		}
	}
	return toasts
}

// alerts are the steps worth interrupting the user for, among those with records after seq.
func alerts(session *timeline.Session, seq int) (toasts []string) {
	for _, step := range session.Steps {
		if step.Seq <= seq {
			continue
		}
		if step.Lost > 0 && step.Kind == timeline.Tool {
			toasts = append(toasts, fmt.Sprintf("Step %d deleted %s that git never had: /tm revert %d", step.N, text.Count(step.Lost, "file"), step.N))
		}
		if step.TurnedRed {
			toasts = append(toasts, fmt.Sprintf("Tests turned red at step %d (%d failed): /tm why %d", step.N, step.Tests.Failed, step.N))
		}
	}
	return toasts
}
