package main

import (
	"slices"

	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

type summaryCmd struct{}

func (*summaryCmd) Help() string {
	return `Each file, its lines added and removed, and the steps that did it. Your own
edits, and what has been taken back, are not counted.

Example:

  tm summary --json`
}

func statsJSON(stats []timeline.FileStat) []fileJSON {
	files := make([]fileJSON, len(stats))
	for i, stat := range stats {
		files[i] = fileJSON{Path: stat.Path, Change: stat.Verb(), Steps: stat.Steps, Permissions: stat.PermChange()}
		if lines := stat.Lines; lines != nil {
			files[i].Added, files[i].Removed, files[i].Binary = &lines.Added, &lines.Removed, lines.Binary
		}
	}
	return files
}

// describeFiles counts each change's lines and, with patches, gives its hunks.
func (a *app) describeFiles(changes []snapshot.Change, patches bool) ([]fileJSON, error) {
	stats, err := timeline.Stat(a.ctx, a.keeper, changes)
	files := statsJSON(stats)
	if err != nil || !patches || len(changes) == 0 {
		return files, err
	}
	hunks, err := timeline.Patches(a.ctx, a.keeper, changes)
	for i := range hunks {
		files[i].Patch = &hunks[i]
	}
	return files, err
}

func (*summaryCmd) Run(a *app) error {
	defer collectSeldom()()
	session, err := a.session()
	if err != nil {
		return err
	}
	stats, err := session.Summary(a.ctx, a.keeper)
	if err != nil {
		return err
	}
	unsaved := session.Unsaved()
	if a.JSON {
		return a.printJSON(map[string]any{"session": session.ID, "files": statsJSON(stats), "unsaved": unsaved})
	}
	a.page()
	a.print(sessionHeading(session, a.columns), nil)
	if len(stats) == 0 {
		a.say(view.Plain, "No saved file is changed by this session.")
	} else {
		a.print(view.Stats(stats, a.columns)...)
	}
	a.print(view.LeftOut("Also touched, and in no snapshot:", unsaved, len(unsaved))...)
	a.print(nil)
	if len(stats) == 0 {
		a.print(view.Hint("See its steps", a.command("timeline")))
		return nil
	}
	shortest := slices.MinFunc(stats, func(x, y timeline.FileStat) int { return len(x.Path) - len(y.Path) })
	a.print(view.Hint("Take back one file", a.command("rewind 0 --only %s", text.Shell(a.shown(shortest.Path)))),
		view.Hint("Take back all of it", a.command("rewind 0")))
	return nil
}
