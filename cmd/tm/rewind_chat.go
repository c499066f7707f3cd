package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"timemachine/plugin/advice"
	"timemachine/plugin/chat"
	"timemachine/plugin/timeline"
)

// chatRewind is the conversation's part of a rewind, which follows the files'.
type chatRewind struct {
	transcript *chat.Transcript
	cut        *chat.Cut
	// live says that it is the conversation in which the command was typed, so that only a copy may be cut.
	live   bool
	result *chatResult
}

// planChatRewind finds out all that could stop it, before any file changes. It returns nil if there is nothing to cut.
func planChatRewind(a *app, session *timeline.Session, step *timeline.Step, force bool) (_ *chatRewind, err error) {
	r := &chatRewind{live: session.ID == a.typedSession}
	if r.transcript, err = chat.ReadUpTo(session, step); err != nil {
		return nil, err
	}
	if r.cut, err = r.transcript.CutAt(session, step); err == nil && r.cut != nil && !r.live {
		err = r.transcript.CanRewind(r.cut, force)
	}
	if err != nil || r.cut == nil {
		r.transcript.Close()
		return nil, err
	}
	return r, nil
}

func (r *chatRewind) describe() string {
	where := "after that call"
	if r.cut.Next != nil {
		where = fmt.Sprintf("before message %d", r.cut.Next.K)
	}
	if r.live {
		return "A copy of the conversation ends " + where + "."
	}
	return "The conversation ends " + where + "."
}

// apply cuts the conversation. If that fails, it has takeBack put the files back.
func (r *chatRewind) apply(a *app, takeBack func() error) error {
	session := r.transcript.Session
	var backup *chat.Backup
	var err error
	if r.live {
		session, err = r.transcript.Fork(r.cut, "")
	} else {
		backup, err = r.transcript.Rewind(a.ctx, r.cut)
	}
	if err != nil {
		if backErr := takeBack(); backErr != nil {
			return advice.Errorf("Put the files back with: tm redo", "%w", errors.Join(err, backErr))
		}
		return advice.Errorf(advice.Next(err), "%w; the files are as they were", err)
	}
	if r.result = newChatResult(session, r.cut, backup); r.live && a.switches {
		return json.NewEncoder(os.Stderr).Encode(r.result) // For the mod, which switches to it.
	}
	return nil
}
