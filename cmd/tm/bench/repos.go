package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A repo is a checkout with everything committed.
type repo struct {
	dir string
	// files are those that the trials change, each in its turn. A file's first edit is the dearest.
	files []string
}

// once builds a folder unless an earlier run has finished doing so.
func (b *bench) once(name string, build func(dir string)) string {
	dir := filepath.Join(b.dir, name)
	if _, err := os.Stat(dir + ".done"); err != nil {
		log.Printf("building %s", dir)
		check(os.RemoveAll(dir))
		check(os.MkdirAll(dir, 0o755))
		build(dir)
		check(os.WriteFile(dir+".done", nil, 0o644))
	}
	return dir
}

// committed commits the files that a script makes, and packs them as a clone would have them.
func (b *bench) committed(name, edited, script string, args ...string) repo {
	dir := b.once(name, func(dir string) {
		b.shell(dir, script+"\nchmod -R u+w .; git init -q; git add -A; git commit -qm all; "+
			"git gc -q; sleep 1; git status -s", args...)
	})
	return repo{dir: dir, files: strings.Fields(b.shell(dir, `git ls-files ":(glob)$1" | head -1000`, edited))}
}

func goSource() string {
	return strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output()))) + "/src"
}

func (b *bench) smallAs(name string) repo {
	return b.committed(name, "*/*.go", `cp -R "$1/net/." .`, goSource())
}

func (b *bench) small() repo { return b.smallAs("small") }

func (b *bench) medium() repo {
	return b.committed("medium", "*/*/*.go", `cp -R "$1/." .`, goSource())
}

// Debian's two lines in .gitignore would ignore the whole tree.
func (b *bench) large() repo {
	return b.committed("large", "fs/*/*.c",
		`tar -xf "$1" --strip-components=1; grep -vxF -e '/*' -e '!/debian/' .gitignore >t; mv t .gitignore`, b.linux)
}

func (b *bench) huge() repo {
	return b.committed("huge", "1/*/*", `awk 'BEGIN { for (d = 0; d < 10000; d++) {
		dir = int(d / 100) "/" d % 100; system("mkdir -p " dir)
		for (f = 0; f < 50; f++) { name = dir "/file" f ".txt"; print name >name; close(name) } } }'`)
}

// forJJ is a copy in a repository of jj's own. Sharing git's would slow jj down.
func (b *bench) forJJ(r repo) repo {
	return repo{files: r.files, dir: b.once(filepath.Base(r.dir)+"-jj", func(dir string) {
		b.shell(dir, `git -C "$1" archive HEAD | tar -x; jj git init --no-colocate; jj new`, r.dir)
	})}
}

// reset drops tm's record, and the edits and objects of earlier trials. The oldest pack holds the commit.
func (b *bench) reset(r repo) {
	b.shell(r.dir, `"$1" wipe --yes; git checkout -q .; git clean -fdq; rm -rf .git/objects/??
		ls -tr .git/objects/pack/*.idx | tail -n +2 | while read -r index; do rm -f "${index%idx}"*; done
		sync; sleep 1; git status -s`, b.tm)
}

func (b *bench) nextFile(r repo) string {
	b.turns[r.dir]++
	return r.files[b.turns[r.dir]%len(r.files)]
}

func (b *bench) edit(r repo, name string) {
	b.serial++
	file := must(os.OpenFile(filepath.Join(r.dir, name), os.O_WRONLY|os.O_APPEND, 0))
	must(fmt.Fprintf(file, "// %d %d\n", os.Getpid(), b.serial))
	check(file.Close())
}

type object = map[string]any

// event is the launcher with a payload, as Claude Code runs it.
func (b *bench) event(r repo, name string, fields object) *exec.Cmd {
	fields["hook_event_name"], fields["session_id"], fields["cwd"] = name, cmp.Or(fields["session_id"], "bench"), r.dir
	cmd := b.command(r.dir, b.launcher, "hook")
	cmd.Stdin = strings.NewReader(string(must(json.Marshal(fields))))
	return cmd
}

// hook times one event. A hook that has something to say has not done its job.
func (b *bench) hook(r repo, name string, fields object) float64 {
	said, ms := run(b.event(r, name, fields))
	if said != "" {
		log.Fatalf("bench: the hook said %s", said)
	}
	return ms
}

func (b *bench) tool(name string, input object) object {
	b.serial++
	return object{"tool_name": name, "tool_use_id": fmt.Sprint(os.Getpid(), "-", b.serial), "tool_input": input}
}

// call plays a tool call, and times the hooks before and after it.
func (b *bench) call(r repo, fields object, work func()) (before, after float64) {
	before = b.hook(r, "PreToolUse", fields)
	work()
	return before, b.hook(r, "PostToolUse", fields)
}

func (b *bench) shellCall() object { return b.tool("Bash", object{"command": "make"}) }

// oneChanged times the hook after a shell call that changed one file, and checks that it was saved.
func (b *bench) oneChanged(r repo) trial {
	return func() float64 {
		name := b.nextFile(r)
		_, ms := b.call(r, b.shellCall(), func() { b.edit(r, name) })
		b.shell(r.dir, `git show "timemachine/latest:$1" | cmp - "$1"`, name)
		return ms
	}
}

// nothingChanged times the slower of the two hooks around a shell call that changes nothing.
func (b *bench) nothingChanged(r repo) trial {
	return func() float64 {
		return math.Max(b.call(r, b.shellCall(), func() {}))
	}
}
