//go:build e2e

package e2e

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

func TestPluginValidates(t *testing.T) {
	w := newWorld(t)
	dir := w.copyPlugin(w.dir + "/plugin")
	for _, target := range []string{dir, dir + "/.claude-plugin/plugin.json"} {
		report := w.run(tools.client, "plugin", "validate", "--strict", target)
		w.wantText("the report", report, "Validation passed", "modules: plugin/claude/mod.js", "commands: timemachine:tm")
	}
}

// The main job: nothing is built or set up, and the agent's very first call destroys work that git never had.
func TestFreshCloneSavesWorkFromTheFirstCall(t *testing.T) {
	w := newWorld(t)
	w.installGo()
	w.commitAll(w.copyPlugin(w.path("plugins/timemachine")))
	settings := `{"cleanupPeriodDays": 90}` + "\n"
	w.write(w.home+"/.claude/settings.json", settings)
	work := map[string]string{
		"src/app.txt":        "committed\nand then edited\r\n",
		"notes/my plan.md":   "never committed",
		"notes/deep/img.bin": "\x00\xff\xfe\r\n\x01",
	}
	for name, text := range work {
		w.write(name, text)
	}

	client := w.headless("--plugin-dir", "plugins/timemachine")
	client.say("tidy up the project", bash("rm -rf src notes"))
	client.quit()
	for name := range work {
		w.wantFile(name, missing)
	}

	built, err := filepath.Glob(w.home + "/.claude/plugins/data/*/builds" + w.path("plugins/timemachine/.build/tm"))
	if err != nil || len(built) != 1 {
		t.Fatalf("the launcher built %q, %v; want one binary", built, err)
	}
	tm := func(args ...string) string { return w.run(built[0], args...) }
	snapshots := strings.Split(strings.TrimSpace(tm("list")), "\n")
	ref, _, _ := strings.Cut(snapshots[len(snapshots)-1], "\t")
	id := strings.TrimPrefix(ref, "timemachine/")
	w.wantText("tm show", tm("show", id), "src/app.txt", "my plan.md", "img.bin")
	for name, text := range work {
		if got := w.run("git", "show", "timemachine/"+id+":"+name); got != text {
			t.Errorf("git show gives %q for %s, want %q", got, name, text)
		}
		tm("restore", id, name)
		w.wantFile(name, text)
	}

	timeline := tm("timeline")
	before, _, _ := strings.Cut(timeline, "rm -rf src notes")
	w.wantText("tm timeline", timeline, "rm -rf src notes")
	w.wantText("tm timeline before the call", before, "tidy up the project")
	w.wantFile(w.home+"/.claude/settings.json", settings)
	w.wantFile(".claude/settings.json", missing)
	w.wantFile(".claude/settings.local.json", missing)
	w.wantUnseen("hook success", "hook additional context", "hook error")
}

func TestInstalledPluginRecordsWithoutNpmPackages(t *testing.T) {
	w := newWorld(t)
	w.installGo()
	w.run(tools.client, "plugin", "marketplace", "add", w.copyPlugin(w.dir+"/marketplace"))
	w.run(tools.client, "plugin", "install", "timemachine@timemachine")
	w.write("draft.txt", "mine")
	client := w.headless()
	client.say("remove the draft", bash("rm draft.txt"))
	client.quit()
	w.wantFile("draft.txt", missing)
	w.tm("restore", "draft.txt")
	w.wantFile("draft.txt", "mine")

	// The client installs the packages of a package.json at a plugin's root. Ours is further down, for linting only.
	w.wantFile(w.dir+"/marketplace/package.json", missing)
	w.check(filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == "node_modules" {
			t.Errorf("the install made %s", path)
		}
		return nil
	}))
}

func TestHookFromTheUsersOwnSettings(t *testing.T) {
	w := newWorld(t)
	// The settings are those in the docs, so that the docs stay true.
	_, settings, _ := strings.Cut(w.read(tools.source+"/docs/claude-code.md"), "```json\n")
	settings, _, _ = strings.Cut(settings, "```")
	w.write(w.home+"/.claude/settings.json", settings)
	w.env = append(w.env, "PATH="+w.bin+":"+filepath.Dir(tools.tm))
	w.write("draft.txt", "mine")

	client := w.headless()
	client.say("remove the draft", bash("rm draft.txt"))
	client.quit()
	w.wantFile("draft.txt", missing)
	w.wantText("tm timeline", w.tm("timeline"), "remove the draft", "rm draft.txt")
	w.tm("undo")
	w.wantFile("draft.txt", "mine")
}

func TestNoGoIsToldToTheUserAndNotTheModel(t *testing.T) {
	w := newWorld(t)
	term := w.terminal(160, "--plugin-dir", w.copyPlugin(w.dir+"/plugin"))
	term.say("make a file", bash("echo made >made.txt"))
	screen := term.await("says: timemachine is not recording", "Install Go", "timemachine: not recording")
	if n := strings.Count(screen, "says: timemachine"); n != 1 {
		t.Errorf("the user was told %d times, want once:\n%s", n, screen)
	}
	w.wantFile("made.txt", "made\n")
	w.wantUnseen("not recording", "Install Go")
}
