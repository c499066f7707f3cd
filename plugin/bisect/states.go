// Package bisect looks through the record for the last state that works, and the step that broke it.
package bisect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
)

// State is a version of the working tree that can be checked.
type State struct {
	ID   snapshot.ID
	Tree gitexec.Hash
	// Name is an id for it, and About says what it is.
	Name, About string
	// Session and Steps are what led to it from the state before, if that is known.
	Session *timeline.Session
	Steps   []*timeline.Step
	// Rest says that work came to a rest here: it ends a turn, or is the user's own doing.
	Rest bool

	savePoint *snapshot.SavePoint
}

// Record is the working tree's past, and the means to check it.
type Record struct {
	Keeper  *snapshot.Manager
	Catalog *snapshot.Catalog
	Judge   *verdict.Judge
	// Current is the session whose steps need no prefix.
	Current string
	// Heard is told of each verdict as it comes.
	Heard func(s *State, r *verdict.Record, reused bool)
}

// states lists this working tree's states, oldest first: those after each step that changed files, pruned
// ones too, and the save points. With all, every other snapshot is among them.
func (r *Record) states(ctx context.Context, all bool) ([]*State, error) {
	s := r.Keeper.Store
	states := map[snapshot.ID]*State{}
	sessions, err := timeline.List(s)
	if err != nil {
		return nil, err
	}
	for _, info := range sessions {
		if info.Here.IsZero() {
			continue
		}
		session, err := timeline.Load(s, info.ID)
		if err != nil {
			return nil, err
		}
		r.addSteps(states, session)
	}
	if all {
		snapshots, err := r.Catalog.Own(ctx, r.Catalog.All())
		if err != nil {
			return nil, err
		}
		for _, snapshot := range snapshots {
			states[snapshot.ID] = cmp.Or(states[snapshot.ID], StateOf(snapshot, snapshot.ID.String()))
		}
	}
	for _, point := range r.Catalog.SavePoints() {
		if point.Worktree == s.Worktree {
			state := SavedState(point)
			if known := states[point.Snapshot]; known != nil {
				state.About, state.Session, state.Steps = cmp.Or(state.About, known.About), known.Session, known.Steps
			}
			states[point.Snapshot] = state
		}
	}
	return slices.SortedFunc(maps.Values(states), func(a, b *State) int { return cmp.Compare(a.ID, b.ID) }), nil
}

// Label is what a verdict on a snapshot remembers it as: its save point, its step, or else its id.
func (r *Record) Label(ctx context.Context, id snapshot.ID) string {
	states, _ := r.states(ctx, false) // A damaged journal does not stop a check.
	if i := slices.IndexFunc(states, func(s *State) bool { return s.ID == id }); i >= 0 {
		return states[i].label()
	}
	return id.String()
}

// label still names the state once another session is the current one.
func (s *State) label() string {
	if s.Session == nil || s.savePoint != nil || strings.Contains(s.Name, ":") {
		return s.Name
	}
	return timeline.Short(s.Session.ID) + ":" + s.Name
}

// Shorten takes the current session off a label.
func (r *Record) Shorten(label string) string {
	return strings.TrimPrefix(label, timeline.Short(r.Current)+":")
}

// SavedState is a save point.
func SavedState(point snapshot.SavePoint) *State {
	return &State{ID: point.Snapshot, Tree: point.Tree, Name: point.Name, About: point.Note, Rest: true, savePoint: &point}
}

// StateOf is a snapshot that is no step.
func StateOf(s *snapshot.Snapshot, name string) *State {
	return &State{ID: s.ID, Tree: s.Tree, Name: name, About: s.Subject}
}

func (r *Record) addSteps(states map[snapshot.ID]*State, session *timeline.Session) {
	ends := map[*timeline.Step]bool{}
	for _, step := range session.TurnEnds(r.Keeper.Store.Worktree) {
		ends[step] = true
	}
	for _, step := range session.Steps {
		rest := ends[step] || step.Kind != timeline.Tool && step.During == 0 && len(step.Edits) > 0
		// Another session's change is best told by that session.
		if step.After.ID == 0 || step.Worktree != r.Keeper.Store.Worktree || !rest && len(step.Edits) == 0 || step.By != "" && states[step.After.ID] != nil {
			continue
		}
		state := cmp.Or(states[step.After.ID], &State{ID: step.After.ID, Tree: step.After.Tree})
		if states[state.ID] = state; len(state.Steps) == 0 || step.Own() && len(step.Edits) > 0 && !state.Steps[0].Own() {
			if state.Session != session {
				state.Steps = nil
			}
			state.Session, state.Name, state.About = session, fmt.Sprint(step.N), about(session, step, rest)
			if session.ID != r.Current {
				state.Name = timeline.Short(session.ID) + ":" + state.Name
			}
		}
		if state.Rest = state.Rest || rest; state.Session == session && len(step.Edits) > 0 {
			state.Steps = append(state.Steps, step)
		}
	}
}

func about(session *timeline.Session, step *timeline.Step, rest bool) string {
	switch {
	case step.Kind == timeline.Restore:
		return "tm " + step.Text
	case step.Kind != timeline.Tool:
		return string(step.Kind)
	case rest && session.Prompt(step) != "":
		return "❯ " + session.Prompt(step)
	}
	return step.Tool + " " + step.Text
}

func (r *Record) open(ctx context.Context, s *State) (*snapshot.Snapshot, error) {
	if s.savePoint != nil {
		return r.Catalog.Open(ctx, *s.savePoint)
	}
	return r.Catalog.GetMarked(ctx, s.ID, s.Tree, s.Name)
}

// Check gives a state's verdict. With again it runs, whatever is known.
func (r *Record) Check(ctx context.Context, s *State, again bool) (record *verdict.Record, err error) {
	reused := false
	switch found, openErr := r.open(ctx, s); {
	case openErr != nil:
		record, err = verdict.Unable(r.Judge.Check, s.Name, openErr), context.Cause(ctx)
	case again:
		record, err = r.Judge.Run(ctx, found, s.label())
	default:
		record, reused, err = r.Judge.Settle(ctx, found, s.label())
	}
	if err == nil {
		r.Heard(s, record, reused)
	}
	return record, err
}

// FindGood walks back through the states at rest, or with all through every one, to the first that passes.
func (r *Record) FindGood(ctx context.Context, all bool) (*State, error) {
	states, err := r.states(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, state := range slices.Backward(states) {
		if !r.Catalog.Has(state.ID) || !all && !state.Rest {
			continue
		}
		if record, err := r.Check(ctx, state, false); err != nil || record.Verdict == verdict.Pass {
			return state, err
		}
	}
	return nil, nil
}

// CheckTurn checks the end of the session's last turn, in its own time and only with the user's consent.
// If that fails it checks the turn before, so that it is known whether this one broke it.
func CheckTurn(ctx context.Context, m *snapshot.Manager, id string) error {
	session, err := timeline.Load(m.Store, id)
	if err != nil {
		return err
	}
	unlock, err := m.Store.Lock(ctx, store.VerifyLock)
	if err != nil {
		return err
	}
	defer unlock()
	c, err := verdict.Auto(m.Store)
	if c == nil {
		return err
	}
	r := &Record{Keeper: m, Judge: verdict.NewJudge(m, *c), Heard: func(*State, *verdict.Record, bool) {}}
	defer r.Judge.Close()
	if r.Catalog, err = m.Reader().Catalog(ctx); err != nil {
		return err
	}
	ends := session.TurnEnds(m.Store.Worktree)
	for _, step := range slices.Backward(ends[max(0, len(ends)-2):]) {
		state := &State{ID: step.After.ID, Tree: step.After.Tree, Name: fmt.Sprint(step.N)}
		// One that timed out or could not be set up is not tried again after every turn.
		if known := r.Judge.Record(state.Tree); known != nil && !known.Verdict.Decides() {
			return nil
		}
		if record, err := r.Check(ctx, state, false); err != nil || record.Verdict != verdict.Fail {
			return err
		}
	}
	return nil
}
