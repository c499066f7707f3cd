package main

import (
	"cmp"
	"time"

	"timemachine/plugin/advice"
	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type forkCmd struct {
	ID      string        `arg:"" optional:"" help:"The step to go on from. Without one, the forks are listed."`
	Name    string        `placeholder:"X" help:"The fork's name, which then serves as an id."`
	Dir     string        `placeholder:"DIR" help:"Its folder; by default one beside the project's."`
	Agent   []string      `placeholder:"NAME" help:"Run this agent there. Repeatable, for a fork each."`
	Prompt  string        `placeholder:"TEXT" help:"What to ask of it."`
	Timeout time.Duration `default:"30m" help:"How long it may run."`
	Remove  string        `placeholder:"X" help:"Save that fork's state, and delete its folder."`
	Discard bool          `help:"Remove it although it has files that no snapshot holds."`
	consent
}

func (*forkCmd) Help() string {
	return `Makes a worktree on a new branch with that step's files, and a copy of the
conversation up to it. An agent may edit files there, and do more only if
you pass it the flags after --.

Examples:

  tm fork 12 --name retry
  tm fork 12 --name b --agent codex --prompt 'Try it without the cache'
  tm fork --remove retry`
}

func (c *forkCmd) Run(in *invocation) error {
	agentHalfGiven := (c.Prompt == "") != (len(c.Agent) == 0) || len(c.Agent) == 0 && len(in.afterDashes) > 0
	switch {
	case c.Remove != "":
		return c.remove(in)
	case c.ID == "" && c.Name == "":
		return listForks(in)
	case c.ID == "" || c.Name == "" || agentHalfGiven:
		return advice.Usage.Errorf("See: tm fork --help",
			"fork needs a step and --name; --agent and --prompt go together")
	}
	p, err := in.app.PlanFork(in.ctx, app.ForkRequest{ID: c.ID, Name: c.Name, Dir: c.Dir, Agents: c.Agent})
	if err != nil {
		return err
	}
	if len(c.Agent) == 0 || c.dry(in) {
		return carryOut(in, c.consent, p, func(made *app.NewForks) { printNewForks(in, made) })
	}
	in.warnOf(p.Plan)
	made, err := p.Apply(in.ctx, c.Expect)
	if err != nil {
		return err
	}
	if !in.JSON {
		printNewForks(in, made)
	}
	err = in.app.RunAgents(in.ctx, made, app.AgentTask{Prompt: c.Prompt, Timeout: c.Timeout, Args: in.afterDashes})
	return cmp.Or(err, in.report(made, func() { printAgentWork(in, made) }))
}

func printNewForks(in *invocation, made *app.NewForks) {
	for _, f := range made.Forks {
		where := " is in " + text.Name(f.Dir) + ", on " + f.Branch
		in.print(view.Row{{Text: "Fork " + f.Name, Tone: view.Prompt}, {Text: where}})
		for _, note := range f.Notes {
			in.say(view.Warn, "%s", note)
		}
	}
	in.print(view.LeftOut("These did not come along:", made.LeftBehind(), 10)...)
	in.gapBeforeHints(made)
}

func printAgentWork(in *invocation, made *app.NewForks) {
	for _, f := range made.Forks {
		work := f.Work
		if work == nil {
			continue
		}
		in.print(nil)
		in.say(view.Plain, "%s made %s in %s, and changed %s.",
			work.Agent, text.Count(work.Calls, "call"), view.Seconds(f.Seconds), text.Count(work.Files, "file"))
		if work.Calls == 0 && work.Files > 0 {
			in.say(view.Warn, "Its calls were not recorded, only how it left the files. %s", work.Trust)
		}
		in.print(view.Hint("What it said", text.Name(f.Log)))
	}
	in.gapBeforeHints(made)
}

func listForks(in *invocation) error {
	list, err := in.app.Forks(in.ctx)
	if err != nil {
		return err
	}
	return in.report(list, func() {
		for _, f := range list.Forks {
			where := text.Name(f.Dir)
			if f.Saved != "" {
				where = "removed; saved as " + f.Saved
			}
			name, age := view.Pad(f.Name, 16)+"  ", view.Pad(text.Age(f.Made), 16)
			in.print(view.Row{{Text: name, Tone: view.Prompt}, {Text: age, Tone: view.Dim}, {Text: where}})
		}
	})
}

func (c *forkCmd) remove(in *invocation) error {
	p, err := in.app.PlanRemoveFork(in.ctx, c.Remove, c.Discard)
	if err != nil {
		return err
	}
	return carryOut(in, c.consent, p, func(r *app.RemovedFork) {
		f := r.Removed
		in.say(view.Plain, "Removed fork %s. Its files are saved as %s.", f.Name, f.Saved)
		if f.Branch != "" {
			in.say(view.Plain, "The branch %s has new commits or is checked out, and stays.", f.Branch)
		}
		if r.Replaced {
			in.say(view.Warn, "%s is no longer that fork, and was left as it is.", text.Name(f.Dir))
		}
	})
}
