package hooks

import (
	"slices"
	"strings"

	"timemachine/plugin/recorder"
)

// noticeTags open the messages that clients send as prompts by themselves. No field of the payload marks them.
var noticeTags = []string{"<task-notification>", "<system-notification>", "<subagent_notification>"}

// markNotice marks a prompt that the user did not type, and finds the background tasks that it says have ended.
func markNotice(e *recorder.Event) {
	prompt := strings.TrimSpace(e.Prompt)
	opens := func(tag string) bool { return strings.HasPrefix(prompt, tag) }
	if e.Kind != recorder.Prompt || e.Subagent == "" && !slices.ContainsFunc(noticeTags, opens) {
		return
	}
	e.Untyped = true
	parts := strings.SplitN(prompt, "<task-id>", maxListed+1)
	for _, rest := range parts[1:] {
		id, _, _ := strings.Cut(rest, "<")
		e.Finished = append(e.Finished, id)
	}
}
