package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/recorder"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/verdict"
)

// SavePoint is a snapshot that has a name, and stays until it is deleted.
type SavePoint struct {
	ID string `json:"id"`
	snapshot.SavePoint
	Verdict Verdict `json:"verdict"`
}

// Saved is a save point that has just been made.
type Saved struct {
	SavePoint
	Advice

	LeftOut []LeftOut     `json:"-"`
	State   *StateVerdict `json:"-"`
}

// Save makes a save point of the present files.
func (a *App) Save(ctx context.Context, note string) (*Saved, error) {
	var point snapshot.SavePoint
	s, err := a.recordPresent(ctx, "save", func(w *recorder.Transaction) (err error) {
		point, err = w.Save(ctx, note)
		return err
	})
	if err != nil {
		return nil, err
	}
	saved := &Saved{LeftOut: s.LeftOutList(), State: a.verdictOf(s), Advice: a.advise()}
	saved.SavePoint = SavePoint{ID: point.Name, SavePoint: point, Verdict: saved.State.Verdict}
	if saved.Verdict == NotChecked {
		saved.Hints = []Hint{{"Check it", "tm verify " + point.Name}}
	}
	return saved, nil
}

// SavePoints lists save points, the oldest first.
type SavePoints struct {
	SavePoints []SavePoint `json:"savePoints"`
	Advice

	HasCheck bool `json:"-"`
}

// SavePoints lists the repository's. One that does not open has the reason for its note.
func (a *App) SavePoints(ctx context.Context) (*SavePoints, error) {
	catalog, err := a.snapshots(ctx)
	if err != nil {
		return nil, err
	}
	list := &SavePoints{SavePoints: []SavePoint{}, HasCheck: a.hasCheck()}
	for _, point := range catalog.SavePoints() {
		listed := SavePoint{ID: point.Name, SavePoint: point, Verdict: verdict.Error}
		if s, err := catalog.Open(ctx, point); err == nil {
			listed.Verdict, listed.Time = a.verdicts().Of(s.ID, s.Tree), cmp.Or(listed.Time, s.ID.Time())
		} else {
			listed.Note = err.Error()
		}
		list.SavePoints = append(list.SavePoints, listed)
	}
	hint := Hint{"Find the newest that works", "tm find-good"}
	if len(list.SavePoints) == 0 {
		hint = Hint{"There are no save points. Make one", "tm save -m NOTE"}
	}
	list.Advice = a.advise(hint)
	return list, nil
}

// DeletedSavePoint names a save point that was deleted, and its snapshot, which stays pinned for a while.
type DeletedSavePoint struct {
	Deleted  string     `json:"deleted"`
	Snapshot SnapshotID `json:"snapshot"`
	Advice
}

// PlanDeleteSavePoint plans to delete the one with that name or note.
func (a *App) PlanDeleteSavePoint(ctx context.Context, name string) (*Planned[*Plan, *DeletedSavePoint], error) {
	catalog, err := a.snapshots(ctx)
	if err != nil {
		return nil, err
	}
	point, found := catalog.SavePoint(name)
	if !found {
		if point, found, err = catalog.SavePointByNote(name); err != nil {
			return nil, err
		}
	}
	if !found {
		return nil, advice.NotFound.Errorf("See them with: tm save --list",
			"there is no save point called %s", text.Name(name))
	}
	about := "This would delete " + point.Name + "."
	return planned(a, about, point.Tree, func(ctx context.Context) (*DeletedSavePoint, error) {
		if err := catalog.DeleteSavePoint(ctx, point); err != nil {
			return nil, err
		}
		return &DeletedSavePoint{Deleted: point.Name, Snapshot: point.Snapshot}, nil
	}), nil
}

// Recovery is a version that was put on a new git branch.
type Recovery struct {
	Branch string `json:"branch"`
	Commit Hash   `json:"commit"`
	// Saved is the save point that holds the files as they were.
	Saved   string  `json:"saved"`
	Verdict Verdict `json:"verdict"`
	Advice

	// Name is the version's id.
	Name    string        `json:"-"`
	LeftOut []LeftOut     `json:"-"`
	State   *StateVerdict `json:"-"`
}

// PlanRecover plans to save the present files, and put a version on a new branch. HEAD and the files stay as they are.
func (a *App) PlanRecover(ctx context.Context, id string) (*Planned[*Plan, *Recovery], error) {
	s, err := a.state(ctx, id)
	if err != nil {
		return nil, err
	}
	name := id
	if point, ok := a.catalog.SavePoint(id); ok {
		name = point.Name
	} else if strings.Trim(name, "0123456789") != "" {
		name = s.ID.String()
	}
	about := fmt.Sprintf("This would save the present files, and put %s on a new branch.", name)
	return planned(a, about, s.Commit, func(ctx context.Context) (*Recovery, error) {
		commit, err := a.manager.Builder().CommitAsUser(ctx, s, "Recover "+name+"\n")
		if err != nil {
			return nil, err
		}
		saved, err := a.Save(ctx, "before tm recover "+name)
		if err != nil {
			return nil, err
		}
		branch, err := a.manager.Repo.RefStore().CreateBranch(ctx, "tm/recover/"+name, commit)
		if err != nil {
			return nil, err
		}
		state := a.verdictOf(s)
		hints := []Hint{
			{"Go to it", "git stash -u && git switch " + branch}, a.hint("Or bring its files here", "restore %s", name),
		}
		return &Recovery{
			Branch: branch, Commit: commit, Saved: saved.ID, Verdict: state.Verdict, Name: name,
			LeftOut: s.LeftOutList(), State: state, Advice: Advice{Warnings: saved.Warnings, Hints: hints},
		}, nil
	}), nil
}
