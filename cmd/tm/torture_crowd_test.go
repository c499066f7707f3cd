//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Each of four working trees has two sessions of four subagents.
// All write a file at once, while the user commits and collects and tm packs.
func TestTortureCrowd(t *testing.T) {
	startTorture(t)
	const hooks, sessions, worktrees = 32, 8, 4
	// A round makes at most 16 snapshots in a working tree, so it prunes only those of earlier rounds.
	r := newRack(t, t.TempDir(), 2*hooks/worktrees)
	dirs := []string{r.dir}
	for i := 1; i < worktrees; i++ {
		dirs = append(dirs, filepath.Join(r.work, fmt.Sprint("w", i)))
		r.must("git", "worktree", "add", "-q", dirs[i])
	}
	silently := func(j *job) {
		if err := j.Run(); err != nil || j.output.Len() > 0 {
			t.Errorf("%q: %v\n%s", j.Args, err, &j.output)
		}
	}
	// The user's git waits for a lock as long as a loaded machine may need.
	git := []string{"git", "-c", "core.filesRefLockTimeout=60000", "-c", "core.packedRefsTimeout=60000", "-c", "reftable.lockTimeout=60000", "-c", "maintenance.auto=false"}
	var commits, collections atomic.Int64
	for round := range rounds(2, 30) {
		var agents, user sync.WaitGroup
		var over atomic.Bool
		for count, args := range map[*atomic.Int64][]string{&commits: {"commit", "-qam", "work", "--allow-empty"}, &collections: {"gc", "-q"}} {
			user.Go(func() {
				for ; !over.Load(); count.Add(1) {
					j := r.job("", slices.Concat(git, args)...)
					// Git's gc removes empty object folders, at times under its own commit.
					if err := j.Run(); err != nil && !strings.Contains(j.output.String(), "unable to create temporary file") {
						t.Errorf("git %s: %v\n%s", args[0], err, &j.output)
					}
				}
			})
		}
		user.Go(func() {
			for !over.Load() {
				silently(r.job("", "tm", "hook", "--pack", r.dir))
			}
		})
		written := map[string]string{}
		for _, i := range r.Perm(hooks) {
			name := fmt.Sprint("f", i)
			written[name] = r.text(20)
			j := r.job("", "agent", "write", name, written[name])
			j.Dir, j.Env = dirs[i%worktrees], append(slices.Clip(r.env), fmt.Sprint("SESSION=s", i%sessions), fmt.Sprint("SUBAGENT=a", i))
			agents.Go(func() { silently(j) })
		}
		agents.Wait()
		over.Store(true)
		if user.Wait(); t.Failed() {
			return
		}
		for session := range sessions {
			var timeline struct{ Steps []shownStep }
			r.check(json.Unmarshal([]byte(r.must("tm", "-C", dirs[session%worktrees], "timeline", "--json", "--session", fmt.Sprint("s", session))), &timeline))
			calls := slices.DeleteFunc(timeline.Steps, func(step shownStep) bool { return step.Tool != "Write" })
			if want := (round + 1) * hooks / sessions; len(calls) != want {
				t.Fatalf("session %d has %d calls, want %d", session, len(calls), want)
			}
			for _, call := range calls[round*hooks/sessions:] {
				if len(call.Files) != 1 {
					t.Fatalf("step %d of session %d changed %v", call.N, session, call.Files)
				}
				name := call.Files[0].Path
				if got := r.must("git", "show", fmt.Sprintf("timemachine/%s:%s", call.Snapshot, name)); strings.TrimSpace(got) != written[name] {
					t.Fatalf("after step %d of session %d, %s holds %q, want %q", call.N, session, name, got, written[name])
				}
				delete(written, name)
			}
		}
		r.sound()
	}
	r.put("next", "fnext")
	r.quietHook("PreToolUse")
	t.Logf("%d calls, beside %d commits and %d collections", rounds(2, 30)*hooks, commits.Load(), collections.Load())
}
