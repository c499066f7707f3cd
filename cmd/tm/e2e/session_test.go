//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
)

func TestTimelineHoldsEveryKindOfCall(t *testing.T) {
	w := newWorld(t)
	client := w.headless(append(w.builtPlugin(true), "--disallowedTools", "Bash(touch:*)")...)
	w.model.on("write the helper", call{"Write", object{"file_path": w.path("helper.txt"), "content": "help\n"}})
	client.say("do a bit of everything",
		call{"Read", object{"file_path": w.path("src/app.txt")}},
		call{"Edit", object{"file_path": w.path("src/app.txt"), "old_string": "committed", "new_string": "edited"}},
		bash("echo half >half.txt; exit 3"),
		bash("touch denied.txt"),
		call{"Agent", object{"description": "helper", "prompt": "write the helper", "subagent_type": "general-purpose", "run_in_background": false}},
		call{"Bash", object{"command": "until [ -e ../go ]; do sleep 0.1; done; echo late >late.txt", "run_in_background": true}},
	)
	// The background call writes after its turn has ended, and its end starts a turn of its own.
	w.write("../go", "")
	client.result()
	client.quit()
	w.wantFile("denied.txt", missing)
	w.wantFile("late.txt", "late\n")

	var timeline struct {
		Steps []struct {
			Kind, Tool string
			Files      []struct{ Path string }
		}
	}
	report := w.tm("timeline", "--json")
	w.decode(report, &timeline)
	var steps []string
	late := 0
	for _, step := range timeline.Steps {
		words := []string{step.Tool}
		for _, file := range step.Files {
			if file.Path == "late.txt" {
				late++
			} else {
				words = append(words, file.Path)
			}
		}
		if step.Kind == "tool" {
			steps = append(steps, strings.Join(words, " "))
		}
	}
	want := []string{"Read", "Edit src/app.txt", "Bash half.txt", "Bash", "Agent", "Write helper.txt", "Bash"}
	if !slices.Equal(steps, want) || late != 1 {
		t.Errorf("the steps are %q with late.txt in %d, want %q with late.txt in one:\n%s", steps, late, want, report)
	}
	w.tm("fsck")
}
