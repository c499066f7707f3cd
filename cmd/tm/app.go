package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/fork"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
	"timemachine/plugin/view"
)

// app is what every command runs in.
type app struct {
	*console
	globals
	ctx context.Context
	// afterDashes are the paths that followed "--".
	afterDashes []string
	// changing says that the command changes files, so that it must not guess the session.
	changing bool

	keeper  *snapshot.Keeper
	catalog *snapshot.Catalog
	loaded  *timeline.Session
	ledger  *verdict.Ledger
}

const stringKind = reflect.String

// decodeBytes takes an argument as it is. Kong's own decoder would replace what is not UTF-8.
func decodeBytes(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("text")
	target.SetString(fmt.Sprint(token.Value))
	return err
}

// adopt takes in the global flags, over what /tm has set.
func (a *app) adopt(flags globals, command string) error {
	a.JSON, a.Session = flags.JSON, cmp.Or(flags.Session, a.Session)
	if a.typed && !typable(command) {
		return usageError{advice.Errorf("Run it in a terminal.", "tm %s cannot be run as /tm", command)}
	}
	if a.Dir == "" {
		// The agent may have deleted the very folder that the user is in.
		cwd, _ := os.Getwd()
		a.Dir = cmp.Or(cwd, os.Getenv("PWD"))
	}
	if filepath.IsAbs(flags.Dir) {
		a.Dir = flags.Dir
	} else {
		a.Dir = filepath.Join(a.Dir, flags.Dir)
	}
	if info, err := os.Stat(a.Dir); flags.Dir != "" && command != "hook" && (err != nil || !info.IsDir()) {
		return advice.Errorf("Give -C a folder of your project.", "%s is not a folder", text.Name(flags.Dir))
	}
	return nil
}

// open finds the repository, and warns of what any command's user should know.
func (a *app) open() (*snapshot.Keeper, error) {
	if a.keeper != nil {
		return a.keeper, nil
	}
	s, err := store.Open(a.Dir)
	if err != nil {
		return nil, err
	}
	s = snapshot.Covering(s)
	if a.Dir, err = gitexec.RealPath(a.Dir); err != nil {
		return nil, err
	}
	if a.keeper, err = snapshot.Open(a.ctx, s); err != nil {
		return nil, err
	}
	if warning := restore.Unfinished(s); warning != "" {
		a.warn(warning)
	}
	return a.keeper, nil
}

// snapshots opens the repository and reads its refs, once.
func (a *app) snapshots() (*snapshot.Catalog, error) {
	k, err := a.open()
	if err == nil && a.catalog == nil {
		a.catalog, err = k.Catalog(a.ctx)
	}
	return a.catalog, err
}

// verdicts reads those of the present check, once. The repository must be open.
func (a *app) verdicts() *verdict.Ledger {
	if a.ledger == nil {
		a.ledger = verdict.Present(a.keeper.Store)
	}
	return a.ledger
}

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
	return "", advice.Errorf("Say which with "+strings.Join(options, " or ")+"; tm sessions shows them.",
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
		return nil, advice.Errorf("See whether recording works with: tm status", "no session has been recorded in this working tree")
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

// abs is where an argument points to, from the command's folder.
func (a *app) abs(arg string) string {
	if filepath.IsAbs(arg) {
		return filepath.Clean(arg)
	}
	return filepath.Join(a.Dir, arg)
}

// paths turns arguments into paths from the root. They are literal, and no link inside the tree is followed.
func (a *app) paths(args []string) (paths []gitexec.Path, err error) {
	k, err := a.open()
	if err != nil {
		return nil, err
	}
	for _, arg := range args {
		abs := a.abs(arg)
		rel, inside := k.Repo.Relative(abs)
		if dir, err := gitexec.RealPath(filepath.Dir(abs)); !inside && err == nil {
			rel, inside = k.Repo.Relative(filepath.Join(dir, filepath.Base(abs)))
		}
		switch next := "Give a path inside " + text.Name(k.Repo.Root) + "."; {
		case arg == "":
			return nil, usageError{advice.Errorf(next, "a path is empty")}
		case !inside:
			return nil, advice.Errorf(next, "%s is outside the working tree", text.Name(arg))
		case rel != "" && !gitexec.Path(rel).Storable(gitexec.Regular):
			return nil, advice.Errorf("Give a path outside .git.", "%s is git's own, and in no snapshot", text.Name(arg))
		}
		paths = append(paths, gitexec.Path(rel))
	}
	return paths, nil
}

// shown is a path as the user would type it here.
func (a *app) shown(path gitexec.Path) string {
	rel, err := filepath.Rel(a.Dir, a.keeper.Repo.Abs(string(path)))
	if err != nil {
		return a.keeper.Repo.Abs(string(path))
	}
	if strings.HasPrefix(rel, "-") || timeline.LooksLikeID(rel) {
		return "./" + rel
	}
	return rel
}

// command is a tm command line for the session at hand.
func (a *app) command(format string, args ...any) string {
	line := "tm " + fmt.Sprintf(format, args...)
	if a.Session != "" && a.Session != a.typedSession {
		line += " --session " + text.Shell(timeline.Short(a.Session))
	}
	return line
}
