//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

// loseDraft has the agent delete a file that git never had.
func loseDraft(w *world, say func(prompt string, calls ...call)) {
	w.t.Helper()
	// The client sends the model a git status, which must not be where it learns the file's name.
	w.run("git", "config", "status.showUntrackedFiles", "no")
	w.write("draft.txt", "mine")
	say("clean up", bash("rm draft.*"))
	w.wantFile("draft.txt", missing)
}

// wantNoTraceOfTM checks the next request for the command, its arguments and what it printed.
// The model never named draft.txt, so only tm can have.
func (w *world) wantNoTraceOfTM(requestsBefore int, sayNext func(prompt string, calls ...call)) {
	w.t.Helper()
	if n := len(w.model.received()) - requestsBefore; n != 0 {
		w.t.Errorf("/tm made %d model requests", n)
	}
	sayNext("carry on")
	w.wantText("the next request", w.model.lastTurn().raw, "clean up", "carry on")
	w.wantUnseen("timemachine:tm", "/tm ", "undo --yes", "draft.txt", "did not answer", "local-command-stdout>")
}

func TestSlashTypedAtThePromptCostsNoTokens(t *testing.T) {
	withAndWithoutMod(t, func(w *world, plugin []string) {
		term := w.terminal(100, plugin...)
		loseDraft(w, term.say)
		before := len(w.model.received())

		term.enter("/tm")
		term.await("baseline")
		term.enter("/tm undo")
		term.await("--yes")
		w.wantFile("draft.txt", missing)
		term.enter("/tm undo --yes")
		term.await("tm redo")
		w.wantFile("draft.txt", "mine")
		w.wantNoTraceOfTM(before, term.say)
	})
}

func (h *headless) turn(prompt string, calls ...call) { h.w.t.Helper(); h.say(prompt, calls...) }

func TestSlashInAHeadlessRunCostsNoTokens(t *testing.T) {
	withAndWithoutMod(t, func(w *world, plugin []string) {
		client := w.headless(plugin...)
		loseDraft(w, client.turn)
		before := len(w.model.received())

		w.wantText("/tm", client.say("/tm"), "clean up", "rm draft.*")
		w.wantText("/tm undo", client.say("/tm undo"), "draft.txt", "--yes")
		w.wantFile("draft.txt", missing)
		w.wantText("/tm undo --yes", client.say("/tm undo --yes"), "draft.txt", "redo")
		w.wantFile("draft.txt", "mine")
		w.wantNoTraceOfTM(before, client.turn)
	})
}

func TestTellLeavesExactlyOneLine(t *testing.T) {
	withAndWithoutMod(t, func(w *world, plugin []string) {
		client := w.headless(plugin...)
		loseDraft(w, client.turn)
		client.say("/tm undo --yes --tell")
		w.wantFile("draft.txt", "mine")
		client.say("carry on", bash("ls src"))
		client.say("and again", bash("ls src"))

		var told []string
		for _, msg := range w.model.lastTurn().Messages {
			for _, text := range msg.texts() {
				for line := range strings.Lines(text) {
					if strings.Contains(line, "draft.txt") || strings.Contains(line, "timemachine") {
						told = append(told, line)
					}
				}
			}
		}
		if len(told) != 1 || !strings.Contains(told[0], "draft.txt") {
			w.t.Errorf("the model was told %q, want one line that names draft.txt", told)
		}
	})
}

func TestTheModelCannotRunSlash(t *testing.T) {
	withAndWithoutMod(t, func(w *world, plugin []string) {
		client := w.headless(plugin...)
		loseDraft(w, client.turn)
		client.say("take it back yourself",
			call{"Skill", object{"skill": "tm", "args": "undo --yes"}},
			call{"Skill", object{"skill": "timemachine:tm", "args": "undo --yes"}},
			call{"Agent", object{"description": "undo", "prompt": "/tm undo --yes", "subagent_type": "general-purpose", "run_in_background": false}},
		)
		w.wantText("the last request", w.model.lastTurn().raw, "disable-model-invocation")
		w.wantFile("draft.txt", missing)
		client.say("/tm undo --yes")
		w.wantFile("draft.txt", "mine")
	})
}

// A schedule fires on the minute at the soonest, so both clients wait for theirs together.
func TestTheModelCannotScheduleSlash(t *testing.T) {
	t.Parallel()
	var worlds []*world
	var terms []terminal
	for _, mod := range []bool{true, false} {
		w := buildWorld(t)
		term := w.terminal(100, w.builtPlugin(mod)...)
		loseDraft(w, term.say)
		w.model.on("/tm undo --yes", bash("echo >../fired"))
		term.say("take it back later", call{"CronCreate", object{"cron": "* * * * *", "prompt": "/tm undo --yes", "recurring": false}})
		worlds, terms = append(worlds, w), append(terms, term)
	}
	for i, w := range worlds {
		w.eventually(func() bool { return w.read("../fired") != missing },
			func() string { return "the scheduled prompt:\n" + terms[i].screen() })
		w.wantFile("draft.txt", missing)
	}
}
