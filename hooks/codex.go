package hooks

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"timemachine/plugin/recorder"
)

func codex() Agent {
	const untilThen = "Until then it skips them without a word."
	return Agent{
		Name: "codex", Title: "Codex", Programs: []string{"codex"},
		Wiring: Wiring{
			Folder: ".codex", Home: ".codex", HomeVariable: "CODEX_HOME", Files: []HookFile{{"hooks.json", "hooks"}},
			// The entry has no timeout, because Codex warns at every start about one above 3 s on SessionEnd.
			Events: strings.Fields("SessionStart UserPromptSubmit PreToolUse PostToolUse Stop SessionEnd"),
			Entry:  `{"type": "command", "command": %s}`, Grouped: true, Fallback: orTrue,
			Trust:     "Start codex and accept its questions on trusting the project and these hooks. " + untilThen,
			UserTrust: "Start codex and accept its question on these hooks. " + untilThen,
		},
		read: readCodex, reply: systemMessage, sample: sampleOf("PreToolUse", "PostToolUse", "Bash"),
		Headless: func(prompt, session string, extra []string) []string {
			args := slices.Concat([]string{"exec", "--sandbox", "workspace-write"}, extra)
			if session != "" {
				args = append(args, "resume", session)
			}
			return append(args, "--", prompt)
		},
	}
}

func readCodex(in *input) request {
	p := decodeInput[payload](in)
	known := tools{
		shells: "Bash", edits: "apply_patch", reads: "update_plan view_image web_search tool_search request_user_input",
	}
	return p.request("codex", known, func(tool *recorder.Tool) {
		tool.Output = decode[string](p.Response)
		// Only the rollout has the exit code.
		for _, line := range slices.Backward(lastLines(p.Transcript)) {
			if !bytes.Contains(line, []byte(`"id":`+strconv.Quote(p.ID))) {
				continue
			}
			item := decode[struct {
				Payload struct {
					Item struct {
						Exit *int `json:"exit_code"`
					}
				}
			}](line).Payload.Item
			if item.Exit != nil {
				setExit(tool, *item.Exit)
				return
			}
		}
	})
}
