package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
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

// hasCheck reports whether the project has a check. Without one, "not checked" goes without saying.
func (a *app) hasCheck() bool { return a.verdicts().Check.Command != "" }

// command is a tm command line for the session at hand.
func (a *app) command(format string, args ...any) string {
	line := "tm " + fmt.Sprintf(format, args...)
	if a.Session == "" || a.Session == a.typedSession {
		return line
	}
	flag := " --session " + text.Shell(timeline.Short(a.Session))
	if flags, paths, found := strings.Cut(line, " -- "); found {
		return flags + flag + " -- " + paths
	}
	return line + flag
}

// keepSession has the commands at the ends of these lines of advice name the session at hand, where that matters.
func (a *app) keepSession(next string) string {
	lines := strings.Split(next, "\n")
	for i, line := range lines {
		purpose, command, _ := strings.Cut(line, ": tm ")
		name, _, _ := strings.Cut(command, " ")
		aboutSession := slices.Contains(strings.Fields("timeline summary show diff why undo rewind revert restore"), name)
		if aboutSession && !strings.Contains(command, " --session ") {
			lines[i] = purpose + ": " + a.command("%s", command)
		}
	}
	return strings.Join(lines, "\n")
}
