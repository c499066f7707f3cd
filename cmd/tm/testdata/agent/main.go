// Command agent is a scripted Claude Code for the tests, in session $SESSION and subagent $SUBAGENT.
// It prints what the hook does. It imports little, since the tests start it thousands of times.
//
//	agent prompt TEXT | event NAME [JSON]
//	agent bash COMMAND | write PATH TEXT | read PATH     a whole call
//	agent pre TOOL ID ARG | post TOOL ID ARG [RESPONSE]  half of one
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
)

type object = map[string]any

func main() {
	args := append(os.Args[1:], "", "", "", "")
	id := fmt.Sprintf("%016X", rand.Uint64())
	switch args[0] {
	case "prompt":
		sendEvent("UserPromptSubmit", object{"prompt": args[1], "prompt_id": id})
	case "event":
		sendEvent(args[1], decodeObject(args[2]))
	case "pre":
		sendEvent("PreToolUse", toolCall(args[1], args[2], args[3]))
	case "post":
		sendEvent("PostToolUse", toolCall(args[1], args[2], args[3]), object{"tool_response": decodeObject(args[4])})
	case "read":
		sendEvent("PreToolUse", toolCall("Read", id, args[1]))
		sendEvent("PostToolUse", toolCall("Read", id, args[1]))
	case "write":
		sendEvent("PreToolUse", toolCall("Write", id, args[1]))
		orDie(os.MkdirAll(filepath.Dir(args[1]), 0o777))
		orDie(os.WriteFile(args[1], []byte(args[2]+"\n"), 0o666))
		sendEvent("PostToolUse", toolCall("Write", id, args[1]), object{"tool_response": object{"content": args[2]}})
	case "bash":
		call := toolCall("Bash", id, args[1])
		sendEvent("PreToolUse", call)
		output, err := exec.Command("sh", "-c", args[1]).CombinedOutput()
		if exit, failed := errors.AsType[*exec.ExitError](err); failed {
			failure := fmt.Sprintf("Exit code %d\n%s", exit.ExitCode(), output)
			sendEvent("PostToolUseFailure", call, object{"error": failure})
		} else {
			sendEvent("PostToolUse", call, object{"tool_response": object{"stdout": string(output)}})
		}
	default:
		orDie(fmt.Errorf("agent: no action %q", args[0]))
	}
}

func decodeObject(text string) (fields object) {
	orDie(json.Unmarshal([]byte(cmp.Or(text, "{}")), &fields))
	return fields
}

func toolCall(tool, id, arg string) object {
	input := object{"command": arg}
	if path, _ := filepath.Abs(arg); tool == "NotebookEdit" {
		input = object{"notebook_path": path}
	} else if tool != "Bash" && arg != "" {
		input = object{"file_path": path}
	}
	return object{"tool_name": tool, "tool_use_id": id, "tool_input": input}
}

func sendEvent(name string, fields ...object) {
	cwd, _ := os.Getwd()
	payload := object{
		"hook_event_name": name, "session_id": cmp.Or(os.Getenv("SESSION"), "one"),
		"cwd": cmp.Or(cwd, os.Getenv("PWD")),
	}
	if subagent := os.Getenv("SUBAGENT"); subagent != "" {
		payload["agent_id"], payload["agent_type"] = subagent, "general-purpose"
	}
	for _, more := range fields {
		maps.Copy(payload, more)
	}
	encoded, err := json.Marshal(payload)
	orDie(err)
	hook := exec.Command("tm", "hook")
	hook.Stdin, hook.Stdout, hook.Stderr = bytes.NewReader(encoded), os.Stdout, os.Stderr
	orDie(hook.Run())
}

func orDie(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
