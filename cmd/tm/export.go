package main

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"timemachine/plugin/advice"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
	"timemachine/plugin/web"
	"timemachine/secrets"
)

type exportCmd struct {
	outFlags
	NoContents bool `help:"Leave out the diffs."`
	consent
}

func (*exportCmd) Help() string {
	return `Writes the session as one HTML file that opens offline. Tokens and passwords
are redacted by pattern, so look through it before you share it.

Example:

  tm export --out session.html`
}

func (c *exportCmd) Run(a *app) error {
	session, _, err := a.sessionAndSnapshots()
	if err != nil {
		return err
	}
	path, err := c.path(a, session, ".html")
	if err != nil {
		return err
	}
	about := fmt.Sprintf("This would write %s.", text.Name(path))
	if ends, err := c.preview(a, c.DryRun, plan{about, []any{session.ID, session.Records}}); ends {
		return err
	}
	answers, err := c.answers(a, session)
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := web.Export(&page, filepath.Base(a.keeper.Repo.Root), answers); err != nil {
		return err
	}
	size := int64(page.Len())
	if err := store.Rewrite(path, &page); err != nil {
		return advice.Errorf("Give another --out.", "%w", err)
	} else if a.JSON {
		return a.printJSON(map[string]any{"path": path, "bytes": size})
	}
	a.print(view.Line(view.Plain, "Wrote %s (%s).", text.Name(path), text.Size(size)))
	a.say(view.Dim, "Redaction goes by pattern, so look through it before you share it.")
	return nil
}

// answers are what the page would ask of tm ui.
func (c *exportCmd) answers(a *app, session *timeline.Session) (map[string]any, error) {
	var changes []snapshot.Change
	for _, step := range session.Steps {
		changes = append(changes, step.Files()...)
	}
	files, err := a.describeFiles(changes, !c.NoContents)
	if err != nil {
		return nil, err
	}
	for i, file := range files {
		if _, secret := a.keeper.Settings.Secrets.Match(string(file.Path), true); secret {
			files[i].Patch = nil
		} else if file.Patch != nil {
			files[i].Patch = new(secrets.RedactPatch(*file.Patch))
		}
	}
	sessions, err := timeline.List(a.keeper.Store)
	sessions = slices.DeleteFunc(sessions, func(info timeline.Info) bool { return info.ID != session.ID })
	answers := map[string]any{"sessions": sessionsJSON(sessions, session.ID), "timeline": timelineJSON(a, session, session.Steps)}
	for _, step := range session.Steps {
		n := len(step.Files())
		output, outputErr := session.Output(step)
		answers[fmt.Sprint("step ", step.N)], files = map[string]any{"files": files[:n], "output": output}, files[n:]
		if err = cmp.Or(err, outputErr); step.Tests != nil && step.Tests.Red() {
			if e, err := session.Why(step); err == nil {
				answers[fmt.Sprint("why ", step.N)] = explanationJSON(e)
			}
		}
	}
	return answers, err
}
