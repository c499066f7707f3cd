package main

import (
	"cmp"
	"fmt"
	"io"

	"timemachine/plugin/app"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type diffCmd struct {
	From  string   `arg:"" optional:"" help:"A step, turn, range, snapshot or commit. Without one, the agent's last turn."`
	To    string   `arg:"" optional:"" help:"Another."`
	Paths []string `arg:"" optional:"" name:"path" help:"Only these files or folders."`
	Step  bool     `help:"Show what this step or turn itself changed."`
	Stat  bool     `help:"Only count the lines of each file."`
	Patch bool     `help:"With --json, give each file's hunks."`
}

func (*diffCmd) Help() string {
	return `Piped, the output is a patch for git apply.

Examples:

  tm diff                  the agent's own changes in its last turn
  tm diff t2..t4           and in turns 2 to 4
  tm diff --step 3         what step 3 itself changed
  tm diff 3 9 src          from step 3 to step 9, within src
  tm diff 3                from the present files to step 3
  tm diff HEAD             from the last commit to the present files`
}

func (c *diffCmd) Run(in *invocation) error {
	d, err := in.app.Diff(in.ctx, app.DiffRequest{
		Words: append(given(c.From, c.To), c.Paths...), Paths: in.afterDashes,
		Step: c.Step, Count: c.Stat || in.JSON, Hunks: c.Patch && in.JSON,
	})
	if err != nil {
		return err
	}
	if !in.JSON && !in.onScreen() {
		d.Hints = nil // They would spoil the patch.
	}
	in.page()
	jsonErr := in.report(d, func() {
		switch {
		case len(d.Files) == 0 && d.OfLastTurn:
			in.warn("the agent has no changes here that have not been taken back")
		case len(d.Files) == 0:
			in.warn("no saved file differs")
		case c.Stat:
			in.print(view.CountedFiles(d.Files, in.columns)...)
		default:
			err = in.printPatch(d.Files)
		}
		in.gapBeforeHints(d)
	})
	return cmp.Or(jsonErr, err)
}

// printPatch gives a pipe all that git apply needs, and a screen what can be read.
func (in *invocation) printPatch(files []app.File) error {
	err := in.contents(view.PatchLine, func(w io.Writer) error {
		return in.app.WritePatch(in.ctx, w, files, !in.onScreen())
	})
	for _, file := range files {
		if !file.PatchLacksPermissions() {
			continue
		}
		note := fmt.Sprintf("%s: permissions go from %s", text.Name(file.Path), file.Permissions)
		if in.onScreen() {
			in.say(view.Dim, "%s", note)
		} else {
			in.warn(note + ", which a patch cannot say")
		}
	}
	return err
}
