package main

import (
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/app"
	"timemachine/plugin/view"
)

// consent are the flags of every command that changes files or deletes records.
type consent struct {
	Yes    bool   `short:"y" help:"Do not ask."`
	DryRun bool   `short:"n" help:"Only print the plan."`
	Expect string `hidden:"" help:"Refuse unless the plan is the one that a dry run named so in its JSON."`
}

// dry reports whether the command only prints its plan. As /tm it does until --yes.
func (c consent) dry(in *invocation) bool { return c.DryRun || in.typed && !c.Yes }

// unasked is the consent for what loses nothing, so that /tm needs no --yes for it.
func (c consent) unasked() consent {
	c.Yes = true
	return c
}

// endDryRun says, under a plan, that it was only that.
func (c consent) endDryRun(in *invocation) {
	switch {
	case in.JSON:
	case c.DryRun:
		in.say(view.Plain, "This was a dry run; nothing was changed.")
	case c.dry(in):
		in.say(view.Plain, "This was a dry run. To do it, add --yes.")
	}
}

// agree asks, unless --yes has answered. After a dry run, agreed is false and there is no error.
func (c consent) agree(in *invocation, question string) (agreed bool, err error) {
	switch {
	case c.dry(in):
		c.endDryRun(in)
		return false, nil
	case c.Yes || !in.JSON && in.confirm(in.ctx, question):
		return true, nil
	}
	return false, advice.NeedsYes.Errorf("To go ahead, add --yes.", "this needs a yes; nothing was changed")
}

// carryOut prints the plan if the run is dry. Otherwise it applies the plan, and has word print the result.
func carryOut[R app.Result](in *invocation, c consent, p *app.Planned[*app.Plan, R], word func(R)) error {
	defer p.Close()
	if c.dry(in) {
		return c.printPlan(in, p.Plan)
	}
	in.warnOf(p.Plan)
	result, err := p.Apply(in.ctx, c.Expect)
	if err != nil {
		return err
	}
	return in.report(result, func() { word(result) })
}

func (c consent) printPlan(in *invocation, plan *app.Plan) error {
	return in.report(plan, func() {
		in.say(view.Plain, "%s", plan.About)
		if plan.Check != nil {
			in.indented(view.Plain, "  ", strings.TrimSpace(plan.Check.Setup+"\n"+plan.Check.Command))
		} else {
			c.endDryRun(in)
		}
	})
}
