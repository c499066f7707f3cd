package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/hooks"
	"timemachine/hooks/wire"
	"timemachine/plugin/advice"
	"timemachine/plugin/chat"
	"timemachine/plugin/fork"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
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

// forking is one fork in the making.
type forking struct {
	*fork.Fork
	// Session is the copy of the conversation, if there is one, and Resume the command for it.
	Session string   `json:"session,omitempty"`
	Resume  string   `json:"resume,omitempty"`
	Notes   []string `json:"notes"`
	// Exit and Log are those of the agent's run.
	Exit *int   `json:"exit,omitempty"`
	Log  string `json:"log,omitempty"`

	agent   *hooks.Agent
	program string
}

func (c *forkCmd) Run(a *app) error {
	k, err := a.open()
	switch {
	case err != nil:
		return err
	case c.Remove != "":
		return c.remove(a)
	case c.ID == "" && c.Name == "":
		return listForks(a)
	case c.ID == "" || c.Name == "" || (c.Prompt == "") != (len(c.Agent) == 0) || len(c.Agent) == 0 && len(a.afterDashes) > 0:
		return usageError{advice.Errorf("See: tm fork --help", "fork needs a step and --name; --agent and --prompt go together")}
	}
	forks, err := c.plan(a)
	if err != nil {
		return err
	}
	point, err := a.resolve(c.ID)
	if err != nil {
		return err
	}
	from, err := point.Snapshot(a.ctx)
	if err != nil {
		return err
	}
	about := fmt.Sprintf("This would make %s from %s, in %s.", text.Count(len(forks), "fork"), c.ID, text.Name(forks[0].Dir))
	if ends, err := c.preview(a, c.dry(a), plan{about, from.Commit}); ends {
		return err
	}
	for _, f := range forks {
		if err := f.Make(a.ctx, k, from, func() error { return f.wire(a, point) }); err != nil {
			return err
		}
		f.copyConversation(point)
	}
	behind, err := fork.LeftBehind(a.ctx, k, from, hookFiles(k.Repo.Root))
	if err != nil {
		return err
	}
	if !a.JSON {
		printForks(a, forks, from, behind)
	}
	runErr := c.runAgents(a, forks, point)
	if a.JSON {
		err = a.printJSON(map[string]any{"forks": forks, "ignored": orEmpty(behind), "leftOut": from.LeftOutList()})
	}
	return errors.Join(runErr, err)
}

// plan checks every name, folder and agent before anything is made.
func (c *forkCmd) plan(a *app) (forks []*forking, err error) {
	for i := range max(1, len(c.Agent)) {
		f, suffix := &forking{Notes: []string{}}, ""
		if len(c.Agent) > 0 {
			if f.agent, f.program, err = findProgram(c.Agent[i]); err != nil {
				return nil, err
			}
		}
		if len(c.Agent) > 1 {
			if suffix = "-" + f.agent.Name; slices.Contains(c.Agent[:i], c.Agent[i]) {
				suffix += fmt.Sprint("-", i+1)
			}
		}
		dir := ""
		if c.Dir != "" {
			dir = a.abs(c.Dir) + suffix
		}
		if f.Fork, err = fork.Plan(a.ctx, a.keeper, c.Name+suffix, dir); err != nil {
			return nil, err
		}
		forks = append(forks, f)
	}
	return forks, nil
}

func hookFiles(root string) func(path string) bool {
	installed := wire.Site{Root: root}.Hooks()
	return func(path string) bool {
		return slices.ContainsFunc(installed, func(hook wire.Hook) bool { return hook.File == path })
	}
}

// wire gives the fork the hooks that the project has, and those of the agents that will work there.
func (f *forking) wire(a *app, point *timeline.Point) error {
	site, installed := wire.Site{Root: f.Dir, Personal: true}, wire.Site{Root: a.keeper.Repo.Root}.Hooks()
	var items []*wire.Item
	for _, agent := range hooks.Agents() {
		if f.agent != nil && f.agent.Name == agent.Name || point.Session != nil && point.Session.Agent == agent.Name ||
			slices.ContainsFunc(installed, func(hook wire.Hook) bool { return hook.Agent.Name == agent.Name }) {
			item := site.Provide(&agent)
			if item.Apply(); item.Result == wire.LeftAlone {
				f.Notes = append(f.Notes, fmt.Sprintf("%s is not recorded there: %s.", agent.Title, item.Note))
			}
			items = append(items, item)
		}
	}
	return site.Exclude(filepath.Join(a.keeper.Repo.CommonDir, "info", "exclude"), items, false)
}

func (f *forking) copyConversation(point *timeline.Point) {
	if point.Step == nil || point.Step.Kind == timeline.Baseline || f.agent != nil && f.agent.Name != point.Session.Agent {
		return
	}
	t, err := chat.ReadUpTo(point.Session, point.LastCall())
	var copied *chat.Session
	if err == nil {
		defer t.Close()
		if err = errors.New("it does not hold that step"); t.AfterCalls() != nil {
			copied, err = t.Fork(t.AfterCalls(), f.Dir)
		}
	}
	if err != nil {
		f.Notes = append(f.Notes, "The conversation did not come along: "+err.Error()+".")
		return
	}
	f.Session, f.Resume = copied.ID, "cd "+text.Shell(f.Dir)+" && "+copied.Resume()
}

func printForks(a *app, forks []*forking, from *snapshot.Snapshot, behind []gitexec.Path) {
	for _, f := range forks {
		a.print(view.Row{{Text: "Fork " + f.Name, Tone: view.Prompt}, {Text: " is in " + text.Name(f.Dir) + ", on " + f.Branch}})
		for _, note := range f.Notes {
			a.say(view.Warn, "%s", note)
		}
	}
	left := from.LeftOutList()
	for _, path := range behind {
		left = append(left, snapshot.LeftOut{Path: path, Reason: snapshot.Ignored})
	}
	a.print(view.LeftOut("These did not come along:", left, 10)...)
	if f := forks[0]; f.agent == nil {
		a.print(nil, view.Hint("Go on there", cmp.Or(f.Resume, "cd "+text.Shell(f.Dir))), view.Hint("Adopt its files later", "tm restore "+f.Name))
	}
}

func listForks(a *app) error {
	forks := fork.List(a.keeper.Store)
	if a.JSON {
		return a.printJSON(map[string]any{"forks": forks})
	}
	for _, f := range forks {
		where := text.Name(f.Dir)
		if f.Saved != "" {
			where = "removed; saved as " + f.Saved
		}
		a.print(view.Row{{Text: view.Pad(f.Name, 16) + "  ", Tone: view.Prompt}, {Text: view.Pad(text.Age(f.Made), 16), Tone: view.Dim}, {Text: where}})
	}
	a.print(view.Hint("Make one", "tm fork <step> --name <name>"))
	return nil
}

func (c *forkCmd) remove(a *app) error {
	f := fork.Find(a.keeper.Store, c.Remove)
	if f == nil || f.Saved != "" {
		return advice.NotFound.Errorf("See them with: tm fork", "there is no fork called %s to remove", text.Name(c.Remove))
	} else if f.Dir == a.keeper.Repo.Root && f.Stands() {
		return advice.Errorf("Run this in "+text.Name(a.keeper.Repo.Home())+".", "this is fork %s's own folder", f.Name)
	}
	unsaved, err := f.Unsaved(a.ctx, hookFiles(f.Dir))
	switch {
	case err != nil:
		return err
	case len(unsaved) > 0 && !c.Discard:
		return advice.NotSaved.Errorf("Move them elsewhere, or add --discard to delete them.", "no snapshot holds %s in fork %s; nothing was removed", text.Names(unsaved), f.Name)
	}
	about, stands := fmt.Sprintf("This would save fork %s and delete %s.", f.Name, text.Name(f.Dir)), f.Stands()
	if !stands {
		about = fmt.Sprintf("Fork %s is no longer at %s. This would save its last state, and delete no file.", f.Name, text.Name(f.Dir))
	}
	if ends, err := c.preview(a, c.dry(a), plan{about, unsaved}); ends {
		return err
	}
	if err := f.Remove(a.ctx, a.keeper); err != nil {
		return err
	} else if a.JSON {
		return a.printJSON(map[string]any{"removed": f, "discarded": orEmpty(unsaved)})
	}
	if a.say(view.Plain, "Removed fork %s. Its files are saved as %s.", f.Name, f.Saved); f.Branch != "" {
		a.say(view.Plain, "The branch %s has new commits or is checked out, and stays.", f.Branch)
	}
	if !stands && store.Exists(f.Dir) {
		a.say(view.Warn, "%s is no longer that fork, and was left as it is.", text.Name(f.Dir))
	}
	a.print(view.Hint("Adopt them here", "tm restore "+f.Name))
	return nil
}
