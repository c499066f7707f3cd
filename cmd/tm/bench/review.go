package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"

	"timemachine/plugin/journal"
	"timemachine/plugin/store"
)

// reviewScreen times tm review on a terminal, from its start until it has drawn the first hunk.
func (b *bench) reviewScreen() {
	r := b.committed("review", "*", `cd "$1"; find . -name '*.go' -size -100k ! -path '*/testdata/*' | sort |
		head -3000 | tar -cf - -T - | tar -xf - -C "$OLDPWD"; cd "$OLDPWD"`, goSource())
	b.reset(r)
	b.hook(r, "UserPromptSubmit", object{"prompt": "Add a notice to every file"})
	b.call(r, b.shellCall(), func() { b.shell(r.dir, `git ls-files -z | xargs -0 sed -i '1i // A new notice.'`) })
	b.hook(r, "Stop", object{})
	b.shell(r.dir, `sleep 10; "$1" review --stat | grep -x '3,*000 hunks in 3,*000 files'`, b.tm)
	ms := medians(b.runs, b.untilDrawn(r.dir, "A new notice", b.tm, "review"), b.timed(r.dir, "git", "diff", "--stat"),
		b.timed(r.dir, b.tm, "review"))
	heading("Review of a turn that changed 3,000 files")
	b.compare("The first screen", ms[0], "`git diff --stat`", ms[1], target{factor: 3})
	b.compare("All of it, as a patch", ms[2], "`git diff --stat`", ms[1], noTarget)
}

// untilDrawn times a program on a terminal until it has written a text, and then leaves it with q.
func (b *bench) untilDrawn(dir, text string, args ...string) trial {
	return func() float64 {
		cmd := b.command(dir, args...)
		cmd.Env = append(slices.Clone(cmd.Env), "TERM=xterm-256color")
		started := time.Now()
		terminal := must(pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40}))
		var drawn []byte
		for part := make([]byte, 1<<16); !bytes.Contains(drawn, []byte(text)); {
			drawn = append(drawn, part[:must(terminal.Read(part))]...)
		}
		took := time.Since(started)
		must(terminal.WriteString("q"))
		_, _ = io.Copy(io.Discard, terminal) // It fails once the program has ended.
		check(cmd.Wait())
		check(terminal.Close())
		return float64(took) / float64(time.Millisecond)
	}
}

// blame times a file that 500 steps have edited, each of which is a commit too.
func (b *bench) blame() {
	const file, steps = "http/server.go", 500
	r := b.smallAs("blame")
	b.once("blame-session", func(string) {
		b.reset(r)
		path := filepath.Join(r.dir, file)
		lines := strings.SplitAfter(string(must(os.ReadFile(path))), "\n")
		for i := range steps {
			if i%5 == 0 {
				b.hook(r, "UserPromptSubmit", object{"prompt": fmt.Sprint("Do task ", i/5)})
			}
			at := i * 997 % (len(lines) - 1)
			lines = slices.Replace(lines, at, at+1, fmt.Sprintf("// step %d\n", i), fmt.Sprintf("// more of %d\n", i))
			b.call(r, b.tool("Edit", object{"file_path": path}), func() {
				check(os.WriteFile(path, []byte(strings.Join(lines, "")), 0o644))
			})
			b.shell(r.dir, "git commit -qam step")
		}
		b.hook(r, "Stop", object{})
		b.shell(r.dir, "sleep 10; git gc -q")
	})
	b.shell(r.dir, `test "$("$1" blame "$2" | grep -c ^agent)" = "$(git blame "$2" | grep -vc '^^')"`, b.tm, file)
	ms := medians(b.runs, b.timed(r.dir, b.tm, "blame", file), b.timed(r.dir, "git", "blame", file))
	heading("Blame of a file that 500 steps edited")
	b.compare("`tm blame`", ms[0], "`git blame`, 500 commits", ms[1], target{factor: 3})
}

// search times 100,000 steps: a session of 500, and copies of its journal under other ids.
func (b *bench) search() {
	const steps, sessions = 500, 200
	r := b.smallAs("search")
	s := must(store.Open(r.dir))
	played := journal.Path(s, journal.KeyOf("bench"))
	b.once("search-sessions", func(string) {
		b.reset(r)
		b.play(r, steps)
		for i := 1; i < sessions; i++ {
			id := fmt.Sprint("copy-", i)
			content := must(journal.Rewrite(must(os.ReadFile(played)), func(record *journal.Record) error {
				if record.Type == journal.Header {
					record.Session = id
				}
				return nil
			}))
			check(journal.Install(s, journal.KeyOf(id), content))
		}
	})
	heading("Search of 100,000 steps")
	for _, c := range []struct {
		what, text string
		hits       int
	}{
		{"A prompt in each session", "do TASK 17", sessions},
		{"Output of three steps in ten", "testsomething", steps * sessions * 3 / 10},
	} {
		if said, _ := run(b.command(r.dir, b.tm, "search", c.text)); strings.Count(said, "\n") != c.hits {
			log.Fatalf("bench: tm search %s has %d hits", c.text, strings.Count(said, "\n"))
		}
		ms := medians(b.runs, b.timed(r.dir, b.tm, "search", c.text),
			b.timed(r.dir, "grep", "-ri", "--include=*.jsonl", c.text, filepath.Dir(played)))
		b.compare(c.what, ms[0], "`grep -ri`", ms[1], target{factor: 5})
	}
}

// startUp times a hook beside that of the first release, which had no terminal screen.
func (b *bench) startUp() {
	const release = "8f187e79c853a77f7f31817254c35f64655a4b96"
	dir := b.once("released", func(dir string) {
		b.shell(".", `git archive "$1" | tar -xf - -C "$2"`, release, dir)
		build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", "tm", "./cmd/tm")
		build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
		run(build)
	})
	ms := medians(20*b.runs, b.idleHook(dir, b.tm), b.idleHook(dir, dir+"/tm"))
	heading("Start-up beside the first release")
	b.compare("A hook with nothing to do", ms[0], "0.1.0", ms[1], target{1, 1.5})
	mb := []float64{b.startedMB(dir, b.tm), b.startedMB(dir, dir+"/tm")}
	fmt.Printf("| Its memory before it has a payload | %.0f MB | 0.1.0 | %.0f MB | %.2g | |\n", mb[0], mb[1], mb[0]/mb[1])
}

// startedMB is the memory of a hook that waits for its payload, which no command can stay under.
func (b *bench) startedMB(dir, tm string) float64 {
	cmd := b.idleCommand(dir, tm)
	payload := cmd.Stdin
	cmd.Stdin = nil
	in := must(cmd.StdinPipe())
	check(cmd.Start())
	time.Sleep(200 * time.Millisecond)
	mb := statusMB(cmd.Process.Pid, "VmHWM:")
	must(io.Copy(in, payload))
	check(errors.Join(in.Close(), cmd.Wait()))
	return mb
}
