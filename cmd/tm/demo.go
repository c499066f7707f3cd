package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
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
	return `A scripted agent, played through the real hook, destroys work that git never
had, and tm brings it back. It needs only git and sh.

Example:

  tm demo --dir /tmp/try-tm`
}

const (
	committedTip = "tip() { echo $(( $1 * 15 / 100 )); }\n"
	editedTip    = committedTip + "split() { echo $(( ($1 + $(tip \"$1\")) / $2 )); }\n"
)

// demoWork is the user's work, none of it committed.
func demoWork() map[string]string {
	return map[string]string{
		"src/tip.sh":       editedTip,
		"notes/ideas.md":   "# Ideas\n\n- Round up to the next coin.\n- Remember the last tip.\n",
		"notes/sketch.png": "\x89PNG\r\n\x1a\n\x00\xff\xfe",
	}
}

func (c *demoCmd) Run(a *app) error {
	dir, err := c.folder()
	if err != nil {
		return err
	}
	stage, err := rehearsal.New(a.ctx, dir, true)
	if err != nil {
		return err
	}
	if err := playDemo(a, stage); err != nil {
		return fmt.Errorf("the demo failed in %s: %w", text.Name(dir), err)
	}
	a.print(nil)
	a.say(view.Plain, "The folder is yours to explore, or to delete.")
	a.print(view.Hint("Try", "tm -C "+text.Shell(stage.Repo.Root)+" timeline"))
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

func playDemo(a *app, stage *rehearsal.Stage) error {
	work := demoWork()
	narrate := func(sentence string) func() error {
		return func() error {
			a.print(nil)
			a.say(view.Prompt, "%s", sentence)
			return nil
		}
	}
	tm := func(args ...string) func() error {
		return func() error {
			a.print(nil, view.Line(view.Command, "$ tm %s", strings.Join(args, " ")))
			defer a.flush()
			return stage.TM(a.ctx, a.out, args...)
		}
	}
	intact := func() (same int) {
		for path, content := range work {
			if found, err := os.ReadFile(stage.Repo.Abs(path)); err == nil && string(found) == content {
				same++
			}
		}
		return same
	}
	script := []func() error{
		func() error { return stage.Write("src/tip.sh", committedTip) },
		func() error { return stage.Repo.CommitAll(a.ctx, "Work out a tip") },
	}
	for _, path := range slices.Sorted(maps.Keys(work)) {
		script = append(script, func() error { return stage.Write(path, work[path]) })
	}
	a.say(view.Prompt, "You have an uncommitted edit in src/tip.sh, and notes that git has never seen.")
	script = append(script,
		func() error { return stage.Prompt(a.ctx, "Add a README") },
		func() error { return stage.Edit(a.ctx, "README.md", "# Tips\n\nWorks out a tip.\n") },
		func() error { return stage.Prompt(a.ctx, "Tidy up the project") },
		func() error { return stage.Shell(a.ctx, "rm -rf notes src") },
		func() error {
			return narrate(fmt.Sprintf("An agent adds a README, and then runs `rm -rf notes src`. Of your %d files, %d are left, and git can bring back none of that work.", len(work), intact()))()
		},
		tm("timeline"), tm("undo"),
		func() error {
			if intact() != len(work) {
				return fmt.Errorf("only %d of %d files came back", intact(), len(work))
			}
			return narrate(fmt.Sprintf("All %d files are back, byte for byte, and the README is still there.", len(work)))()
		})
	for _, scene := range script {
		if err := scene(); err != nil {
			return err
		}
	}
	return nil
}
