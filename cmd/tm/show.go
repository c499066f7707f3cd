package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
	"timemachine/plugin/view"
)

type showCmd struct {
	ID    string `arg:"" optional:"" help:"A step, turn, range or snapshot. Without one, the agent's last turn."`
	Path  string `arg:"" optional:"" help:"A file to print from it, or a folder to list."`
	Patch bool   `help:"With --json, give the hunks of each file that a step changed."`
}

func (*showCmd) Help() string {
	return `Examples:

  tm show                          the agent's last turn that changed files
  tm show 12                       what step 12 ran, printed and changed
  tm show latest                   how the last snapshot differs from HEAD
  tm show 12 logo.png > old.png    a file's exact bytes`
}

func (c *showCmd) Run(a *app) error {
	if c.ID == "" && c.Path == "" {
		return showLastTurn(a, c.Patch)
	}
	point, err := a.resolve(c.ID)
	if err != nil {
		return err
	}
	if a.page(); point.Session != nil {
		a.keepTo(point.Session)
	}
	if point.Span != nil && c.Path == "" {
		return showSpan(a, point, point.Session.AgentEdits(*point.Span), c.Patch)
	}
	if point.Step != nil && c.Path == "" {
		return showStep(a, point.Session, point.Step, c.Patch)
	}
	s, err := point.Snapshot(a.ctx)
	if err != nil {
		return err
	}
	if c.Path != "" {
		return showPath(a, s, c.Path)
	}
	return showSnapshot(a, s)
}

func showPath(a *app, s *snapshot.Snapshot, arg string) error {
	paths, err := a.paths([]string{arg})
	if err != nil {
		return err
	}
	named, err := restore.Lookup(a.ctx, a.keeper, s, paths)
	if err != nil {
		return err
	}
	if file, ok := named[paths[0]]; ok && !a.JSON {
		return a.contents(func(line string) view.Row { return view.Row{{Text: line}} },
			func(w io.Writer) error { return a.keeper.Copy(a.ctx, paths[0], file, w) })
	}
	files, err := a.keeper.Files(a.ctx, s, paths)
	if err != nil {
		return err
	}
	list := []map[string]any{}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if list = append(list, map[string]any{"path": path, "mode": files[path].Mode, "hash": files[path].Hash}); !a.JSON {
			a.print(view.Row{{Text: text.Name(path)}})
		}
	}
	if a.JSON {
		return a.printJSON(map[string]any{"id": s.ID, "files": list})
	}
	return nil
}

func showSnapshot(a *app, s *snapshot.Snapshot) error {
	changes, err := a.keeper.Uncommitted(a.ctx, s, nil)
	if err != nil {
		return err
	}
	stats, err := timeline.Stat(a.ctx, a.keeper, changes)
	if err != nil {
		return err
	}
	if a.JSON {
		return a.printJSON(struct {
			snapshotJSON
			Head    gitexec.Hash                  `json:"head"`
			Files   []fileJSON                    `json:"files"`
			LeftOut []snapshot.LeftOut            `json:"leftOut"`
			Nested  map[gitexec.Path]gitexec.Hash `json:"nested,omitempty"`
		}{newSnapshotJSON(a, s), s.Head, statsJSON(stats), s.LeftOutList(), s.Nested})
	}
	a.print(view.Row{{Text: "Snapshot " + s.ID.String(), Tone: view.Prompt}, {Text: " · " + when(s.ID.Time()), Tone: view.Dim}},
		view.Row{{Text: view.Fit(s.Subject, a.columns)}}, nil)
	switch {
	case s.Head == "":
		a.say(view.Plain, "There was no commit yet. It holds:")
	case len(stats) == 0:
		a.say(view.Plain, "It holds the same files as commit %.8s, which was HEAD.", s.Head)
	default:
		a.say(view.Plain, "Compared with commit %.8s, which was HEAD:", s.Head)
	}
	if len(stats) > 0 {
		a.print(view.Stats(stats, a.columns)...)
	}
	for _, root := range slices.Sorted(maps.Keys(s.Nested)) {
		a.say(view.Dim, "%s is a repository of its own, at %s; all its files are saved.", text.Name(root), cmp.Or(fmt.Sprintf("%.8s", s.Nested[root]), "no commit"))
	}
	a.print(view.LeftOut("Left out:", s.LeftOutList(), math.MaxInt)...)
	printVerdictIfAny(a, s)
	typed, inTree, ref := "<path>", "<path>", s.ShortRef()
	if i := slices.IndexFunc(changes, func(c snapshot.Change) bool { return c.New.Exists() && c.New.Filter == "" }); i >= 0 {
		typed, inTree, ref = text.Shell(a.shown(changes[i].Path)), text.Shell(changes[i].Path), s.RefFor(changes[i].Path)
	}
	a.print(nil, view.Hint("Read a file with plain git", a.keeper.Store.PlainGit()+" show "+ref+":"+inTree),
		view.Hint("Bring one back", fmt.Sprintf("tm restore %s %s", s.ID, typed)))
	return nil
}

// printVerdictIfAny says "not checked" only where there is a check.
func printVerdictIfAny(a *app, s *snapshot.Snapshot) {
	if a.hasCheck() || a.verdicts().Of(s.ID, s.Tree) != verdict.NotChecked {
		printVerdict(a, s)
	}
}

func printVerdict(a *app, s *snapshot.Snapshot) {
	v := a.verdicts().Of(s.ID, s.Tree)
	row := view.Row{{Text: "Verdict: "}, view.Verdict(v)}
	if r := a.verdicts().Record(s.Tree); r != nil && r.Verdict == v {
		row = append(row, view.Span{Text: view.Fit(", "+text.Age(r.Time)+", by "+text.Line(r.Check.Command), a.columns-20), Tone: view.Dim})
	}
	a.print(row)
}

func when(t time.Time) string { return t.Format(time.DateTime) + ", " + text.Age(t) }
