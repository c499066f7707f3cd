package main

import (
	"errors"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/recorder"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
)

// changeFlags are those of every command that changes files.
type changeFlags struct {
	consent
	Patch bool `help:"Show the changes as a patch too. Piped, a dry run prints only that."`
	Tell  bool `help:"Give the agent one line that says what changed."`

	// chat, if set, is the conversation that goes back with the files.
	chat *chatRewind
}

// proposal is a plan as a command puts it to the user.
type proposal struct {
	*restore.Plan
	intent recorder.Intent
	// heading says what the plan is for, as an order: "Take back step 4".
	heading string
	// question, if set, needs a yes.
	question             string
	uncertain, conflicts []gitexec.Path
	// evenIfEmpty has it recorded although no file changes.
	evenIfEmpty bool
	name        string
	// unborn says that the repository has no commit yet.
	unborn bool
}

// change is a command that changes files.
type change struct {
	changeFlags
	// command is how the timeline shows it, and session the timeline that does.
	command, session string
	plan             func(w *recorder.Workbench) (*proposal, error)
}

// run plans, asks where that is needed, and applies. No lock is held while the user thinks.
func (c *change) run(a *app) error {
	var agreed *proposal
	for retried := false; ; {
		p, applied, err := c.attempt(a, agreed)
		switch {
		case errors.Is(err, restore.ErrChanged) && advice.CodeOf(err) == advice.StalePlan && !retried:
			retried = true
			continue
		case err != nil:
			return err
		case applied != nil || len(p.Changes) == 0 && !p.evenIfEmpty || c.dry(a):
			return c.report(a, p, applied)
		case agreed != nil:
			return errStalePlan
		}
		if err := c.report(a, p, nil); err != nil {
			return err
		}
		if _, err := c.agree(a, p.question); err != nil {
			return err
		}
		agreed = p
	}
}

func (c *change) attempt(a *app, agreed *proposal) (*proposal, *recorder.Applied, error) {
	w, err := recorder.Begin(a.ctx, a.keeper, c.session, c.command)
	if err != nil {
		return nil, nil, err
	}
	defer w.Close()
	p, err := c.plan(w)
	if err != nil {
		return nil, nil, err
	}
	p.name, p.unborn = planName(w.Present().Tree, w.Present().Head, p.Changes), w.Present().Head == ""
	if err := c.expects(p.name); err != nil {
		return nil, nil, err
	}
	p.evenIfEmpty = p.evenIfEmpty || c.chat != nil
	allowed := c.Yes || p.question == ""
	if agreed != nil {
		allowed = slices.Equal(agreed.Changes, p.Changes)
	}
	if !allowed || c.dry(a) || len(p.Changes) == 0 && !p.evenIfEmpty {
		return p, nil, nil
	}
	p.intent.Tell = c.Tell
	applied, err := w.Apply(a.ctx, p.Plan, p.intent)
	if err == nil && c.chat != nil {
		err = c.chat.apply(a, func() error { return w.Reverse(a.ctx, p.Plan) })
	}
	return p, applied, err
}

// fileJSON is a changed file in any command's JSON.
type fileJSON struct {
	Path    gitexec.Path `json:"path"`
	Change  string       `json:"change"`
	Added   *int         `json:"added,omitempty"`
	Removed *int         `json:"removed,omitempty"`
	Binary  bool         `json:"binary,omitempty"`
	Steps   []int        `json:"steps,omitempty"`
	Patch   *string      `json:"patch,omitempty"`
	// Permissions is set where they changed: "0644 to 0600".
	Permissions string `json:"permissions,omitempty"`
}

func filesJSON(changes []snapshot.Change) []fileJSON {
	files := make([]fileJSON, len(changes))
	for i, change := range changes {
		files[i] = fileJSON{Path: change.Path, Change: change.Verb(), Permissions: change.PermChange()}
	}
	return files
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
