//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// The clock starts ahead of the machine's and ends behind it, so that tm meets its own records, and files, from the future.
func TestTortureClockJumpsBack(t *testing.T) {
	startTorture(t)
	r := newRack(t, t.TempDir(), 5)
	// Only the test binary takes a clock. Through env, it is this PATH that finds tm.
	r.as, r.env = []string{"env"}, append(r.env, "PATH="+testBinaryDir+":"+os.Getenv("PATH"))
	env, now := r.env, time.Now().Add(48*time.Hour)
	jump := func() {
		now = now.Add(-[]time.Duration{0, time.Millisecond, time.Second, time.Hour, 25 * time.Hour, 40 * 24 * time.Hour}[r.IntN(6)])
		r.env = append(slices.Clip(env), clockVariable+"="+now.Format(time.RFC3339Nano))
	}
	var last int64
	for range rounds(4, 100) {
		jump()
		r.must("agent", "event", "SessionStart")
		r.must("agent", "prompt", "go")
		before := r.read()
		for range 2 {
			jump()
			r.quietHook("PreToolUse")
			r.edit(2) // The file a keeps its size.
			r.check(os.Chtimes(filepath.Join(r.dir, "a"), now, now))
			jump()
			r.quietHook("PostToolUse")
			if id := slices.Max(slices.Collect(maps.Keys(r.promised))); id <= last {
				t.Fatalf("snapshot %d came after %d", id, last)
			} else {
				last = id
			}
		}
		var newest struct{ Snapshots []struct{ Commit string } }
		r.check(json.Unmarshal([]byte(r.must("tm", "list", "--json")), &newest))
		if got := r.must("git", "log", "-1", "--format=%ct", newest.Snapshots[0].Commit); got != fmt.Sprintln(now.Unix()) {
			t.Fatalf("the newest snapshot is of %s, and the clock says %d", got, now.Unix())
		}
		after := r.read()
		jump()
		r.must("tm", "undo")
		r.want("after the undo", before)
		jump()
		r.must("tm", "redo")
		r.want("after the redo", after)
		r.must("tm", "gc", "--yes")
		r.sound()
		r.worksOn()
		r.quietHook("PostToolUse")
	}
}
