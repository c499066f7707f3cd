//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkTurn times Claude Code over turns of 50 calls in Go's src/net: with the plugin, without it, and with hooks
// that do nothing. Of ten calls four read a file, three edit one, and three run a command, one of which writes.
func BenchmarkTurn(b *testing.B) {
	with, without, idle := buildWorld(b), buildWorld(b), buildWorld(b)
	// The plugin builds its own binary, which is linked with the relay's entry point.
	with.installGo()
	plugin := []string{"--plugin-dir", with.copyPlugin(with.dir + "/plugin")}
	idlePlugin := idle.builtPlugin(true)
	idle.env = append(idle.env, "TIMEMACHINE_BIN=/bin/true")
	timeWith, timeWithout, timeIdle := turnTimer(with, plugin), turnTimer(without, nil), turnTimer(idle, idlePlugin)
	var ours, theirs, idling []float64
	for b.Loop() {
		ours, theirs, idling = append(ours, timeWith()), append(theirs, timeWithout()), append(idling, timeIdle())
	}
	if steps := strings.Count(with.tm("timeline", "--json", "--all"), `"kind":"tool"`); steps != 50*(len(ours)+1) {
		b.Fatalf("%d steps were recorded in %d turns", steps, len(ours)+1)
	}
	median := func(ms []float64) float64 { return slices.Sorted(slices.Values(ms))[len(ms)/2] }
	b.ReportMetric(median(ours), "ms-with")
	b.ReportMetric(median(theirs), "ms-without")
	b.ReportMetric(median(idling), "ms-with-idle-hooks")
}

// turnTimer starts a client and plays a first turn. Each call of the result plays another, and returns its milliseconds.
func turnTimer(w *world, flags []string) func() float64 {
	w.run("/bin/cp", "-R", filepath.Join(tools.goBin, "../src/net"), "net")
	w.commitAll(w.project)
	client, turn := w.headless(flags...), 0
	play := func() float64 {
		turn++
		var calls []call
		for n := range 5 {
			notes := w.path(fmt.Sprintf("net/http/notes-%d-%d.txt", turn, n))
			read := func(name string) call {
				return call{"Read", object{"file_path": name, "limit": 5, "offset": 5*turn + n}}
			}
			edit := func(from, to string) call {
				return call{"Edit", object{"file_path": notes, "old_string": from, "new_string": to}}
			}
			calls = append(calls, read(w.path("net/net.go")), read(w.path("net/ip.go")), bash("ls net/url"),
				bash("echo one >"+notes), call{"Read", object{"file_path": notes}}, edit("one", "two"), edit("two", "three"),
				read(w.path("net/dial.go")), edit("three", "four"), bash("grep four "+notes))
		}
		started := time.Now()
		client.say(fmt.Sprintf("do task %d.", turn), calls...)
		took := time.Since(started)
		w.wantFile(fmt.Sprintf("net/http/notes-%d-4.txt", turn), "four\n")
		return float64(took) / float64(time.Millisecond)
	}
	play()
	return play
}
