package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

type object = map[string]any

func orDie(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// clockVariable holds the time at which tm's clock stands, in a test. The machine's is left alone.
const clockVariable = "TEST_CLOCK"

// tmMain is main, on the clock that a test asks for.
func tmMain() {
	now, err := time.Parse(time.RFC3339Nano, os.Getenv(clockVariable))
	if err != nil {
		main()
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR1) // What serves signals must start outside the bubble.
	args := os.Args
	os.Args = args[:1]
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "tm", F: func(t *testing.T) {
		synctest.Test(t, func(*testing.T) {
			time.Sleep(time.Until(now)) // In here, that takes no time.
			os.Args = args
			main()
		})
	}}}, nil, nil)
}

// agentMain is a scripted Claude Code, in session $SESSION and subagent $SUBAGENT. It prints what the hook does.
//
//	agent prompt TEXT | event NAME [JSON]
//	agent bash COMMAND | write PATH TEXT | read PATH     a whole call
//	agent pre TOOL ID ARG | post TOOL ID ARG [RESPONSE]  half of one
func agentMain() {
	args := append(os.Args[1:], "", "", "", "")
	id := rand.Text()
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
		orDie(errors.Join(os.MkdirAll(filepath.Dir(args[1]), 0o777), os.WriteFile(args[1], []byte(args[2]+"\n"), 0o666)))
		sendEvent("PostToolUse", toolCall("Write", id, args[1]), object{"tool_response": object{"content": args[2]}})
	case "bash":
		call := toolCall("Bash", id, args[1])
		sendEvent("PreToolUse", call)
		output, err := exec.Command("sh", "-c", args[1]).CombinedOutput()
		if exit, failed := errors.AsType[*exec.ExitError](err); failed {
			sendEvent("PostToolUseFailure", call, object{"error": fmt.Sprintf("Exit code %d\n%s", exit.ExitCode(), output)})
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
	payload := object{"hook_event_name": name, "session_id": cmp.Or(os.Getenv("SESSION"), "one"), "cwd": cmp.Or(cwd, os.Getenv("PWD"))}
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

// unprivilegedMain runs a command as a user to whom permissions apply. Root hands $WORK over to one first.
func unprivilegedMain() {
	program, err := exec.LookPath(os.Args[1])
	orDie(err)
	if work := os.Getenv("WORK"); os.Geteuid() == 0 {
		const nobody = 65534
		orDie(filepath.WalkDir(work, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }))
		self, _ := os.Executable()
		// The two folders that testscript made above $WORK and its programs.
		for _, dir := range []string{filepath.Dir(work), filepath.Dir(filepath.Dir(self))} {
			orDie(os.Chmod(dir, 0o755))
		}
		orDie(errors.Join(syscall.Setgroups(nil), syscall.Setgid(nobody), syscall.Setuid(nobody)))
	}
	orDie(syscall.Exec(program, os.Args[1:], os.Environ()))
}
