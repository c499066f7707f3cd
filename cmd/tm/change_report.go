package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/recorder"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

// report prints a plan, as done if it has been applied.
func (c *change) report(a *app, p *proposal, applied *recorder.Applied) error {
	notes := slices.Clone(p.Notes)
	if len(p.Staged) > 0 {
		notes = append(notes, stagedNote(a, p))
	}
	if applied != nil {
		notes = append(notes, applied.Notes...)
	}
	switch {
	case a.JSON:
		return c.reportJSON(a, p, applied, notes)
	case c.Patch && c.DryRun && !a.terminal && !a.typed:
		for _, left := range p.Skipped {
			a.warn(fmt.Sprintf("%s cannot be brought back (%s)", text.Name(left.Path), left.Reason.Explain()))
		}
		for _, note := range notes {
			a.warn(strings.Replace(note, "\n", " ", 1))
		}
		return a.printPatch(p.Changes)
	}
	limit := math.MaxInt
	if applied != nil || a.typed {
		limit = 20
	}
	switch {
	case len(p.Changes) == 0:
		a.say(view.Plain, "%s: no file needs to change.", p.heading)
	case applied != nil:
		a.say(view.Prompt, "%s: %s changed.", p.heading, text.Count(len(p.Changes), "file"))
	default:
		a.say(view.Prompt, "%s: %s would change.", p.heading, text.Count(len(p.Changes), "file"))
	}
	a.print(view.Plan(p.Changes, applied != nil, limit)...)
	if c.Patch && len(p.Changes) > 0 {
		if err := a.printPatch(p.Changes); err != nil {
			return err
		}
	}
	a.print(view.LeftOut("Cannot be brought back, and left as they are:", p.Skipped, limit)...)
	if len(p.uncertain) > 0 {
		a.say(view.Warn, "Uncertain: someone other than the agent may have changed %s.", text.Names(p.uncertain))
	}
	for _, note := range notes {
		sentence, command, hasCommand := strings.Cut(note, "\n")
		if a.say(view.Warn, "%s", sentence); hasCommand {
			a.print(view.Row{{Text: "  "}, {Text: command, Tone: view.Command}})
		}
	}
	c.reportNext(a, p, applied)
	return nil
}

func (c *change) reportJSON(a *app, p *proposal, applied *recorder.Applied, notes []string) (err error) {
	result := map[string]any{
		"applied": applied != nil, "files": filesJSON(p.Changes), "skipped": orEmpty(p.Skipped),
		"uncertain": orEmpty(p.uncertain), "notes": orEmpty(notes), "plan": p.name,
	}
	for key, paths := range map[string][]gitexec.Path{"conflicts": p.conflicts, "left": p.intent.Left, "staged": p.Staged} {
		if len(paths) > 0 {
			result[key] = paths
		}
	}
	if c.Patch {
		if result["files"], err = a.describeFiles(p.Changes, true); err != nil {
			return err
		}
	}
	if applied != nil {
		result["replaced"], result["step"] = applied.Replaced, applied.Step
	}
	if applied != nil && c.chat != nil {
		result["chat"] = c.chat.result
	}
	return a.printJSON(result)
}

// reportNext says what becomes of the conversation, and how to take the command back.
func (c *change) reportNext(a *app, p *proposal, applied *recorder.Applied) {
	if c.chat != nil && applied == nil {
		a.say(view.Plain, "%s", strings.Replace(c.chat.describe(), " ends ", " would end ", 1))
	} else if c.chat != nil {
		defer func() { _ = c.chat.result.print(a, "%s", c.chat.describe()) }()
	}
	switch {
	case len(p.Changes) == 0 && (c.chat == nil || applied != nil):
	case applied != nil && p.intent.TakesBack != nil && applied.Step > 0:
		a.print(view.Hint("Take this back with", a.command("revert %d", applied.Step)))
	case applied != nil && p.intent.TakesBack != nil:
		a.print(view.Hint("Take this back with", "tm restore "+applied.Replaced.String()))
	case applied != nil:
		a.print(view.Hint("Take this back with", "tm redo"))
	default:
		c.endDryRun(a)
	}
}

// stagedNote warns that the next commit would have what was taken back, and gives the command that unstages it.
func stagedNote(a *app, p *proposal) string {
	git, unstage := "git", "restore --staged"
	if p.unborn { // Git restore needs a commit.
		unstage = "rm --cached --force --quiet"
	}
	words := make([]string, len(p.Staged))
	for i, path := range p.Staged {
		if words[i] = text.Shell(a.shown(path)); strings.ContainsAny(string(path), `*?[\:`) {
			git = "git --literal-pathspecs"
		}
	}
	return fmt.Sprintf("What is taken back in %s is still staged, so the next commit would have it. To unstage it:\n%s %s -- %s",
		text.Names(p.Staged), git, unstage, strings.Join(words, " "))
}
