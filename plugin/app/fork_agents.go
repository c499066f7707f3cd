package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"timemachine/gitexec/proc"
	"timemachine/hooks"
	"timemachine/plugin/advice"
	"timemachine/plugin/fork"
	"timemachine/plugin/scratch"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
	"timemachine/secrets"
)

func findAgent(name string) (*hooks.Agent, error) {
	short := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "-code"), "-cli")
	if agent := hooks.Find(short); agent != nil {
		return agent, nil
	}
	var names []string
	for _, agent := range hooks.Agents() {
		names = append(names, agent.Name)
	}
	return nil, advice.Usage.Errorf("Give one of: "+strings.Join(names, ", "),
		"there is no agent called %s", text.Name(name))
}

func findProgram(name string) (*hooks.Agent, string, error) {
	agent, err := findAgent(name)
	if err != nil {
		return nil, "", err
	}
	if program := proc.Find(agent.Programs[0]); program != "" {
		return agent, program, nil
	}
	return nil, "", advice.Errorf("Install "+agent.Title+", or choose another agent.",
		"%s is not on PATH; nothing was made", agent.Programs[0])
}

// AgentTask is what the agents of new forks are to do.
type AgentTask struct {
	Prompt  string
	Timeout time.Duration
	// Args go to each agent's program.
	Args []string
}

// AgentWork is what an agent did in a fork.
type AgentWork struct {
	// Agent is its name for people, and Trust what it needs before it runs hooks.
	Agent, Trust string
	Calls, Files int
}

// RunAgents runs the agent of each fork, all at once, and fills in what came of it.
func (a *App) RunAgents(ctx context.Context, made *NewForks, task AgentTask) error {
	forks := made.Forks
	names, failures := make([]string, len(forks)), make([]error, len(forks))
	var running sync.WaitGroup
	for i, f := range forks {
		names[i] = f.agent.Name
		running.Go(func() { failures[i] = a.runAgent(ctx, f, made.point, task) })
	}
	a.options.Progress("Running " + strings.Join(names, ", "))
	running.Wait()
	a.options.Progress("")
	original := made.id
	if made.point.Session != nil {
		original = timeline.Short(made.point.Session.ID)
	}
	compare := "tm compare " + text.Shell(original)
	for _, f := range forks {
		run, err := f.Run(ctx, a.manager)
		if err == nil {
			err = fork.Compare(ctx, a.manager, []*fork.Run{run}, nil)
		}
		if err != nil {
			return err
		}
		f.Work = &AgentWork{Agent: f.agent.Title, Trust: f.agent.Trust, Calls: run.Calls, Files: run.Files}
		compare += " " + f.Name
	}
	made.Hints = []Hint{{"Set them side by side", compare}}
	if err := errors.Join(failures...); err != nil {
		return advice.Errorf("The fork stays, with what was done there.", "%w", err)
	}
	return nil
}

func (a *App) runAgent(ctx context.Context, f *NewFork, point *timeline.Point, task AgentTask) error {
	prompt := task.Prompt
	if f.Session == "" && point.Step != nil {
		prompt = fork.Brief(point.Session, point.Step, prompt)
	}
	// With the variables of an agent that tm runs under, the hook would record in that one's project too.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "CLAUDE_PROJECT_DIR=") })
	var output scratch.Output
	started := time.Now()
	code, runErr := scratch.Job{
		Args: append([]string{f.program}, f.agent.Headless(prompt, f.Session, task.Args)...),
		Dir:  f.Dir, Env: slices.Concat(f.agent.Env, env, []string{"PWD=" + f.Dir}),
		Limit: task.Timeout, Output: &output,
	}.Run(ctx)
	f.Agent, f.Seconds, f.Exit = f.agent.Name, time.Since(started).Seconds(), &code
	f.Log = filepath.Join(verdict.LogDir(a.manager.Store), fmt.Sprintf("%d-%s.log", started.UnixMilli(), f.Name))
	if runErr != nil {
		runErr = fmt.Errorf("%s in fork %s: %w", f.agent.Title, f.Name, runErr)
	} else if code != 0 {
		runErr = fmt.Errorf("%s exited with %d in fork %s", f.agent.Title, code, f.Name)
	}
	return errors.Join(runErr, f.Keep(a.manager.Store), store.WriteFile(f.Log, []byte(secrets.Redact(output.String()))))
}
