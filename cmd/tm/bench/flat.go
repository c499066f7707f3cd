package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// watched resets a repository and warms it.
func (b *bench) watched(r repo) int {
	b.reset(r)
	return b.warm(r)
}

// warm plays calls until the hook relies on its server and the watcher, and returns the watcher's process id.
func (b *bench) warm(r repo) int {
	var status struct {
		Watch struct {
			PID    int
			Source string
		}
	}
	for range 6 {
		b.nothingChanged(r)()
		check(json.Unmarshal([]byte(b.shell(r.dir, `"$1" status --json`, b.tm)), &status))
	}
	if status.Watch.Source == "" {
		log.Fatalf("bench: no watcher is at work; see tm -C %s status", r.dir)
	}
	return status.Watch.PID
}

// serverPID finds the hook server among the processes that have the benchmark's home folder.
func (b *bench) serverPID() int {
	const find = `for pid in $(pgrep -f 'hook [-]-serve'); do
		if grep -qxz "HOME=$HOME" /proc/$pid/environ; then echo $pid; exit; fi; done`
	return must(strconv.Atoi(b.shell(b.dir, find)))
}

// cpuTime is the nanoseconds that a process's threads have run.
func cpuTime(pid int) (total int64) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
		var ns int64
		must(fmt.Sscan(string(must(os.ReadFile(path))), &ns))
		total += ns
	}
	return total
}

// besideJJ times the hook as it runs in a session, with its server and the watcher.
func (b *bench) besideJJ(r repo, timesFaster float64) {
	b.watched(r)
	defer b.reset(r)
	heading(fmt.Sprintf("In a session, %s: %s files", filepath.Base(r.dir), b.shell(r.dir, "git ls-files | wc -l")))
	if !b.hasJJ {
		fmt.Println("| Not run, since jj is not on PATH | | | | | |")
		return
	}
	peer := b.forJJ(r)
	ms := medians(2*b.runs+1, b.oneChanged(r), b.nothingChanged(r), b.jj(peer, true), b.jj(peer, false))
	b.compare("One file changed", ms[0], "jj", ms[2], target{factor: 1 / timesFaster})
	b.compare("Nothing changed", ms[1], "jj", ms[3], noTarget)
}

func (b *bench) flatCost() {
	small, large := b.small(), b.large()
	b.watched(small)
	pid := b.watched(large)
	defer b.reset(large)
	newFile := func() float64 {
		_, ms := b.call(large, b.shellCall(), func() { b.shell(large.dir, `echo $$ >"fs/new-$$.c"`) })
		return ms
	}
	ms := medians(b.runs, b.oneChanged(large), b.oneChanged(small), newFile)
	heading("With the watcher, large")
	b.compare("One file changed", ms[0], "tm, small", ms[1], target{factor: 1.5})
	b.compare("One file created", ms[2], "one changed", ms[0], noTarget)
	git := peakMB(b.command(large.dir, "git", "--no-optional-locks", "status", "--porcelain"))
	b.compareMemory("The hook server's peak", statusMB(b.serverPID(), "VmHWM:"), git, 50)

	editAll := func() {
		for _, name := range large.files {
			b.edit(large, name)
		}
	}
	b.shell(large.dir, "cp -p .git/index .git/kept")
	bulk := medians(min(b.runs, 5), func() float64 {
		_, ms := b.call(large, b.shellCall(), editAll)
		return ms
	}, func() float64 {
		editAll()
		return b.timed(large.dir, "env", "GIT_INDEX_FILE=.git/kept", "git", "add", "-A")()
	})
	b.compare("1,000 files changed", bulk[0], "`git add -A`, kept index", bulk[1], target{factor: 1})

	b.compareMemory("The watcher's peak", statusMB(pid, "VmHWM:"), git, 60)
	time.Sleep(2 * time.Second)
	before := cpuTime(pid)
	time.Sleep(10 * time.Second)
	idle := float64(cpuTime(pid)-before) / 1e6
	fmt.Printf("| The watcher's CPU in 10 idle seconds | %.1f ms | | | | none%s |\n", idle, b.judge(idle < 1))
}

func (b *bench) hugeRepository() {
	small, huge := b.small(), b.huge()
	b.watched(small)
	pid := b.watched(huge)
	defer b.reset(huge)
	ms := medians(min(b.runs, 11), b.oneChanged(huge), b.nothingChanged(huge), b.oneChanged(small), b.gitStatus(huge))
	heading("With the watcher, " + strings.TrimSpace(b.shell(huge.dir, "git ls-files | wc -l")) + " generated files")
	b.compare("One file changed", ms[0], "tm, small", ms[2], noTarget)
	b.compare("One file changed", ms[0], "`git status`", ms[3], noTarget)
	b.compare("Nothing changed", ms[1], "`git status`", ms[3], noTarget)
	b.compareMemory("The watcher's peak", statusMB(pid, "VmHWM:"),
		peakMB(b.command(huge.dir, "git", "--no-optional-locks", "status", "--porcelain")), 60)
}
