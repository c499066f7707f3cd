package view_test

import (
	"os"
	"strings"
	"testing"
	"unicode"

	"timemachine/plugin/app"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/timeline"
	"timemachine/plugin/verdict"
	"timemachine/plugin/view"
)

// A bundle can bring any records. They must make a timeline, and no control character may reach the terminal.
func FuzzTimeline(f *testing.F) {
	f.Add(`{"seq":1,"type":"session","agent":"a\u001b"}
{"type":"prompt","text":"go\u001b"}
{"type":"baseline","snapshot":1}
{"type":"start","step":1,"tool":"B\u001b","text":"go test\u001b","command":true,"subagent":"s","subagentType":"t\u001b"}
{"type":"end","step":1,"status":"failed\u001b","exit":1,"tests":{"failed":1},"files":[{"path":"a\u001b"}],"unsaved":[{"path":"b\u001b"}]}
{"type":"outside","step":2,"by":"o\u001b","during":1}
{"type":"restore","step":3,"text":"r\u001b","action":{"replaced":5,"to":1,"steps":[1,2],"branch":"b\u001b"}}
{"type":"restore","step":4,"action":{"redo":5}}`)
	f.Setenv("XDG_STATE_HOME", f.TempDir())
	s := &store.Store{Dir: f.TempDir()}
	if err := store.WriteFile(journal.Path(s, "s"), nil); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(journal.Path(s, "s"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		session, err := timeline.Load(s, "s")
		if err != nil {
			if !strings.Contains(err.Error(), "has format") {
				t.Fatal(err)
			}
			return
		}
		for _, step := range session.Steps {
			if step.Parent != nil && step.Parent.N >= step.N {
				t.Errorf("step %d follows step %d", step.N, step.Parent.N)
			}
			session.Prompt(step)
		}
		drawn := app.TimelineOf(session, &snapshot.Catalog{}, &verdict.Ledger{})
		for _, row := range (view.TimelineOptions{Columns: 80, AllPrompts: true}).Draw(drawn) {
			if line := row.Render(false); strings.ContainsFunc(line, unicode.IsControl) {
				t.Errorf("it shows %q", line)
			}
		}
	})
}
