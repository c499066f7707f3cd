package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/recorder"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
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

// difference is what diff shows, and the command that the user may want next.
type difference struct {
	changes []snapshot.Change
	hint    view.Row
}

func (c *diffCmd) Run(a *app) error {
	ids, args, err := c.split(a)
	if err != nil {
		return err
	}
	if c.Step && len(ids) > 1 {
		return usageError{advice.Errorf("Put paths after --, as in: tm diff --step 3 -- src", "diff --step takes one id")}
	}
	paths, err := a.paths(args)
	if err != nil {
		return err
	}
	var d difference
	if len(ids) == 0 || len(ids) == 1 && (c.Step || isRange(ids[0])) {
		d, err = diffOfSteps(a, ids, paths)
	} else {
		d, err = diffOfStates(a, ids, paths)
	}
	if err != nil {
		return err
	}
	a.page()
	if len(d.changes) == 0 && !a.JSON {
		if len(ids) == 0 && len(paths) == 0 {
			a.warn("the agent has no changes here that have not been taken back")
		} else {
			a.warn("no saved file differs")
		}
		return nil
	}
	if err := c.print(a, d.changes); err != nil || a.JSON || !a.terminal && !a.typed || d.hint == nil {
		return err
	}
	a.print(nil, d.hint)
	return nil
}

func isRange(id string) bool { return timeline.LooksLikeSpan(id) && strings.Contains(id, "..") }

// split tells the ids from the paths that follow them. With "--", all that comes before it is an id.
func (c *diffCmd) split(a *app) (ids, paths []string, err error) {
	const mostIDs = 2
	words := slices.DeleteFunc([]string{c.From, c.To}, func(word string) bool { return word == "" })
	words = append(words, c.Paths...)
	for len(words) > 0 && len(ids) < mostIDs {
		isID, err := a.isID(words[0])
		if err != nil {
			return nil, nil, err
		}
		// What is neither goes on as an id, so that the error says where to find one.
		if !isID && a.afterDashes == nil && a.isKnownPath(words[0]) {
			break
		}
		ids, words = append(ids, words[0]), words[1:]
	}
	return ids, append(words, a.afterDashes...), nil
}

// diffOfSteps is what a step, a turn or a range changed itself. Without an id, that is the agent's last turn.
func diffOfSteps(a *app, ids []string, paths []gitexec.Path) (d difference, err error) {
	var point *timeline.Point
	var edits []*timeline.Edit
	if len(ids) == 0 {
		point, edits, err = a.lastChanges()
	} else {
		point, err = a.steps(ids[0])
	}
	if point == nil || err != nil {
		return d, err
	}
	switch {
	case point.Span == nil:
		d.changes = point.Step.Files()
		_, err = point.Session.StateAfter(a.ctx, a.catalog, point.Step)
	case len(ids) > 0:
		edits = point.Session.AgentEdits(*point.Span)
		fallthrough
	default:
		d.changes = timeline.OwnChanges(a.ctx, a.keeper, edits)
	}
	chosen := gitexec.Within(paths)
	d.changes = slices.DeleteFunc(d.changes, func(change snapshot.Change) bool { return !chosen(change.Path) })
	revert := "revert " + point.ID()
	for _, path := range paths {
		revert += " --only " + text.Shell(a.shown(path))
	}
	d.hint = view.Hint("Take it back", a.command("%s", revert))
	if err == nil && point.Span != nil && !a.JSON {
		err = checkVersions(a, d.changes, point.Words())
	}
	return d, err
}

// checkVersions refuses changes whose versions went with the snapshots in the middle of a turn.
func checkVersions(a *app, changes []snapshot.Change, what string) error {
	missing, err := a.keeper.Missing(a.ctx, changes)
	if gone := snapshot.Paths(changes, missing); err == nil && len(gone) > 0 {
		return advice.Pruned.Errorf("Give whole turns, from: tm timeline",
			"the snapshots of %s have been pruned, and with them a version of %s", what, text.Names(gone))
	}
	return err
}

// diffOfStates goes from the first state to the second. With one id it goes from the present files to that, or from
// a commit to the present files as git diff does.
func diffOfStates(a *app, ids []string, paths []gitexec.Path) (d difference, err error) {
	var states [2]*snapshot.Snapshot
	var commits [2]gitexec.Hash
	for i, id := range ids {
		if states[i], err = a.state(id); advice.CodeOf(err) == advice.NotFound && !timeline.LooksLikeSpan(id) && (len(id) >= 8 || !timeline.LooksLikeID(id)) {
			commits[i] = a.keeper.FindCommit(a.ctx, id)
		}
		if err != nil && commits[i] == "" {
			return d, err
		}
	}
	if len(ids) == 1 {
		if states[1], err = a.present(); err != nil {
			return d, err
		} else if commits[0] == "" {
			slices.Reverse(states[:])
		}
	}
	switch {
	case commits[0] != "" && commits[1] != "":
		return d, advice.Errorf("Compare them with: git diff "+text.Shell(ids[0])+" "+text.Shell(ids[1]), "both are commits, and neither is a snapshot")
	case commits[0] != "":
		d.changes, err = a.keeper.SinceCommit(a.ctx, commits[0], states[1], paths)
	case commits[1] != "":
		d.changes, err = a.keeper.SinceCommit(a.ctx, commits[1], states[0], paths)
		for i, change := range d.changes {
			d.changes[i] = change.Reversed()
		}
	default:
		if d.changes, err = a.keeper.Diff(a.ctx, states[0], states[1], paths); len(d.changes) > 0 {
			d.hint = restoreHint(a, ids, d.changes)
		}
	}
	return d, err
}

func restoreHint(a *app, ids []string, changes []snapshot.Change) view.Row {
	last, path := text.Shell(ids[len(ids)-1]), text.Shell(a.shown(changes[0].Path))
	switch {
	case changes[0].Old.Exists() && len(ids) == 2:
		return view.Hint("Bring back the old side of a file", a.command("restore %s %s", text.Shell(ids[0]), path))
	case len(changes) == 1 && changes[0].New.Exists():
		return view.Hint("Bring back the new side", a.command("restore %s %s", last, path))
	}
	return view.Hint("Make the whole tree the new side", a.command("restore %s", last))
}

// present is the working tree as a snapshot, which is not kept.
func (a *app) present() (*snapshot.Snapshot, error) {
	w, err := recorder.Begin(a.ctx, a.keeper, "", "")
	if err != nil {
		return nil, err
	}
	defer w.Close()
	return w.Present(), nil
}

func (c *diffCmd) print(a *app, changes []snapshot.Change) error {
	if a.JSON {
		files, err := a.describeFiles(changes, c.Patch)
		if err != nil {
			return err
		}
		return a.printJSON(map[string]any{"files": files})
	}
	if c.Stat {
		stats, err := timeline.Stat(a.ctx, a.keeper, changes)
		if err != nil {
			return err
		}
		a.print(view.Stats(stats, a.columns)...)
		return nil
	}
	return a.printPatch(changes)
}

// printPatch gives a pipe all that git apply needs, and a screen what can be read.
func (a *app) printPatch(changes []snapshot.Change) error {
	onScreen, patch := a.terminal || a.typed, a.keeper.BinaryPatch
	if onScreen {
		patch = a.keeper.Patch
	}
	err := a.contents(view.PatchLine, func(w io.Writer) error { return patch(a.ctx, changes, w) })
	for _, change := range changes {
		if bits := change.PermChange(); bits != "" && change.Old.Mode == change.New.Mode {
			if note := fmt.Sprintf("%s: permissions go from %s", text.Name(change.Path), bits); onScreen {
				a.say(view.Dim, "%s", note)
			} else {
				a.warn(note + ", which a patch cannot say")
			}
		}
	}
	return err
}
