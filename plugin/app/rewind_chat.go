package app

import (
	"context"
	"errors"

	"timemachine/plugin/advice"
	"timemachine/plugin/chat"
	"timemachine/plugin/timeline"
)

// ChatCut says where a rewind cuts the conversation.
type ChatCut struct {
	// Before is the first message that is cut off, or 0 if the cut comes after a call within a turn.
	Before int
	// InCopy says that the conversation is the one in which the user typed the request, so that only a copy is cut.
	InCopy bool
}

// chatRewind is the conversation's part of a rewind, which follows the files'.
type chatRewind struct {
	transcript *chat.Transcript
	cut        *chat.Cut
	inCopy     bool
}

// planChatRewind finds out all that could stop it, before any file changes. It returns nil if there is nothing to cut.
func (a *App) planChatRewind(session *timeline.Session, step *timeline.Step, force bool) (_ *chatRewind, err error) {
	r := &chatRewind{inCopy: session.ID == a.options.TypedIn}
	if r.transcript, err = chat.ReadUpTo(session, step); err != nil {
		return nil, err
	}
	if r.cut, err = r.transcript.CutAt(session, step); err == nil && r.cut != nil && !r.inCopy {
		err = r.transcript.CanRewind(r.cut, force)
	}
	if err != nil || r.cut == nil {
		r.transcript.Close()
		return nil, err
	}
	return r, nil
}

func (r *chatRewind) describe() *ChatCut {
	cut := &ChatCut{InCopy: r.inCopy}
	if r.cut.Next != nil {
		cut.Before = r.cut.Next.K
	}
	return cut
}

// apply cuts the conversation. If that fails, it has restoreFiles put the files back.
func (r *chatRewind) apply(ctx context.Context, a *App, restoreFiles func() error) (_ *Resumable, err error) {
	session := r.transcript.Session
	var backup *chat.Backup
	if r.inCopy {
		session, err = r.transcript.Fork(r.cut, "")
	} else {
		backup, err = r.transcript.Rewind(ctx, r.cut)
	}
	if err == nil {
		return a.resumable(session, r.cut, backup), nil
	}
	if backErr := restoreFiles(); backErr != nil {
		return nil, advice.Errorf("Put the files back with: tm redo", "%w", errors.Join(err, backErr))
	}
	return nil, advice.Errorf(advice.Next(err), "%w; the files are as they were", err)
}
