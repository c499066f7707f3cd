package timeline

import (
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/text"
	"timemachine/secrets"
)

// Repeatable returns a step's shell command, if it can be run again in another checkout of the project at root.
// With dropCd, it removes a leading cd to the step's own folder.
func (s *Session) Repeatable(step *Step, root string, dropCd bool) (string, error) {
	const next = "Give the command yourself: tm verify --check COMMAND"
	command := step.Text
	if dropCd {
		here := strings.TrimSuffix(root+"/"+string(step.Dir), "/")
		for _, spelled := range []string{text.Shell(here), `"` + here + `"`, "'" + here + "'"} {
			command = strings.TrimPrefix(command, "cd "+spelled+" && ")
		}
	}
	switch {
	case !step.Command:
		return "", advice.Errorf("Pick a shell command from: tm timeline", "step %d is not a shell command", step.N)
	case s.Imported:
		return "", advice.Errorf(next, "session %s was imported, so its commands are not run", Short(s.ID))
	case strings.Contains(command, secrets.Redacted) || strings.Contains(command, "…"):
		return "", advice.Errorf(next, "the command of step %d was redacted or cut when it was recorded", step.N)
	case strings.Contains(command, root):
		return "", advice.Errorf(next,
			"the command of step %d names %s, so it would reach your own files", step.N, text.Name(root))
	}
	return command, nil
}
