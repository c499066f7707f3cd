//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// wantContext compares the marked words in the newest request, in their order, with those given.
func (w *world) wantContext(want string) {
	w.t.Helper()
	var found []string
	for _, word := range regexp.MustCompile(`(ask|ran)_[a-z]+`).FindAllString(w.model.lastTurn().raw, -1) {
		if strings.HasPrefix(word, "ask_") && !slices.Contains([]string{"ask_one", "ask_two", "ask_three", "ask_next"}, word) {
			continue
		}
		if !slices.Contains(found, word) {
			found = append(found, word)
		}
	}
	if got := strings.Join(found, " "); got != want {
		w.t.Errorf("the model got %q, want %q", got, want)
	}
}

func (w *world) session() string {
	var listed struct{ Sessions []struct{ ID string } }
	w.decode(w.tm("sessions", "--json"), &listed)
	return listed.Sessions[0].ID
}

func (w *world) chatResult(args ...string) string {
	var result struct{ Session string }
	w.decode(w.tm(append(args, "--json")...), &result)
	return result.Session
}

// threeTurns has Claude Code make a file in each, and two in the second.
func threeTurns(say func(string, ...call)) {
	say("ask_one", bash("echo ran_one >1"))
	say("ask_two", bash("echo ran_two >2"), bash("echo ran_twice >2b"))
	say("ask_three", bash("echo ran_three >3"))
}

func TestClaudeResumesExactlyTheEarlierContext(t *testing.T) {
	w := newWorld(t)
	plugin := w.builtPlugin(true)
	client := w.headless(plugin...)
	threeTurns(client.turn)
	client.quit()
	id := w.session()
	resume := func(id, want string) {
		t.Helper()
		client := w.headless("--resume", id)
		client.say("ask_next")
		client.quit()
		w.wantContext(want + " ask_next")
	}
	resume(w.chatResult("chat", "fork", id, "2"), "ask_one ran_one")

	w.tm("rewind", "2", "--chat", "--force")
	w.wantFile("2b", missing)
	w.wantFile("2", "ran_two\n")
	resume(id, "ask_one ran_one ask_two ran_two")

	w.tm("chat", "restore", id, "--force")
	w.tm("chat", "rewind", id, "3", "--force")
	resume(id, "ask_one ran_one ask_two ran_two ran_twice")
}

func TestCodexResumesExactlyTheEarlierContext(t *testing.T) {
	w := newWorld(t)
	codex := w.install("codex")
	w.tm("init", "--yes")
	say := func(id, prompt string, calls ...call) {
		w.model.play(calls...)
		args := codex.args
		if id != "" {
			args = append(args, "resume", id)
		}
		w.run(w.bin+"/codex", append(args, prompt)...)
	}
	say("", "ask_one", codex.shell("echo ran_one >1"))
	id := w.session()
	say(id, "ask_two", codex.shell("echo ran_two >2"), codex.shell("echo ran_twice >2b"))
	say(id, "ask_three", codex.shell("echo ran_three >3"))

	w.tm("fork", "2", "--name", "mid", "--agent", "codex", "--prompt", "ask_next")
	w.wantContext("ask_one ran_one ask_two ran_two ask_next")

	// Its own revert, and then a fork of the chain of files that this leaves.
	w.tm("rewind", "3", "--chat", "--force", "--session", id)
	w.wantFile("3", missing)
	say(id, "ask_next")
	w.wantContext("ask_one ran_one ask_two ran_two ran_twice ask_next")
	say(w.chatResult("chat", "fork", id, "3"), "ask_three")
	w.wantContext("ask_one ran_one ask_two ran_two ran_twice ask_three")

	say(w.chatResult("chat", "restore", id), "ask_next")
	w.wantContext("ask_one ran_one ask_two ran_two ran_twice ask_three ran_three ask_next")
}

func TestSlashRewindSwitchesToACutCopy(t *testing.T) {
	w := newWorld(t)
	term := w.terminal(100, w.builtPlugin(true)...)
	threeTurns(term.say)
	original, _ := filepath.Glob(w.home + "/.claude/projects/*/" + w.session() + ".jsonl")
	term.enter("/tm rewind 1 --chat --yes")
	term.await("❯\u00a0ask_two")
	w.wantFile("2", missing)
	term.say("ask_next")
	w.wantContext("ask_one ran_one ask_next")
	w.wantText("the original", w.read(original[0]), "ran_three")
}

func TestHandoverFromClaudeToCodex(t *testing.T) {
	w := newWorld(t)
	w.check(os.Symlink(tools.client, w.bin+"/claude"))
	codex := w.install("codex")
	w.tm("init", "--yes")
	client := w.headless()
	threeTurns(client.turn)
	client.quit()
	id := w.session()

	w.model.on("ask_next", call{"Write", object{"file_path": w.dir + "/project-same/fix", "content": "poor\n"}}, bash("node -e 1 >denied"))
	w.tm("fork", "2", "--name", "same", "--agent", "claude", "--prompt", "ask_next")
	w.wantContext("ask_one ran_one ask_two ran_two ask_next")
	w.wantFile("../project-same/denied", missing)

	w.model.play(codex.write("fix", "good\n"))
	w.tm("fork", "2", "--name", "other", "--agent", "codex", "--prompt", "ask_next", "--", "--dangerously-bypass-hook-trust")
	w.wantContext("ask_one ask_two ran_one ran_two ask_next")

	var compared struct {
		Runs []struct {
			Agent, Verdict string
			Calls, Files   int
		}
	}
	w.decode(w.tm("compare", id, "same", "other", "--check", "grep -q good fix || exit 1", "--json"), &compared)
	if got, want := fmt.Sprint(compared.Runs), "[{claude FAIL 4 4} {claude FAIL 2 1} {codex PASS 1 1}]"; got != want {
		t.Errorf("compare gives %s, want %s", got, want)
	}
	w.tm("restore", "other", "--yes")
	w.wantFile("fix", "good\n")
	w.wantFile("3", missing)
	w.tm("fork", "--remove", "other")
}
