package main

import (
	"fmt"
	"strconv"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/fork"
	"timemachine/plugin/snapshot"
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

// state is the snapshot that an id stands for.
func (a *app) state(id string) (*snapshot.Snapshot, error) {
	point, err := a.resolve(id)
	if err != nil {
		return nil, err
	}
	return point.Snapshot(a.ctx)
}

// step is the step that an id stands for. A snapshot stands for the step that led to it.
func (a *app) step(id string) (*timeline.Session, *timeline.Step, error) {
	point, err := a.resolve(id)
	if err != nil {
		return nil, nil, err
	}
	if point.Step != nil {
		return point.Session, point.Step, nil
	}
	state, _ := point.Snapshot(a.ctx)
	session, err := a.session()
	if err != nil {
		return nil, nil, err
	}
	for _, step := range session.Steps {
		if step.After.ID == state.ID {
			return session, step, nil
		}
	}
	return nil, nil, advice.Errorf("Give a step from tm timeline, or use: tm restore "+state.ID.String(),
		"snapshot %s is no step of session %s", state.ID, timeline.Short(session.ID))
}
