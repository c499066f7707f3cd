package main

import (
	"cmp"
	"slices"

	"timemachine/plugin/advice"
	"timemachine/plugin/recorder"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/verdict"
	"timemachine/plugin/view"
)

type saveCmd struct {
	Message string `short:"m" xor:"note" placeholder:"NOTE" help:"A note to remember it by."`
	Verify  bool   `xor:"check" help:"Run the check on it, and exit as tm verify does."`
	List    bool   `xor:"note,check" help:"List the save points."`
	Delete  string `xor:"note,check" placeholder:"NAME" help:"Delete a save point. Its snapshot is pinned for timemachine.pinDays more."`
	consent
}

func (*saveCmd) Help() string {
	return `A save point keeps the present files until you delete it. It is called
cp-0001, cp-0002 and so on. Every command takes that, or its note, as an id.

Example:

  tm save -m 'before the refactor' --verify`
}

func (c *saveCmd) Run(a *app) error {
	switch {
	case c.List:
		return listSavePoints(a)
	case c.Delete != "":
		return c.delete(a)
	case c.DryRun:
		return usageError{advice.Errorf("See: tm save --help", "--dry-run goes with --delete")}
	}
	point, s, err := a.save(c.Message)
	if err != nil {
		return err
	}
	result := savePointJSON{SavePoint: point, ID: point.Name, Verdict: a.verdicts().Of(s.ID, s.Tree)}
	if !a.JSON {
		a.print(view.Row{{Text: "Saved "}, {Text: point.Name, Tone: view.Prompt}, {Text: view.Fit("  "+point.Note, a.columns-28)}})
	}
	if c.Verify {
		return c.verify(a, s, result)
	} else if a.JSON {
		return a.printJSON(result)
	}
	a.print(view.LeftOut("Left out:", s.LeftOutList(), 10)...)
	if printVerdict(a, s); result.Verdict == verdict.NotChecked {
		a.print(view.Hint("Check it", "tm verify "+point.Name))
	}
	return nil
}

func (c *saveCmd) verify(a *app, s *snapshot.Snapshot, result savePointJSON) error {
	judge, err := (&checkFlags{}).judge(a)
	if err != nil {
		return err
	}
	defer judge.Close()
	r, err := judge.Run(a.ctx, s, result.Name)
	if err != nil {
		return ifInterrupted(err)
	}
	if result.Verdict = r.Verdict; a.JSON {
		err = a.printJSON(result)
	} else {
		printRun(a, r)
	}
	return cmp.Or(err, exitFor(r.Verdict))
}

func (a *app) save(note string) (point snapshot.SavePoint, s *snapshot.Snapshot, err error) {
	s, err = a.recordPresent("save", func(w *recorder.Workbench) (err error) {
		point, err = w.Save(a.ctx, note)
		return err
	})
	return point, s, err
}

type savePointJSON struct {
	ID string `json:"id"`
	snapshot.SavePoint
	Verdict verdict.Verdict `json:"verdict"`
}

func listSavePoints(a *app) error {
	catalog, err := a.snapshots()
	if err != nil {
		return err
	}
	list := []savePointJSON{}
	for _, point := range catalog.SavePoints() {
		j := savePointJSON{SavePoint: point, ID: point.Name, Verdict: verdict.Error}
		if s, err := catalog.Open(a.ctx, point); err == nil {
			j.Verdict, j.Time = a.verdicts().Of(s.ID, s.Tree), cmp.Or(j.Time, s.ID.Time())
		} else {
			j.Note = err.Error()
		}
		list = append(list, j)
	}
	if a.JSON {
		return a.printJSON(map[string]any{"savePoints": list})
	} else if len(list) == 0 {
		a.print(view.Hint("There are no save points. Make one", "tm save -m NOTE"))
		return nil
	}
	judged := a.hasCheck() || slices.ContainsFunc(list, func(j savePointJSON) bool { return j.Verdict != verdict.NotChecked })
	for _, j := range list {
		var v view.Span
		if judged {
			v = view.Verdict(j.Verdict)
			v.Text = view.Pad(v.Text, 11) + "  "
		}
		a.print(view.Row{{Text: j.Name + "  ", Tone: view.Prompt}, v, {Text: view.Pad(text.Age(j.Time), 16), Tone: view.Dim}, {Text: view.Fit(j.Note, a.columns-25-len(v.Text))}})
	}
	a.print(nil, view.Hint("Find the newest that works", "tm find-good"))
	return nil
}

func (c *saveCmd) delete(a *app) error {
	catalog, err := a.snapshots()
	if err != nil {
		return err
	}
	point, ok := catalog.SavePoint(c.Delete)
	if !ok {
		if point, ok, err = catalog.SavePointByNote(c.Delete); err != nil {
			return err
		}
	}
	if !ok {
		return advice.NotFound.Errorf("See them with: tm save --list", "there is no save point called %s", text.Name(c.Delete))
	}
	about := "This would delete " + point.Name + "."
	if ends, err := c.preview(a, c.dry(a), plan{about, point.Tree}); ends {
		return err
	}
	if err := catalog.Release(a.ctx, point); err != nil {
		return err
	} else if a.JSON {
		return a.printJSON(map[string]any{"deleted": point.Name, "snapshot": point.Snapshot})
	}
	a.say(view.Plain, "Deleted %s. Its files stay for a while as snapshot %s.", point.Name, point.Snapshot)
	return nil
}
