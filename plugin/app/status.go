package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"timemachine/hooks"
	"timemachine/hooks/rehearsal"
	"timemachine/hooks/wire"
	"timemachine/plugin/advice"
	"timemachine/plugin/check"
	"timemachine/plugin/recorder"
	"timemachine/plugin/timeline"
	"timemachine/plugin/upkeep"
	"timemachine/plugin/verdict"
)

// Status says whether recording works, and what is stored.
type Status struct {
	Agents []AgentStatus `json:"agents"`
	Bytes  int64         `json:"bytes"`
	// Cause and Fix are set if nothing is being recorded.
	Cause string  `json:"cause,omitempty"`
	Fix   *string `json:"fix,omitempty"`
	// Git is the command by which plain git reaches the snapshots.
	Git      string    `json:"git"`
	Last     *Snapshot `json:"last"`
	Location string    `json:"location"`
	// NotCovered is what the last snapshot left out.
	NotCovered []LeftOut `json:"notCovered"`
	Pins       int       `json:"pins"`
	Recording  bool      `json:"recording"`
	Sessions   int       `json:"sessions"`
	Snapshots  int       `json:"snapshots"`
	// AllWarnings are the Warnings and the causes of the Problems. Unlike other results, this one always has the key.
	AllWarnings []string `json:"warnings"`
	Watch       Watching `json:"watch"`
	Advice

	// Problems do not stop the recording.
	Problems []Problem `json:"-"`
	// Remedies say, by path, which setting would have something in NotCovered saved.
	Remedies map[Path]string `json:"-"`
	// Keep is how many snapshots are kept, and ErrorLog the file that has the hooks' failures.
	Keep     int    `json:"-"`
	ErrorLog string `json:"-"`
	// OutsideStore is the repository that has the snapshots, if that is not the project's.
	OutsideStore string      `json:"-"`
	Check        CheckStatus `json:"-"`
}

// Problem is something that is wrong, and the next thing to try.
type Problem struct{ Cause, Next string }

// CheckStatus is the project's check. Problem is set if its settings cannot be read.
type CheckStatus struct {
	Command, Problem string
	AfterEachTurn    bool
}

// NoStatus is the status of a folder in which no record can be opened.
type NoStatus struct {
	Cause     string `json:"cause"`
	Fix       string `json:"fix"`
	Recording bool   `json:"recording"`
	Advice
}

// Status plays one call through the hook in a scratch folder, and tries each agent's hook. It returns a *Status, or
// a *NoStatus and an error.
func (a *App) Status(ctx context.Context) (Result, error) {
	m, err := a.open(ctx)
	if err != nil {
		return &NoStatus{Cause: err.Error(), Fix: advice.Next(err)}, err
	}
	h, err := upkeep.Examine(ctx, m, rehearsal.SelfTest)
	if err != nil {
		return nil, err
	}
	if _, err := a.snapshots(ctx); err != nil {
		return nil, err
	}
	s := &Status{
		Recording: h.Off == nil, Snapshots: h.Snapshots, Pins: h.Pins, Sessions: h.Sessions, Bytes: h.Bytes,
		Location: m.Store.Dir, Git: m.Store.PlainGit(), NotCovered: orEmpty(h.NotCovered), Watch: h.Watching,
		Agents: a.tryAgents(ctx), Remedies: map[Path]string{}, Keep: m.Settings.Keep, ErrorLog: m.Store.ErrorLog(),
		Check: a.checkStatus(), Advice: a.advise(),
	}
	s.AllWarnings = append([]string{}, s.Warnings...)
	for _, warning := range h.Warnings {
		s.AllWarnings = append(s.AllWarnings, warning.Error())
		s.Problems = append(s.Problems, Problem{warning.Error(), advice.Next(warning)})
	}
	for _, left := range h.NotCovered {
		s.Remedies[left.Path] = recorder.HowToSave(left.Path, left.Reason)
	}
	if h.Off != nil {
		s.Cause, s.Fix = h.Off.Error(), new(advice.Next(h.Off))
	}
	if h.Last != nil {
		s.Last = new(a.describeSnapshot(h.Last))
	}
	if m.Repo.Outside() {
		s.OutsideStore = m.Repo.StoreGitDir
	}
	if h.Sessions > 0 {
		s.Hints = []Hint{{"See what the agent did", "tm timeline"}}
	} else if h.Snapshots > 0 {
		s.Hints = []Hint{{"See the snapshots", "tm list"}}
	}
	return s, nil
}

func (a *App) checkStatus() CheckStatus {
	c, _, err := check.Read(a.manager.Repo.Root)
	auto, autoErr := verdict.Auto(a.manager.Store)
	if err = cmp.Or(err, autoErr); err != nil {
		return CheckStatus{Problem: err.Error()}
	}
	return CheckStatus{Command: c.Command, AfterEachTurn: auto != nil}
}

// AgentStatus says whether one agent records here.
type AgentStatus struct {
	Agent string `json:"agent"`
	File  string `json:"file,omitempty"`
	// Records is nil where there is no hook that could be tried.
	Records *bool     `json:"records"`
	Cause   string    `json:"cause,omitempty"`
	Last    time.Time `json:"last,omitzero"`

	// Title is its name for people, and Trust what it needs before it runs hooks.
	Title string `json:"-"`
	Trust string `json:"-"`
}

// tryAgents runs each installed hook. An agent with none is listed if it is in use, or has recorded.
func (a *App) tryAgents(ctx context.Context) []AgentStatus {
	site := wire.Site{Root: a.manager.Repo.Root}
	installed := site.Hooks()
	sessions, _ := timeline.List(a.manager.Store) // What is wrong with them, fsck says.
	list := []AgentStatus{}
	for _, agent := range hooks.Agents() {
		status, hooked := AgentStatus{Agent: agent.Name, Title: agent.Title, Trust: agent.Trust}, false
		if i := slices.IndexFunc(sessions, func(info timeline.Info) bool { return info.Agent == agent.Name }); i >= 0 {
			status.Last = sessions[i].Active
		}
		if off := site.SwitchedOff(&agent); off != "" {
			status.Records, status.Cause = new(false), off
			list = append(list, status)
			continue
		}
		for _, hook := range installed {
			if hook.Agent.Name == agent.Name {
				hooked, list = true, append(list, tryHook(ctx, status, hook))
			}
		}
		if !hooked && (!status.Last.IsZero() || site.Uses(&agent)) {
			status.Cause = withoutHook(site, &agent)
			list = append(list, status)
		}
	}
	return list
}

func tryHook(ctx context.Context, status AgentStatus, hook wire.Hook) AgentStatus {
	status.File = hook.File
	if !hook.Safe {
		status.Cause = "its hook runs more than tm, so it was not tried"
	} else if err := rehearsal.TryHook(ctx, hook.Agent, hook.Command); err != nil {
		status.Records, status.Cause = new(false), "its hook does not record: "+err.Error()+". Run: tm init"
	} else {
		status.Records = new(true)
	}
	return status
}

// withoutHook says how things stand for an agent whose settings have no hook of tm's.
func withoutHook(site wire.Site, agent *hooks.Agent) string {
	if other := site.Through(agent); other != "" {
		return "set up through " + other
	} else if agent.Name == "claude" { // --plugin-dir leaves no trace in the settings.
		return "records while the plugin is loaded"
	}
	return "no hook in its settings; run tm init"
}
