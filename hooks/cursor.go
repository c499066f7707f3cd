package hooks

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"timemachine/plugin/recorder"
)

// cursor describes Cursor. It gets no hook before a tool, because there any answer but an approval may block the
// call.
func cursor() Agent {
	return Agent{
		Name: "cursor", Title: "Cursor", Programs: []string{"cursor-agent", "cursor"},
		Wiring: Wiring{
			Folder: ".cursor", Home: ".cursor", Files: []HookFile{{"hooks.json", "hooks"}},
			Events: strings.Fields("sessionStart beforeSubmitPrompt postToolUse postToolUseFailure stop"),
			Entry:  `{"command": %s, "timeout": 60}`, Versioned: true, Fallback: `echo '{"continue":true}'`,
			Trust: "Trust this workspace in Cursor.",
		},
		read: readCursor,
		reply: func(r *request, message, _ string) any {
			toStderr(message)
			if r.event.Kind == recorder.Prompt {
				return object{"continue": true}
			}
			return object{}
		},
		sample: sampleOf("sessionStart", "postToolUse", "Shell"),
		Headless: func(prompt, _ string, extra []string) []string {
			return slices.Concat([]string{"--print", "--trust"}, extra, []string{"--", prompt})
		},
	}
}

func readCursor(in *input) request {
	p := decodeInput[payload](in)
	own := decodeInput[struct {
		Conversation string   `json:"conversation_id"`
		Generation   string   `json:"generation_id"`
		Roots        []string `json:"workspace_roots"`
		Output       string   `json:"tool_output"`
		Error        string   `json:"error_message"`
		File         string   `json:"file_path"`
	}](in)
	root := append(own.Roots, "")[0]
	p.Session, p.Cwd, p.PromptID = cmp.Or(own.Conversation, p.Session), cmp.Or(p.Cwd, root), own.Generation
	if p.Event == "afterFileEdit" {
		p.Event, p.Tool = "postToolUse", "Write"
		p.Input, _ = json.Marshal(object{"file_path": own.File})
	}
	known := tools{shells: "Shell", edits: "Write Delete", reads: "Read Grep Glob LS WebSearch WebFetch"}
	r := p.request("cursor", known, func(tool *recorder.Tool) {
		output := decode[struct {
			ExitCode               *int
			Stdout, Stderr, Output string
		}]([]byte(own.Output))
		tool.Output = cmp.Or(strings.TrimSpace(output.Stdout+"\n"+output.Stderr), output.Output, own.Error)
		if output.ExitCode != nil {
			setExit(tool, *output.ExitCode)
		}
	})
	r.event.ProjectDir, r.event.AfterOnly, r.event.TakesContext = root, true, false
	return r
}
