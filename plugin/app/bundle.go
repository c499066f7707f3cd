package app

import (
	"cmp"
	"context"
	"fmt"

	"timemachine/plugin/advice"
	"timemachine/plugin/bundle"
	"timemachine/plugin/journal"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

// Output names the one new file that a request writes.
type Output struct {
	// Path is by default one named after the session.
	Path string
	// Replace allows a file that is there already.
	Replace bool
}

func (a *App) outputPath(out Output, session *timeline.Session, extension string) (string, error) {
	path := a.abs(cmp.Or(out.Path, "timemachine-"+string(journal.KeyOf(timeline.Short(session.ID)))+extension))
	if store.Exists(path) && !out.Replace {
		return "", advice.Errorf("Give another --out, or add --force.", "%s is there already", text.Name(path))
	}
	return path, nil
}

// Bundle is a session as one portable file, before or after it is written.
type Bundle struct {
	Applied   bool   `json:"applied"`
	Path      string `json:"path"`
	ID        string `json:"plan"`
	Snapshots int    `json:"snapshots"`
	// Suspicious are the files in it in which something looks like a secret.
	Suspicious []Path `json:"suspicious"`
	Verdicts   int    `json:"verdicts"`
	Advice

	Bytes int64 `json:"-"`
}

// PlanBundle plans to write the session's journal, snapshots and verdicts as one file.
func (a *App) PlanBundle(ctx context.Context, out Output) (*Planned[*Bundle, *Bundle], error) {
	session, err := a.session(ctx)
	if err != nil {
		return nil, err
	}
	path, err := a.outputPath(out, session, ".bundle")
	if err != nil {
		return nil, err
	}
	draft, err := bundle.Prepare(ctx, a.manager, session.ID)
	if err != nil {
		return nil, err
	}
	plan := Bundle{
		ID: planID(path, session.Records, draft.Snapshots, draft.Suspicious), Path: path,
		Snapshots: draft.Snapshots, Verdicts: draft.Verdicts, Suspicious: orEmpty(draft.Suspicious), Advice: a.advise(),
	}
	write := func(ctx context.Context) (*Bundle, error) {
		if err := draft.Write(ctx, path); err != nil {
			return nil, advice.Errorf("Give another --out.", "%w", err)
		}
		written := plan
		written.Applied, written.Bytes = true, store.StampOf(path).Size
		written.Hints = []Hint{{"Open it in any repository", "tm import " + text.Shell(path)}}
		return &written, nil
	}
	return &Planned[*Bundle, *Bundle]{Plan: &plan, id: plan.ID, apply: write, release: draft.Close}, nil
}

// Imported is a session that came in a bundle.
type Imported struct {
	Session   string `json:"session"`
	Snapshots int    `json:"snapshots"`
	// Known says that it was here already, so that nothing changed.
	Known bool `json:"known"`
	Advice
}

// PlanImport checks every hash of a bundle, and plans to add its session.
func (a *App) PlanImport(ctx context.Context, file string) (*Planned[*Plan, *Imported], error) {
	m, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	checked, err := bundle.Open(ctx, m, a.abs(file))
	if err != nil {
		return nil, err
	}
	name := timeline.Short(checked.Session)
	about := fmt.Sprintf("The bundle is whole. It holds session %s, with %s.",
		text.Name(name), text.Count(checked.Snapshots, "snapshot"))
	p := planned(a, about, store.StampOf(a.abs(file)), func(ctx context.Context) (*Imported, error) {
		if err := checked.Import(ctx); err != nil {
			return nil, err
		}
		advice := a.advise(Hint{"See it", "tm timeline --session " + text.Shell(name)})
		return &Imported{
			Session: checked.Session, Snapshots: checked.Snapshots, Known: checked.Known, Advice: advice,
		}, nil
	})
	p.release = checked.Close
	return p, nil
}
