package main

import (
	"slices"
	"time"

	"timemachine/hooks"
	"timemachine/hooks/rehearsal"
	"timemachine/hooks/wire"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

// agentStatus says whether one agent records here.
type agentStatus struct {
	Agent string `json:"agent"`
	File  string `json:"file,omitempty"`
	// Records is nil where there is no hook that could be tried.
	Records *bool     `json:"records"`
	Cause   string    `json:"cause,omitempty"`
	Last    time.Time `json:"last,omitzero"`

	agent hooks.Agent
}

// tryAgents runs each installed hook. An agent with none is listed if it is in use, or has recorded.
func tryAgents(a *app) []agentStatus {
	site := wire.Site{Root: a.keeper.Repo.Root}
	installed := site.Hooks()
	sessions, _ := timeline.List(a.keeper.Store) // What is wrong with them, fsck says.
	list := []agentStatus{}
	for _, agent := range hooks.Agents() {
		status, hooked := agentStatus{Agent: agent.Name, agent: agent}, false
		if i := slices.IndexFunc(sessions, func(info timeline.Info) bool { return info.Agent == agent.Name }); i >= 0 {
			status.Last = sessions[i].Active
		}
		if off := site.SwitchedOff(&agent); off != "" {
			status.Records, status.Cause = new(false), off
			list = append(list, status)
			continue
		}
		for _, hook := range installed {
			if hook.Agent.Name != agent.Name {
				continue
			}
			tried := status
			if hooked, tried.File = true, hook.File; !hook.Safe {
				tried.Cause = "its hook runs more than tm, so it was not tried"
			} else if err := rehearsal.TryHook(a.ctx, &agent, hook.Command); err != nil {
				tried.Records, tried.Cause = new(false), "its hook does not record: "+err.Error()+". Run: tm init"
			} else {
				tried.Records = new(true)
			}
			list = append(list, tried)
		}
		if !hooked && (!status.Last.IsZero() || site.Uses(&agent)) {
			status.Cause = withoutHook(site, &agent)
			list = append(list, status)
		}
	}
	return list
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

func printAgents(a *app, agents []agentStatus) {
	for _, status := range agents {
		last, tone, state := "has not recorded here yet", view.Dim, status.Cause
		if !status.Last.IsZero() {
			last = "last recorded " + text.Age(status.Last)
		}
		if status.Records != nil && *status.Records {
			tone, state = view.Good, "its hook records"
		} else if status.Records != nil {
			tone = view.Bad
		}
		a.print(view.Row{{Text: "  " + view.Pad(status.agent.Title, 13), Tone: view.Prompt}, {Text: last + "; "}, {Text: state, Tone: tone}})
		if tone == view.Good && status.Last.IsZero() && status.agent.Trust != "" {
			for _, row := range view.Wrap(view.Dim, status.agent.Trust, a.columns-4) {
				a.print(append(view.Row{{Text: "    "}}, row...))
			}
		}
	}
	if len(agents) > 0 {
		a.print(nil)
	}
}
