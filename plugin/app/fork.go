package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"timemachine/hooks"
	"timemachine/hooks/wire"
	"timemachine/plugin/advice"
	"timemachine/plugin/chat"
	"timemachine/plugin/fork"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

// Forks lists the forks.
type Forks struct {
	Forks []*fork.Fork `json:"forks"`
	Advice
}

// Forks lists the repository's, removed ones too.
func (a *App) Forks(ctx context.Context) (*Forks, error) {
	m, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	return &Forks{Forks: fork.List(m.Store), Advice: a.advise(Hint{"Make one", "tm fork <step> --name <name>"})}, nil
}

// ForkRequest asks for worktrees that go on from a step.
type ForkRequest struct {
	ID, Name string
	// Dir is the fork's folder; by default one beside the project's.
	Dir string
	// Agents will work there, each in a fork of its own.
	Agents []string
}

// NewFork is a fork that has just been made.
type NewFork struct {
	*fork.Fork
	// Session is the copy of the conversation, if there is one, and Resume the command for it.
	Session string   `json:"session,omitempty"`
	Resume  string   `json:"resume,omitempty"`
	Notes   []string `json:"notes"`
	// Exit and Log are those of the agent's run.
	Exit *int   `json:"exit,omitempty"`
	Log  string `json:"log,omitempty"`

	// Work is what the agent did, once it has run.
	Work *AgentWork `json:"-"`

	agent   *hooks.Agent
	program string
}

// NewForks are the forks of one request.
type NewForks struct {
	Forks []*NewFork `json:"forks"`
	// Ignored and LeftOut did not come along.
	Ignored []Path    `json:"ignored"`
	LeftOut []LeftOut `json:"leftOut"`
	Advice

	id    string
	point *timeline.Point
}

// LeftBehind is all that did not come along, with the reasons.
func (f *NewForks) LeftBehind() []LeftOut {
	left := slices.Clone(f.LeftOut)
	for _, path := range f.Ignored {
		left = append(left, LeftOut{Path: path, Reason: snapshot.Ignored})
	}
	return left
}

// PlanFork plans to make a worktree on a new branch, with a step's files and a copy of the conversation up to it.
func (a *App) PlanFork(ctx context.Context, request ForkRequest) (*Planned[*Plan, *NewForks], error) {
	m, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	forks, err := a.nameForks(ctx, request)
	if err != nil {
		return nil, err
	}
	point, err := a.resolve(ctx, request.ID)
	if err != nil {
		return nil, err
	}
	from, err := point.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	first := forks[0]
	about := fmt.Sprintf("This would make %s from %s, in %s.",
		text.Count(len(forks), "fork"), request.ID, text.Name(first.Dir))
	return planned(a, about, from.Commit, func(ctx context.Context) (*NewForks, error) {
		for _, f := range forks {
			if err := f.Make(ctx, m, from, func() error { return f.addHooks(m, point) }); err != nil {
				return nil, err
			}
			f.copyConversation(point)
		}
		ignored, err := fork.LeftBehind(ctx, m, from, isHookFile(m.Repo.Root))
		if err != nil {
			return nil, err
		}
		made := &NewForks{
			Forks: forks, Ignored: orEmpty(ignored), LeftOut: from.LeftOutList(), id: request.ID, point: point,
		}
		if first.agent == nil {
			made.Hints = []Hint{
				{"Go on there", cmp.Or(first.Resume, "cd "+text.Shell(first.Dir))},
				{"Adopt its files later", "tm restore " + first.Name},
			}
		}
		return made, nil
	}), nil
}

// nameForks checks every name, folder and agent before anything is made.
func (a *App) nameForks(ctx context.Context, request ForkRequest) (forks []*NewFork, err error) {
	agents := request.Agents
	for i := range max(1, len(agents)) {
		f, suffix, dir := &NewFork{Notes: []string{}}, "", ""
		if len(agents) > 0 {
			if f.agent, f.program, err = findProgram(agents[i]); err != nil {
				return nil, err
			}
		}
		if len(agents) > 1 {
			suffix = "-" + f.agent.Name
			if slices.Contains(agents[:i], agents[i]) {
				suffix += fmt.Sprint("-", i+1)
			}
		}
		if request.Dir != "" {
			dir = a.abs(request.Dir) + suffix
		}
		if f.Fork, err = fork.Plan(ctx, a.manager, request.Name+suffix, dir); err != nil {
			return nil, err
		}
		forks = append(forks, f)
	}
	return forks, nil
}

// isHookFile returns a test for the settings files in which a project has tm's hooks.
func isHookFile(root string) func(path string) bool {
	installed := wire.Site{Root: root}.Hooks()
	return func(path string) bool {
		return slices.ContainsFunc(installed, func(hook wire.Hook) bool { return hook.File == path })
	}
}

// addHooks gives the fork the hooks that the project has, and those of the agents that will work there.
func (f *NewFork) addHooks(m *snapshot.Manager, point *timeline.Point) error {
	wanted := map[string]bool{}
	for _, hook := range (wire.Site{Root: m.Repo.Root}).Hooks() {
		wanted[hook.Agent.Name] = true
	}
	if f.agent != nil {
		wanted[f.agent.Name] = true
	}
	if point.Session != nil {
		wanted[point.Session.Agent] = true
	}
	site := wire.Site{Root: f.Dir, Personal: true}
	var items []*wire.Item
	for _, agent := range hooks.Agents() {
		if !wanted[agent.Name] {
			continue
		}
		item := site.Provide(&agent)
		item.Apply()
		if item.Result == wire.LeftAlone {
			f.Notes = append(f.Notes, fmt.Sprintf("%s is not recorded there: %s.", agent.Title, item.Note))
		}
		items = append(items, item)
	}
	return site.Exclude(filepath.Join(m.Repo.CommonDir, "info", "exclude"), items, false)
}

func (f *NewFork) copyConversation(point *timeline.Point) {
	if point.Step == nil || point.Step.Kind == timeline.Baseline ||
		f.agent != nil && f.agent.Name != point.Session.Agent {
		return
	}
	copied, err := copyUpTo(point, f.Dir)
	if err != nil {
		f.Notes = append(f.Notes, "The conversation did not come along: "+err.Error()+".")
		return
	}
	f.Session, f.Resume = copied.ID, "cd "+text.Shell(f.Dir)+" && "+copied.Resume()
}

// copyUpTo copies the conversation up to a point, for an agent that works in dir.
func copyUpTo(point *timeline.Point, dir string) (*chat.Session, error) {
	t, err := chat.ReadUpTo(point.Session, point.LastCall())
	if err != nil {
		return nil, err
	}
	defer t.Close()
	if t.AfterCalls() == nil {
		return nil, errors.New("it does not hold that step")
	}
	return t.Fork(t.AfterCalls(), dir)
}

// RemovedFork is a fork whose last state has been saved, and whose folder is gone.
type RemovedFork struct {
	// Discarded are its files that no snapshot holds.
	Discarded []Path     `json:"discarded"`
	Removed   *fork.Fork `json:"removed"`
	Advice

	// Replaced says that something else had taken the fork's folder, and was left as it is.
	Replaced bool `json:"-"`
}

// PlanRemoveFork plans to save a fork's state and delete its folder. Without discard, it refuses over unsaved files.
func (a *App) PlanRemoveFork(ctx context.Context, name string, discard bool) (*Planned[*Plan, *RemovedFork], error) {
	m, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	f := fork.Find(m.Store, name)
	if f == nil || f.Saved != "" {
		return nil, advice.NotFound.Errorf("See them with: tm fork",
			"there is no fork called %s to remove", text.Name(name))
	}
	inPlace := f.Exists()
	if f.Dir == m.Repo.Root && inPlace {
		return nil, advice.Errorf("Run this in "+text.Name(m.Repo.Home())+".", "this is fork %s's own folder", f.Name)
	}
	unsaved, err := f.Unsaved(ctx, isHookFile(f.Dir))
	if err != nil {
		return nil, err
	} else if len(unsaved) > 0 && !discard {
		return nil, advice.NotSaved.Errorf("Move them elsewhere, or add --discard to delete them.",
			"no snapshot holds %s in fork %s; nothing was removed", text.Names(unsaved), f.Name)
	}
	about := "This would save fork %s and delete %s."
	if !inPlace {
		about = "Fork %s is no longer at %s. This would save its last state, and delete no file."
	}
	about = fmt.Sprintf(about, f.Name, text.Name(f.Dir))
	return planned(a, about, unsaved, func(ctx context.Context) (*RemovedFork, error) {
		if err := f.Remove(ctx, m); err != nil {
			return nil, err
		}
		return &RemovedFork{
			Removed: f, Discarded: orEmpty(unsaved), Replaced: !inPlace && store.Exists(f.Dir),
			Advice: a.advise(Hint{"Adopt them here", "tm restore " + f.Name}),
		}, nil
	}), nil
}
