package main

import (
	"fmt"
	"strconv"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/fork"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

// sessionID is the session that the command is about, or "" if there is none.
// With ask, a choice between sessions is left to the user.
func (a *app) sessionID(ask bool) (string, error) {
	k, err := a.open()
	if err != nil {
		return "", err
	}
	if a.Session != "" {
		id, err := timeline.Find(k.Store, a.Session)
		if err != nil && a.Session == a.typedSession { // It has not had a prompt yet.
			return a.Session, nil
		}
		return id, err
	}
	candidates, err := timeline.Candidates(k.Store)
	if err != nil || len(candidates) == 0 {
		return "", err
	}
	if !ask || len(candidates) == 1 {
		return candidates[0].ID, nil
	}
	a.Session, err = a.chooseSession(candidates)
	return a.Session, err
}

func (a *app) chooseSession(candidates []timeline.Info) (string, error) {
	var options []string
	for i, info := range candidates {
		options = append(options, "--session "+text.Shell(timeline.Short(info.ID)))
		if a.interactive {
			a.print(view.Line(view.Plain, "  %d  %s  %s, %s", i+1, timeline.Short(info.ID), text.Count(info.Steps, "step"), text.Age(info.Here)))
		}
	}
	if n, _ := strconv.Atoi(a.ask(a.ctx, fmt.Sprintf("Which session? [1-%d]", len(candidates)))); n >= 1 && n <= len(candidates) {
		return candidates[n-1].ID, nil
	}
	return "", advice.Ambiguous.Errorf("Say which with "+strings.Join(options, " or ")+"; tm sessions shows them.",
		"%d sessions were active here in the last ten minutes; nothing was changed", len(candidates))
}

// session loads the session that the command is about, once.
func (a *app) session() (*timeline.Session, error) {
	if a.loaded != nil {
		return a.loaded, nil
	}
	id, err := a.sessionID(a.changing)
	if err != nil {
		return nil, err
	}
	if id == "" {
		return nil, advice.NotFound.Errorf("See whether recording works with: tm status", "no session has been recorded in this working tree")
	}
	a.loaded, err = timeline.Load(a.keeper.Store, id)
	return a.loaded, err
}

func (a *app) resolver() (*timeline.Resolver, error) {
	catalog, err := a.snapshots()
	if err != nil {
		return nil, err
	}
	return &timeline.Resolver{Store: a.keeper.Store, Catalog: catalog, Current: a.session}, nil
}

// resolve reads an id.
func (a *app) resolve(id string) (*timeline.Point, error) {
	resolver, err := a.resolver()
	if err != nil {
		return nil, err
	}
	if f := fork.Find(a.keeper.Store, id); f != nil {
		s, err := f.State(a.ctx, a.keeper)
		return timeline.PointAt(s), err
	}
	return resolver.Resolve(a.ctx, id)
}

// isID reports whether an argument that may also be a path is an id. A turn, a range and a save point's note give way
// to a file of that name; other ids do not, and the file is then spelled with ./ before it.
func (a *app) isID(word string) (bool, error) {
	resolver, err := a.resolver()
	if err != nil {
		return false, err
	}
	if branch, err := resolver.Branch(word); branch != nil || err != nil {
		return true, err
	}
	if timeline.LooksLikeID(word) || fork.Find(a.keeper.Store, word) != nil {
		return true, nil
	}
	_, isNote, _ := a.catalog.SavePointByNote(word)
	return (isNote || timeline.LooksLikeSpan(word)) && !a.isKnownPath(word), nil
}

// isKnownPath reports whether an argument names something that is in the working tree, or in a snapshot of it.
func (a *app) isKnownPath(arg string) bool {
	paths, err := a.paths([]string{arg})
	if err != nil || store.Exists(a.abs(arg)) {
		return err == nil
	}
	snapshots, _ := a.catalog.Own(a.ctx, a.catalog.All())
	versions, _ := a.keeper.Versions(a.ctx, snapshots, paths[0])
	return len(versions) > 0
}

// steps reads an id for a command that takes a step, a turn or a range. Later advice names its session.
func (a *app) steps(id string) (*timeline.Point, error) {
	point, err := a.resolve(id)
	if err == nil && point.Session == nil {
		point, err = a.stepOf(point)
	}
	if err != nil {
		return nil, err
	}
	a.keepTo(point.Session)
	return point, nil
}

// keepTo has the commands in later advice name a session, unless they would mean that one anyway.
func (a *app) keepTo(session *timeline.Session) {
	usual, _ := timeline.Candidates(a.keeper.Store)
	if a.Session != "" || len(usual) == 0 || usual[0].ID != session.ID || len(usual) > 1 && a.changing {
		a.Session = session.ID
	}
}

// earlierSession moves on to the session before the one at hand, if a command that finds no turn here should look
// there. It returns nil if not.
func (a *app) earlierSession(session *timeline.Session) (*timeline.Session, error) {
	id, err := session.Predecessor()
	if id == "" || err != nil {
		return nil, err
	}
	a.Session, a.loaded = id, nil
	return a.session()
}

// namesSession reports whether the user has said which session is meant.
func (a *app) namesSession() bool { return a.Session != "" && a.Session != a.typedSession }

// lastChanges is the agent's last turn that has changes, as a point with only those edits. It is nil if there is none.
func (a *app) lastChanges() (*timeline.Point, []*timeline.Edit, error) {
	asked, named := a.Session, a.namesSession()
	session, _, err := a.sessionAndSnapshots()
	for session != nil && err == nil {
		if turn, edits := session.LastChanges(); len(edits) > 0 {
			span := timeline.TurnSpan(turn)
			return &timeline.Point{Session: session, Span: &span}, edits, nil
		} else if named {
			break
		}
		session, err = a.earlierSession(session)
	}
	a.Session = asked
	return nil, nil, err
}

// state is the snapshot that an id stands for.
func (a *app) state(id string) (*snapshot.Snapshot, error) {
	point, err := a.resolve(id)
	if err != nil {
		return nil, err
	}
	return point.Snapshot(a.ctx)
}

// step is the step that an id stands for. A turn stands for its last.
func (a *app) step(id string) (*timeline.Session, *timeline.Step, error) {
	point, err := a.steps(id)
	if err == nil && point.Step == nil {
		_, err = point.Snapshot(a.ctx) // It refuses a range.
	}
	if err != nil {
		return nil, nil, err
	}
	return point.Session, point.Step, nil
}

// stepOf is the step that led to a snapshot.
func (a *app) stepOf(point *timeline.Point) (*timeline.Point, error) {
	state, _ := point.Snapshot(a.ctx)
	session, err := a.session()
	if err != nil {
		return nil, err
	}
	for _, step := range session.Steps {
		if step.After.ID == state.ID {
			return &timeline.Point{Session: session, Step: step}, nil
		}
	}
	return nil, advice.Errorf("Give a step from tm timeline, or use: tm restore "+state.ID.String(),
		"snapshot %s is no step of session %s", state.ID, timeline.Short(session.ID))
}
