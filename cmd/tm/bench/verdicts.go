package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// verdicts uses a check that does nothing but fail, so that all the time is tm's own.
func (b *bench) verdicts() {
	const further = 10
	r := b.medium()
	b.reset(r)
	defer b.reset(r)
	for range 1 + further {
		b.edit(r, b.nextFile(r))
		b.shell(r.dir, `"$1" save`, b.tm)
	}
	tm := func(args string) trial {
		return b.timed(r.dir, "sh", "-c", `"$0" `+args+` --check 'touch junk; false' --again; test $? = 1`, b.tm)
	}
	ms := medians(min(b.runs, 7), tm("verify cp-0001"), tm("find-good"), func() float64 {
		defer b.shell(r.dir, "git worktree remove --force ../worktree")
		return b.timed(r.dir, "git", "worktree", "add", "-q", "--detach", "../worktree")()
	})
	heading("Verdicts, medium")
	b.compare("`tm verify`, removing its checkout too", ms[0], "`git worktree add`", ms[2], target{factor: 1.5})
	b.compare("Each further state in `tm find-good`", (ms[1]-ms[0])/further,
		"`git worktree add`", ms[2], target{factor: 1.5 / 5})
}

// transcript writes a conversation of 500 MB: a million lines, and one of 100 MB.
func transcript(path string) {
	file := must(os.Create(path))
	out := bufio.NewWriter(file)
	for i := range 1_000_000 {
		kind, length := `"assistant"`, 310
		if i%1000 == 0 {
			kind = `"user","promptSource":"typed"`
		} else if i == 5 {
			length = 100 << 20
		}
		must(fmt.Fprintf(out,
			`{"parentUuid":"%d","uuid":"%d","type":%s,"sessionId":"big","message":{"content":"%s"}}`+"\n",
			i-1, i, kind, strings.Repeat("x", length)))
	}
	check(out.Flush())
	check(file.Close())
}

func (b *bench) chat() {
	dir := filepath.Join(b.dir, "home/.claude/projects/bench")
	check(os.MkdirAll(dir, 0o700))
	defer b.shell(b.dir, "rm -rf home/.claude home/.local/state/timemachine/chat-backups")
	transcript(dir + "/big.jsonl")
	git := peakMB(b.command(b.large().dir, "git", "--no-optional-locks", "status", "--porcelain"))
	heading("Peak memory with a 500 MB transcript")
	b.compareMemory("`tm chat rewind`",
		peakMB(b.command(b.dir, b.tm, "chat", "rewind", "big", "1000", "--force")), git, 100)
	b.compareMemory("`tm chat fork`", peakMB(b.command(b.dir, b.tm, "chat", "fork", "big", "999")), git, 100)
}

// page builds tm once more without the page, to see what that adds to every start.
func (b *bench) page() {
	dir := b.once("no-page", func(string) {})
	stub := "package main\ntype uiCmd struct{}\n"
	check(os.WriteFile(dir+"/ui.go", []byte(stub), 0o600))
	check(os.WriteFile(dir+"/export.go", []byte("package main\ntype exportCmd struct{}\n"), 0o600))
	overlay := fmt.Sprintf(`{"Replace": {"cmd/tm/ui.go": %q, "cmd/tm/export.go": %q}}`, dir+"/ui.go", dir+"/export.go")
	check(os.WriteFile(dir+"/overlay.json", []byte(overlay), 0o600))
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-overlay",
		dir+"/overlay.json", "-o", dir+"/tm", "./cmd/tm")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	run(build)
	ms := medians(10*b.runs, b.idleHook(dir, b.tm), b.idleHook(dir, dir+"/tm"))
	heading("Start-up")
	b.compare("A hook with nothing to do", ms[0], "tm without the page", ms[1], target{1, 2})
}

// idleCommand is a hook that has nothing to do.
func (b *bench) idleCommand(dir, tm string) *exec.Cmd {
	cmd := unserved(b.command(dir, tm, "hook"))
	cmd.Stdin = strings.NewReader(`{"hook_event_name": "Notification"}`)
	return cmd
}

func (b *bench) idleHook(dir, tm string) trial {
	return func() float64 {
		_, ms := run(b.idleCommand(dir, tm))
		return ms
	}
}
