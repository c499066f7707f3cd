package main

import (
	"slices"

	"timemachine/plugin/advice"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

func showLastTurn(a *app, patches bool) error {
	point, edits, err := a.lastChanges()
	if err != nil {
		return err
	} else if point == nil {
		return advice.NothingToDo.Errorf("See what it did with: tm timeline", "the agent has no changes here that have not been taken back")
	}
	a.page()
	return showSpan(a, point, edits, patches)
}

// showSpan prints the steps of a turn or a range, and what these edits of it changed.
func showSpan(a *app, point *timeline.Point, edits []*timeline.Edit, patches bool) error {
	session := point.Session
	steps := slices.DeleteFunc(slices.Clone(session.Steps), func(step *timeline.Step) bool { return !point.Span.Has(step) })
	changes := timeline.OwnChanges(a.ctx, a.keeper, edits)
	if a.JSON {
		files, err := a.describeFiles(changes, patches)
		if err != nil {
			return err
		}
		result := map[string]any{"session": session.ID, "id": point.ID(), "steps": stepsJSON(a, steps), "files": files}
		if turn, ok := point.Span.Turn(); ok && turn > 0 {
			result["turn"], result["prompt"] = turn, session.Turns[turn-1].Prompt
		}
		return a.printJSON(result)
	}
	stats, err := timeline.Stat(a.ctx, a.keeper, changes)
	if err != nil {
		return err
	}
	a.print(sessionHeading(session, a.columns), nil)
	if len(steps) == 0 {
		a.say(view.Plain, "There is no step in %s.", point.Words())
		return nil
	}
	a.print(append(a.timelineOptions(steps, false).Draw(session), nil)...)
	if len(stats) == 0 {
		a.say(view.Plain, "The agent changed no saved file in %s.", point.Words())
		return nil
	}
	a.print(append(view.Stats(stats, a.columns), nil)...)
	a.print(view.Hint("See its diff", a.command("diff --step %s", point.ID())), view.Hint("Take it back", a.command("revert %s", point.ID())))
	return nil
}
