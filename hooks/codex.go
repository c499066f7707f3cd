package hooks

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"timemachine/plugin/recorder"
)

func codex() Agent {
	const trust = "Start codex and accept its questions on trusting the project and these hooks. Until then it skips them without a word."
	return Agent{
		Name: "codex", Title: "Codex", Programs: []string{"codex"},
		Wiring: Wiring{
			Folder: ".codex", Home: ".codex", HomeVariable: "CODEX_HOME", Files: []HookFile{{"hooks.json", "hooks"}},
			// Without a timeout, since Codex warns at every start of one above 3 s on SessionEnd.
			Events: strings.Fields("SessionStart UserPromptSubmit PreToolUse PostToolUse Stop SessionEnd"),
			Entry:  `{"type": "command", "command": %s}`, Grouped: true, Fallback: orTrue,
			Trust: trust, UserTrust: "Start codex and accept its question on these hooks. Until then it skips them without a word.",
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
	p := take[payload](in)
	known := tools{shells: "Bash", edits: "apply_patch", reads: "update_plan view_image web_search tool_search request_user_input"}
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
