package timeline

import (
	"time"

	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// Maker is the step that led to a snapshot.
type Maker struct {
	Session *Session
	Step    *Step
}

// Makers finds the steps that led to these snapshots, where a journal has one. If no session made a change, one
// that only saw it counts.
func Makers(s *store.Store, snapshots []*snapshot.Snapshot) (map[snapshot.ID]Maker, error) {
	makers, unsettled := map[snapshot.ID]Maker{}, map[snapshot.ID]bool{}
	oldest := time.Now()
	for _, wanted := range snapshots {
		unsettled[wanted.ID] = true
		if wanted.ID.Time().Before(oldest) {
			oldest = wanted.ID.Time()
		}
	}
	sessions, err := List(s)
	if err != nil {
		return nil, err
	}
	for _, info := range sessions {
		// A command such as tm undo adds to a journal without making its session active.
		written := time.Unix(0, store.StampOf(journal.Path(s, journal.KeyOf(info.ID))).Modified)
		if len(unsettled) == 0 || written.Add(time.Second).Before(oldest) {
			continue
		}
		session, err := Load(s, info.ID)
		if err != nil {
			continue // Its snapshots are listed all the same.
		}
		note := func(id snapshot.ID, step *Step, made bool) {
			if unsettled[id] && (made || makers[id].Step == nil) {
				makers[id] = Maker{session, step}
			}
			if made {
				delete(unsettled, id)
			}
		}
		for _, edit := range session.Edits {
			note(edit.Snapshot, edit.Step, edit.Step.Own())
		}
		for _, step := range session.Steps {
			note(step.After.ID, step, false)
		}
	}
	return makers, nil
}
