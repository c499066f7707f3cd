//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// The mod's API is declared in files that belong to the client, which writes them only in an interactive session.
func TestModTypeChecks(t *testing.T) {
	w := newWorld(t)
	tsc := filepath.Join(tools.source, "plugin/claude/node_modules/.bin/tsc")
	if _, err := os.Stat(tsc); err != nil {
		t.Fatalf("%v: run `npm install --prefix plugin/claude`", err)
	}
	w.terminal(100, w.builtPlugin(true)...).await("timemachine:")
	w.env = append(w.env, "PATH="+os.Getenv("PATH"))
	checked := w.run(tsc, "--project", w.dir+"/plugin/plugin/claude", "--listFiles")
	w.wantText("the list of checked files", checked, "claude/mod.js", "claude/draw.js", "claude-code/index.d.ts")
}
