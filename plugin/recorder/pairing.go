package recorder

import (
	"fmt"
	"slices"
	"time"

	"timemachine/plugin/journal"
)

// mostOpenCalls bounds the calls that wait for an end which a client never sends.
const mostOpenCalls = 48

// repeated reports whether the event has already come through another hook. It skips a call with an id, since the
// id shows that.
func (r *recording) repeated(log *journal.Log) bool {
	const remembered, together = 32, 500 * time.Millisecond
	e := r.event
	if e.Kind != Prompt && (e.Kind != BeforeTool && e.Kind != AfterTool || e.Tool.ID != "") {
		return false
	}
	about := fmt.Sprint(e.Kind, e.Stamp, e.PromptID, e.Tool.Paths)
	sign := journal.SignOf(about, e.Tool.Command+e.Tool.Target+e.Prompt)
	if e.Stamp != "" && slices.Contains(log.Heard, sign) {
		return true
	}
	// Without a stamp, a repeat differs from the same thing done again only by coming at once.
	sameAsLast := len(log.Heard) > 0 && log.Heard[len(log.Heard)-1] == sign
	atOnce := e.Received.Sub(time.UnixMilli(log.HeardAt)) < together
	if sameAsLast && atOnce && (e.Kind != Prompt || log.InTurn && log.AtPrompt) {
		return true
	}
	log.Heard = append(log.Heard[max(0, len(log.Heard)+1-remembered):], sign)
	log.HeardAt = time.Now().UnixMilli()
	return false
}

// openCall finds the call that a tool event is about. Without an id, that is the latest one like it,
// which is opened again if another call has closed it meanwhile.
func (r *recording) openCall(log *journal.Log, tool *Tool) *journal.Call {
	var latest *journal.Call
	sign := uint32(0)
	if tool.ID == "" {
		sign = journal.SignOf(tool.Name, r.target(tool))
	}
	for i, call := range slices.Backward(log.Open) {
		if call.Ended || call.ID != tool.ID || call.Tool != tool.Name || call.Subagent != r.event.Subagent {
			continue
		} else if tool.ID != "" || call.Sign == sign {
			return &log.Open[i]
		} else if latest == nil {
			latest = &log.Open[i]
		}
	}
	for i, call := range slices.Backward(log.Lapsed) {
		if r.event.Kind == AfterTool && tool.ID == "" && call.Sign == sign {
			call.Unprotected = true
			log.Open, log.Lapsed = append(log.Open, call), slices.Delete(log.Lapsed, i, i+1)
			return log.Call(call.Step)
		}
	}
	return latest
}

// missedEnd closes a call whose end never came, with what the agent's own log says of it.
func (r *recording) missedEnd(call *journal.Call) *journal.Record {
	if r.event.MissedEnds != nil {
		for _, tool := range slices.Backward(r.event.MissedEnds()) {
			tool.Paths = realPaths(r.event.Dir, tool.Paths)
			if journal.SignOf(tool.Name, r.target(&tool)) == call.Sign {
				end := r.endRecord(call, &tool)
				end.Uncertain = true
				return end
			}
		}
	}
	return &journal.Record{Type: journal.End, Worktree: call.Worktree, Step: call.Step, Status: journal.Unreported}
}

// abandoned returns the open calls that, going by the event, will never report their end.
func (r *recording) abandoned(log *journal.Log) (calls []journal.Call) {
	e := r.event
	endsOwnCalls := slices.Contains([]Kind{Prompt, Command, BatchEnd, Stop}, e.Kind)
	// A subagent that its parent was waiting for is interrupted with it, and sends nothing more.
	endsAll := e.Kind == SessionEnd || endsOwnCalls && e.Subagent == "" &&
		slices.ContainsFunc(log.Open, func(c journal.Call) bool { return c.Delegates && c.Subagent == "" })
	for i, call := range log.Open {
		own := call.Subagent == e.Subagent
		crowdedOut := e.Kind == BeforeTool && i < len(log.Open)-mostOpenCalls
		superseded := e.Kind == BeforeTool && own && call.ID == ""
		if !call.Ended && (endsAll || own && endsOwnCalls || crowdedOut || superseded) {
			calls = append(calls, call)
		}
	}
	return calls
}

// finishedTasks are the background commands that the event shows to have ended.
func (r *recording) finishedTasks(log *journal.Log) []journal.Call {
	e := r.event
	return slices.DeleteFunc(slices.Clone(log.Running), func(call journal.Call) bool {
		listed := e.Running == nil || slices.Contains(e.Running, call.Task)
		return e.Kind != SessionEnd && listed && !slices.Contains(e.Finished, call.Task)
	})
}
