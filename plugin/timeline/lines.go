package timeline

import (
	"fmt"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/testrun"
	"timemachine/plugin/text"
)

// link works out what follows from the steps as a whole: their lines, what is undone, and when tests turned red.
func (s *Session) link() {
	passed, keys := map[string]bool{}, map[[2]string]string{}
	restores := map[snapshot.ID]int{}
	for i, step := range s.Steps {
		if i > 0 {
			step.Parent = s.Steps[i-1]
			// Reads that came before the baseline saw the same files.
			first := s.Steps[0]
			if step.After.ID == 0 && step.readOnly && first.Kind == Baseline && first.Worktree == step.Worktree {
				step.After = first.After
			}
		}
		if step.Kind == Restore {
			s.linkRestore(i, restores)
			restores[step.Action.Replaced] = i
		}
		if step.Tests != nil && (step.Tests.Red() || step.Tests.Green()) {
			command := [2]string{string(step.Dir), step.Text}
			if keys[command] == "" {
				keys[command] = step.testKey()
			}
			step.TurnedRed = step.Tests.Red() && passed[keys[command]]
			passed[keys[command]] = step.Tests.Green()
		}
	}
}

// testKey is equal for steps that ran the same tests.
func (s *Step) testKey() string { return string(s.Dir) + "\x00" + testrun.SameCommandKey(s.Text) }

// Branch returns the last step of the line with that name, or nil.
func (s *Session) Branch(name string) (tip *Step) {
	for _, step := range s.Steps {
		named := step.Action != nil && step.Action.Branch != ""
		jumps := step.Action != nil && step.Action.To != nil
		follows := tip != nil && step.Parent == tip && !named && !jumps
		if named && step.Action.Branch == name || follows {
			tip = step
		}
	}
	return tip
}

// BranchName checks a name for a new line, or makes one up.
func (s *Session) BranchName(name string) (string, error) {
	for n := 1; name == ""; n++ {
		if candidate := fmt.Sprintf("branch-%d", n); s.Branch(candidate) == nil {
			return candidate, nil
		}
	}
	if s.Branch(name) != nil {
		return "", advice.Errorf(anotherName, "this session already has a branch named %s", name)
	}
	return name, CheckName(name, "branch")
}

const anotherName = "Choose a name such as try-2."

// CheckName refuses a name for a branch or a fork that could not serve as an id.
func CheckName(name, what string) error {
	const letters, longest = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", 40
	wellFormed := name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789-_") == ""
	switch {
	case !wellFormed || len(name) > longest:
		return advice.Errorf(anotherName,
			"%s cannot name a %s: start with a letter, and use up to %d letters, digits, - and _",
			text.Name(name), what, longest)
	case LooksLikeID(name):
		return advice.Errorf(anotherName, "%s cannot name a %s: it would be read as an id", name, what)
	}
	return nil
}

// TurnEnds are the baseline and, for each turn that changed files in the working tree, the agent's last step that did.
func (s *Session) TurnEnds(worktree string) (ends []*Step) {
	for _, step := range s.Steps {
		agentEdited := len(step.Edits) > 0 && step.Own() && step.Kind != Restore
		if step.Worktree != worktree || step.After.ID == 0 || step.Kind != Baseline && !agentEdited {
			continue
		}
		if last := len(ends) - 1; last >= 0 && ends[last].Turn == step.Turn && ends[last].Kind != Baseline {
			ends = ends[:last]
		}
		ends = append(ends, step)
	}
	return ends
}
