package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/hooks"
	"timemachine/hooks/wire"
	"timemachine/plugin/advice"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/upkeep"
	"timemachine/plugin/view"
)

type initCmd struct {
	Agent  []string `placeholder:"NAME" help:"Only this agent, found or not: claude, codex, cursor, gemini, copilot, droid, qwen or opencode. Repeatable."`
	Global bool     `xor:"site" help:"Use the agents' user settings, for every project."`
	Undo   bool     `xor:"undo" help:"Take the hooks out again. What was recorded stays."`
	Store  string   `xor:"site,undo" placeholder:"outside" help:"Keep the record in your state folder, not in .git."`
	consent
}

func (*initCmd) Help() string {
	return `Finds your agents, adds tm's hook to their settings, and writes a
timemachine.yml with a guess at the check. It shows the plan and asks first.

Examples:

  tm init
  tm init --global --agent codex --yes
  tm init --store outside      also for a folder that has no git repository`
}

// setup is init's plan.
type setup struct {
	wire.Site
	items []*wire.Item
	repo  *gitexec.Repo
	// outside is where the record is to be kept from now on, if that changes.
	outside string
	// name is what --expect calls it.
	name string
}

func (c *initCmd) Run(a *app) error {
	s, err := c.plan(a)
	if err != nil {
		return err
	}
	items, _ := json.Marshal(s.items)
	s.name = planName(items, s.outside)
	if err := c.expects(s.name); err != nil {
		return err
	}
	pending := s.outside != "" || slices.ContainsFunc(s.items, (*wire.Item).Changes)
	if pending && (!c.Yes || c.DryRun) {
		if err := s.report(a, false); err != nil {
			return err
		}
		if c.dry(a) || !a.interactive || a.JSON {
			if !a.JSON {
				a.say(view.Plain, "Nothing was changed. To go ahead, add --yes.")
			}
			return nil
		} else if _, err := c.agree(a, "Go ahead?"); err != nil {
			return err
		}
	}
	if err := s.apply(a, c.Undo); err != nil {
		return err
	}
	if err := s.report(a, true); err != nil {
		return err
	} else if !a.JSON && !c.Undo {
		a.print(nil, s.next())
	}
	if i := slices.IndexFunc(s.items, func(item *wire.Item) bool { return item.Result == wire.LeftAlone }); i >= 0 {
		return advice.Errorf("Put that right, and run this again.", "%s was left alone: %s", text.Name(s.items[i].File), s.items[i].Note)
	}
	return nil
}

func findAgent(name string) (*hooks.Agent, error) {
	if agent := hooks.Find(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "-code"), "-cli")); agent != nil {
		return agent, nil
	}
	var names []string
	for _, agent := range hooks.Agents() {
		names = append(names, agent.Name)
	}
	return nil, usageError{advice.Errorf("Give one of: "+strings.Join(names, ", "), "there is no agent called %s", text.Name(name))}
}

func (c *initCmd) plan(a *app) (*setup, error) {
	var chosen []string
	for _, name := range c.Agent {
		agent, err := findAgent(name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, agent.Name)
	}
	s := &setup{}
	if c.Store != "" && c.Store != "outside" {
		return nil, usageError{advice.Errorf("Leave it out to keep the record in the repository.", "--store can only be outside")}
	} else if !c.Global {
		if err := c.locate(a, s); err != nil {
			return nil, err
		}
	}
	for _, agent := range hooks.Agents() {
		switch {
		case len(chosen) > 0 && !slices.Contains(chosen, agent.Name):
		case c.Undo:
			s.items = append(s.items, s.Uninstall(&agent))
		case len(chosen) > 0 || s.Uses(&agent):
			item := s.Install(&agent)
			if off := s.SwitchedOff(&agent); off != "" {
				item.Trust = "Nothing is recorded while " + off + "."
			}
			s.items = append(s.items, item)
		default:
			s.items = append(s.items, &wire.Item{Name: agent.Name, Title: agent.Title, Result: wire.NotFound})
		}
	}
	if !c.Global && (!c.Undo || len(chosen) == 0) {
		s.items = append(s.items, s.Check(c.Undo))
	}
	return s, nil
}

// locate finds the project. A folder with no repository is offered a store outside.
func (c *initCmd) locate(a *app, s *setup) error {
	found, err := store.Open(a.Dir)
	if err == nil && (c.Store == "" || found.CheckRecordable() == nil) {
		s.Root, s.repo = found.Repo.Root, found.Repo
		s.Tracked = func(path string) bool { return found.Repo.Tracks(a.ctx, path) }
		if c.Store != "" && !found.Repo.Outside() {
			s.outside = store.OutsidePath(found.Repo.Home())
		}
		return found.CheckRecordable()
	} else if err != nil && !errors.Is(err, gitexec.ErrNoRepository) {
		return err
	}
	if s.Root, err = gitexec.RealPath(a.Dir); err != nil || c.Undo {
		return err
	}
	s.outside = store.OutsidePath(s.Root)
	return store.CheckFolder(s.Root)
}

func (s *setup) apply(a *app, undo bool) error {
	if s.outside != "" {
		if err := upkeep.MoveOutside(a.ctx, s.Root, s.repo); err != nil {
			return err
		}
	}
	for _, item := range s.items {
		item.Apply()
	}
	found, err := store.Open(s.Root)
	if s.Root == "" || err != nil {
		return nil
	}
	if err := s.Exclude(filepath.Join(found.Repo.CommonDir, "info", "exclude"), s.items, undo); err != nil || s.outside == "" {
		return err
	}
	// The first snapshot copies HEAD's files, which a hook may have no time for.
	_, err = a.recordPresent("init", nil)
	return err
}

func (s *setup) report(a *app, done bool) error {
	if a.JSON {
		return a.printJSON(map[string]any{"applied": done, "plan": s.name, "items": s.items, "store": s.outside})
	}
	home, _ := os.UserHomeDir()
	short := func(path string) string {
		if rest, ok := strings.CutPrefix(path, s.Root+"/"); ok && s.Root != "" {
			return text.Name(rest)
		} else if rest, ok := strings.CutPrefix(path, home+"/"); ok {
			return text.Name("~/" + rest)
		}
		return text.Name(path)
	}
	line := func(title, result string, tone view.Tone, about string) {
		a.print(view.Row{{Text: "  " + view.Pad(title, 13), Tone: view.Prompt}, {Text: view.Pad(result, 15), Tone: tone}, {Text: about}})
	}
	toDo := map[wire.Result]string{wire.Installed: "install", wire.Replaced: "replace", wire.Removed: "remove"}
	if !done {
		a.say(view.Plain, "The plan:")
	}
	for _, item := range s.items {
		result, tone, about := string(item.Result), view.Dim, short(item.File)
		if item.Changes() && done {
			tone = view.Good
		} else if item.Changes() {
			result, tone = toDo[item.Result], view.Plain
		} else if item.Result == wire.LeftAlone {
			tone = view.Bad
		}
		if item.Tracked && item.Changes() {
			about += " (tracked by git)"
		}
		line(item.Title, result, tone, strings.Trim(about+": "+item.Note, ": "))
	}
	if s.outside != "" {
		line("The record", "outside", view.Plain, short(s.outside))
		if s.repo == nil && !done {
			a.say(view.Warn, "This folder is not a git repository, so its record would be kept outside it. To keep it inside, run git init first.")
		}
	}
	for _, item := range s.items {
		if item.Trust != "" && done && (item.Changes() || item.Result == wire.Present) {
			a.print(nil)
			a.say(view.Warn, "%s: %s", item.Title, item.Trust)
		}
	}
	if self, _ := os.Executable(); strings.Contains(self, "go-build") {
		a.say(view.Warn, "This tm was made by go run, and the hooks would name a file that does not last. Use go install ./cmd/tm first.")
	}
	return nil
}

func (s *setup) next() view.Row {
	if !slices.ContainsFunc(s.items, func(item *wire.Item) bool { return hooks.Find(item.Name) != nil && item.Result != wire.NotFound }) {
		return view.Hint("No agent was found, so none records. Name yours", "tm init --agent NAME")
	}
	return view.Hint("See whether each agent records", "tm status")
}
