package main

import (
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
	"timemachine/plugin/view"
	"timemachine/secrets"
)

func findProgram(name string) (*hooks.Agent, string, error) {
	agent, err := findAgent(name)
	if err != nil {
		return nil, "", err
	}
	if program := proc.Find(agent.Programs[0]); program != "" {
		return agent, program, nil
	}
	return nil, "", advice.Errorf("Install "+agent.Title+", or choose another agent.", "%s is not on PATH; nothing was made", agent.Programs[0])
}

// runAgents runs each fork's agent, all at once, and says what came of it.
func (c *forkCmd) runAgents(a *app, forks []*forking, point *timeline.Point) error {
	if forks[0].agent == nil {
		return nil
	}
	if !a.JSON {
		a.progress("Running " + strings.Join(c.Agent, ", "))
	}
	failures := make([]error, len(forks))
	var running sync.WaitGroup
	for i, f := range forks {
		running.Go(func() { failures[i] = c.runAgent(a, f, point) })
	}
	running.Wait()
	a.progress("")
	names := []string{c.ID}
	if point.Session != nil {
		names[0] = timeline.Short(point.Session.ID)
	}
	for _, f := range forks {
		run, err := f.Run(a.ctx, a.keeper)
		if err == nil {
			err = fork.Compare(a.ctx, a.keeper, []*fork.Run{run}, nil)
		}
		if names = append(names, f.Name); err != nil {
			return err
		} else if a.JSON {
			continue
		}
		a.print(nil)
		a.say(view.Plain, "%s made %s in %s, and changed %s.", f.agent.Title, text.Count(run.Calls, "call"), view.Seconds(f.Seconds), text.Count(run.Files, "file"))
		if run.Calls == 0 && run.Files > 0 {
			a.say(view.Warn, "Its calls were not recorded, only how it left the files. %s", f.agent.Trust)
		}
		a.print(view.Hint("What it said", text.Name(f.Log)))
	}
	if !a.JSON {
		a.print(nil, view.Hint("Set them side by side", "tm compare "+text.Shell(names[0])+" "+strings.Join(names[1:], " ")))
	}
	if err := errors.Join(failures...); err != nil {
		return advice.Errorf("The fork stays, with what was done there.", "%w", err)
	}
	return nil
}

func (c *forkCmd) runAgent(a *app, f *forking, point *timeline.Point) error {
	prompt := c.Prompt
	if f.Session == "" && point.Step != nil {
		prompt = fork.Brief(point.Session, point.Step, prompt)
	}
	// With the variables of an agent that tm runs under, the hook would record in that one's project too.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "CLAUDE_PROJECT_DIR=") })
	var output scratch.Output
	started := time.Now()
	code, runErr := scratch.Job{
		Args: append([]string{f.program}, f.agent.Headless(prompt, f.Session, a.afterDashes)...),
		Dir:  f.Dir, Env: slices.Concat(f.agent.Env, env, []string{"PWD=" + f.Dir}), Limit: c.Timeout, Output: &output,
	}.Run(a.ctx)
	f.Agent, f.Seconds, f.Exit = f.agent.Name, time.Since(started).Seconds(), &code
	f.Log = filepath.Join(verdict.LogDir(a.keeper.Store), fmt.Sprintf("%d-%s.log", started.UnixMilli(), f.Name))
	if runErr != nil {
		runErr = fmt.Errorf("%s in fork %s: %w", f.agent.Title, f.Name, runErr)
	} else if code != 0 {
		runErr = fmt.Errorf("%s exited with %d in fork %s", f.agent.Title, code, f.Name)
	}
	return errors.Join(runErr, f.Keep(a.keeper.Store), store.WriteFile(f.Log, []byte(secrets.Redact(output.String()))))
}
