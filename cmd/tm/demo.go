package main

import (
	"fmt"
	"os"
	"strings"

	"timemachine/hooks/rehearsal"
	"timemachine/plugin/advice"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type demoCmd struct {
	Dir string `placeholder:"DIR" help:"Play it in this new or empty folder."`
}

func (*demoCmd) Help() string {
	return `A scripted agent, played through the real hook, works on a tip calculator. It
destroys work that git never had, and later breaks the rounding; tm brings
back the one and finds the other. It needs only git and sh.

Example:

  tm demo --dir /tmp/try-tm`
}

func (c *demoCmd) Run(a *app) error {
	dir, err := c.folder()
	if err != nil {
		return err
	}
	// The story must go the same way whatever the user's git settings say.
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.DevNull} {
		_ = os.Setenv(name, value)
	}
	stage, err := rehearsal.New(a.ctx, dir)
	if err != nil {
		return err
	}
	err = stage.PlayDemo(a.ctx, func(sentence string) {
		a.say(view.Prompt, "%s", sentence)
	}, func(args ...string) error {
		a.print(nil, view.Line(view.Command, "$ tm %s", strings.Join(args, " ")))
		defer a.flush()
		defer a.print(nil)
		if code := execute(&app{ctx: a.ctx, console: a.console, globals: globals{Dir: stage.Repo.Root}}, args); code != exitDone {
			return fmt.Errorf("tm %s exited with %d", args[0], code)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("the demo failed in %s: %w", text.Name(dir), err)
	}
	a.say(view.Plain, "The folder is yours to explore, or to delete. Try:")
	for _, command := range []string{"cd " + text.Shell(stage.Repo.Root), "tm timeline", "tm save --list", fmt.Sprintf("tm revert %d && tm verify", rehearsal.BreakingStep)} {
		a.print(view.Line(view.Command, "  %s", command))
	}
	return nil
}

func (c *demoCmd) folder() (string, error) {
	if c.Dir == "" {
		return os.MkdirTemp("", "timemachine-demo-")
	}
	if entries, _ := os.ReadDir(c.Dir); len(entries) > 0 {
		return "", advice.Errorf("Give --dir a new or empty folder.", "%s is not empty", text.Name(c.Dir))
	}
	return c.Dir, os.MkdirAll(c.Dir, 0o777)
}
