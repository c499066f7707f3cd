package main

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/recorder"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

// consent are the flags of every command that changes files or deletes records.
type consent struct {
	Yes    bool   `short:"y" help:"Do not ask."`
	DryRun bool   `short:"n" help:"Only print the plan."`
	Expect string `hidden:"" help:"Refuse unless the plan is the one that a dry run named so in its JSON."`
}

var errStalePlan = advice.StalePlan.Errorf("Look at the new plan first.", "things have changed since the plan was shown; nothing was changed")

// planName sums up all that a plan rests on.
func planName(parts ...any) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, parts...)))
}

// expects refuses a plan other than the one that --expect names.
func (c consent) expects(name string) error {
	if c.Expect != "" && c.Expect != name {
		return errStalePlan
	}
	return nil
}

// dry reports whether the command only prints its plan. As /tm it does until --yes.
func (c consent) dry(a *app) bool { return c.DryRun || a.typed && !c.Yes }

// endDryRun says, under a plan, that it was only that.
func (c consent) endDryRun(a *app) {
	switch {
	case a.JSON:
	case c.DryRun:
		a.say(view.Plain, "This was a dry run; nothing was changed.")
	case c.dry(a):
		a.say(view.Plain, "This was a dry run. To do it, add --yes.")
	}
}

// agree asks, unless --yes has answered. After a dry run, agreed is false and there is no error.
func (c consent) agree(a *app, question string) (agreed bool, err error) {
	switch {
	case c.dry(a):
		c.endDryRun(a)
		return false, nil
	case c.Yes || !a.JSON && a.confirm(a.ctx, question):
		return true, nil
	}
	return false, advice.NeedsYes.Errorf("To go ahead, add --yes.", "this needs a yes; nothing was changed")
}

// plan is what a command is about to do, for one that changes no working file.
type plan struct {
	// about is one sentence. basis is all else that the plan rests on.
	about string
	basis any
}

// preview prints the plan if the run is dry, and otherwise holds it to --expect. It reports whether the command ends here.
func (c consent) preview(a *app, dry bool, p plan) (ends bool, err error) {
	name := planName(p.about, p.basis)
	switch {
	case !dry:
		err = c.expects(name)
		return err != nil, err
	case a.JSON:
		return true, a.printJSON(map[string]any{"applied": false, "about": p.about, "plan": name})
	}
	a.say(view.Plain, "%s", p.about)
	c.endDryRun(a)
	return true, nil
}

// changeFlags are those of every command that changes files.
type changeFlags struct {
	consent
	Tell bool `help:"Give the agent one line that says what changed."`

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
	question  string
	uncertain []gitexec.Path
	// evenIfEmpty has it recorded although no file changes.
	evenIfEmpty bool
	name        string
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
	for {
		p, applied, err := c.attempt(a, agreed)
		switch {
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
	p.name = planName(w.Present().Tree, w.Present().Head, p.Changes)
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
}

func filesJSON(changes []snapshot.Change) []fileJSON {
	files := make([]fileJSON, len(changes))
	for i, change := range changes {
		files[i] = fileJSON{Path: change.Path, Change: change.Verb()}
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

func (c *change) report(a *app, p *proposal, applied *recorder.Applied) error {
	notes := p.Notes
	if applied != nil {
		notes = append(notes, applied.Notes...)
	}
	if a.JSON {
		result := map[string]any{
			"applied": applied != nil, "files": filesJSON(p.Changes), "skipped": orEmpty(p.Skipped),
			"uncertain": orEmpty(p.uncertain), "notes": orEmpty(notes), "plan": p.name,
		}
		if applied != nil {
			result["replaced"], result["step"] = applied.Replaced, applied.Step
		}
		if applied != nil && c.chat != nil {
			result["chat"] = c.chat.result
		}
		return a.printJSON(result)
	}
	limit := math.MaxInt
	if applied != nil || a.typed {
		limit = 20
	}
	switch {
	case len(p.Changes) == 0:
		a.say(view.Plain, "%s: no file needs to change.", p.heading)
	case applied != nil:
		a.say(view.Prompt, "%s: %s changed.", p.heading, text.Count(len(p.Changes), "file"))
	default:
		a.say(view.Prompt, "%s: %s would change.", p.heading, text.Count(len(p.Changes), "file"))
	}
	a.print(view.Plan(p.Changes, applied != nil, limit)...)
	a.print(view.LeftOut("Cannot be brought back, and left as they are:", p.Skipped, limit)...)
	if len(p.uncertain) > 0 {
		a.say(view.Warn, "Uncertain: someone other than the agent may have changed %s.", text.Names(p.uncertain))
	}
	for _, note := range notes {
		sentence, command, hasCommand := strings.Cut(note, "\n")
		if a.say(view.Warn, "%s", sentence); hasCommand {
			a.print(view.Row{{Text: "  "}, {Text: command, Tone: view.Command}})
		}
	}
	if c.chat != nil && applied == nil {
		a.say(view.Plain, "%s", strings.Replace(c.chat.describe(), " ends ", " would end ", 1))
	} else if c.chat != nil {
		defer func() { _ = c.chat.result.print(a, "%s", c.chat.describe()) }()
	}
	switch {
	case len(p.Changes) == 0 && (c.chat == nil || applied != nil):
	case applied != nil && p.intent.TakesBack != nil && applied.Step > 0:
		a.print(view.Hint("Take this back with", a.command("revert %d", applied.Step)))
	case applied != nil && p.intent.TakesBack != nil:
		a.print(view.Hint("Take this back with", "tm restore "+applied.Replaced.String()))
	case applied != nil:
		a.print(view.Hint("Take this back with", "tm redo"))
	default:
		c.endDryRun(a)
	}
	return nil
}
