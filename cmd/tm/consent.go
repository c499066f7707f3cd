package main

import (
	"crypto/sha256"
	"fmt"

	"timemachine/plugin/advice"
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
