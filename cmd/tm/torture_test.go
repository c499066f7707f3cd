//go:build linux

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	tortureSeed = flag.Uint64("torture.seed", 1, "the seed of the torture tests")
	tortureLong = flag.Bool("torture.long", false, "run the torture tests at full length")
)

// startTorture skips the test unless the torture suite was asked for.
func startTorture(t *testing.T) {
	if !full() && !*tortureLong {
		t.Skip("set TM_TEST_FULL=1, or give -torture.long")
	}
	t.Parallel()
}

// rounds picks a length by the flags.
func rounds(usual, long int) int {
	if *tortureLong {
		return long
	} else if testing.Short() {
		return max(1, usual/4)
	}
	return usual
}

// A rack is a project under torture, and what tm has promised about it.
type rack struct {
	*project
	*rand.Rand
	work string
	keep int
	// as goes before each command of tm's or git's.
	as []string
	// promised are the trees of the snapshots for which a hook ended in silence, by id.
	promised map[int64]string
	serial   int
}

// lastWords keeps a test's log back, and shows its end after a failure.
type lastWords struct {
	*testing.T
	lines []string
}

func (l *lastWords) Logf(format string, args ...any) {
	l.lines = append(l.lines[max(0, len(l.lines)-12):], fmt.Sprintf("%.600s", fmt.Sprintf(format, args...)))
}

func newRack(t *testing.T, parent string, keep int) *rack {
	log := &lastWords{T: t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(strings.Join(log.lines, "\n"))
		}
	})
	r := &rack{project: newProject(log, parent), keep: keep, promised: map[int64]string{}}
	r.Rand = rand.New(rand.NewPCG(*tortureSeed, uint64(crc32.ChecksumIEEE([]byte(t.Name())))))
	r.work = filepath.Dir(r.dir)
	r.env = append(r.env, "WORK="+r.work, "CLAUDE_CONFIG_DIR="+r.work+"/claude")
	r.run("sh", "-ec", `git init -q --bare ../oracle; git config timemachine.watch false; git config timemachine.keep `+strconv.Itoa(keep))
	return r
}

// A job is a command. After Wait, settle returns once all that it started has ended too.
type job struct {
	*exec.Cmd
	output   strings.Builder
	lifeline *os.File
}

func (r *rack) job(stdin string, args ...string) *job {
	args = slices.Concat(r.as, args)
	j := &job{Cmd: exec.Command(args[0], args[1:]...)}
	j.Dir, j.Env, j.Stdin, j.Stdout, j.Stderr = r.dir, r.env, strings.NewReader(stdin), &j.output, &j.output
	return j
}

func (j *job) start() error {
	// Every descendant inherits the writing end.
	lifeline, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = held.Close() }()
	j.lifeline, j.ExtraFiles = lifeline, []*os.File{held}
	return j.Start()
}

func (j *job) settle() {
	_, _ = io.Copy(io.Discard, j.lifeline)
	_ = j.lifeline.Close()
}

// attempt runs a command to its end. Any exit code but 0 and 1 fails the test.
func (r *rack) attempt(stdin string, args ...string) (output string, ok bool) {
	r.t.Helper()
	j := r.job(stdin, args...)
	r.check(j.start())
	err := j.Wait()
	j.settle()
	r.t.Logf("%q %s\n%s", args, stdin, &j.output)
	if j.ProcessState.ExitCode() != 1 {
		r.check(err)
	}
	return j.output.String(), err == nil
}

func (r *rack) must(args ...string) string {
	r.t.Helper()
	output, ok := r.attempt("", args...)
	if !ok {
		r.t.Fatalf("%q failed: %s", args, output)
	}
	return output
}

// event is a payload for one end of a shell call.
func (r *rack) event(name string) string {
	encoded, err := json.Marshal(map[string]any{
		"hook_event_name": name, "session_id": "one", "cwd": r.dir,
		"tool_name": "Bash", "tool_use_id": fmt.Sprint("call", r.serial),
		"tool_input": map[string]any{"command": "work"},
	})
	r.check(err)
	return string(encoded)
}

// hook sends an event, and returns what the user was told. If that is nothing, the present files count as promised.
func (r *rack) hook(name string) (said string) {
	r.t.Helper()
	if name == "PreToolUse" {
		r.serial++
	}
	r.check(os.RemoveAll(r.work + "/state/timemachine/told")) // Or the same news would be kept back.
	said, ok := r.attempt(r.event(name), "tm", "hook")
	if !ok {
		r.t.Fatalf("the hook failed: %s", said)
	} else if said == "" {
		r.promise()
	}
	return said
}

func (r *rack) quietHook(name string) {
	r.t.Helper()
	if said := r.hook(name); said != "" {
		r.t.Fatalf("the hook said: %s", said)
	}
}

// snapshots are the trees by id, as plain git lists them.
func (r *rack) snapshots() (trees map[int64]string, ids []int64) {
	trees = map[int64]string{}
	for line := range strings.Lines(r.must("git", "for-each-ref", "--format=%(refname:lstrip=2) %(tree)", "refs/timemachine/")) {
		name, hash, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id, err := strconv.ParseInt(name, 10, 64); err == nil {
			trees[id] = hash
		}
	}
	return trees, slices.Sorted(maps.Keys(trees))
}

// promise requires that the newest snapshot is what git add would make of the files, in a repository of its own.
func (r *rack) promise() (id int64) {
	r.t.Helper()
	want := strings.TrimSpace(r.must("sh", "-ec", `export GIT_DIR=../oracle GIT_WORK_TREE=.; rm -f ../oracle/index
		git add -A . ':!*.tm-restore-*'; git write-tree`))
	trees, ids := r.snapshots()
	if len(ids) == 0 || trees[ids[len(ids)-1]] != want {
		r.t.Fatalf("the newest of the snapshots %v is not the tree %s", trees, want)
	}
	id = ids[len(ids)-1]
	r.promised[id] = want
	return id
}

// sound requires that git and tm find no damage, and that a promised snapshot has given way only to enough newer ones.
func (r *rack) sound() {
	r.t.Helper()
	if said := r.must("git", "fsck", "--strict", "--no-dangling", "--no-progress"); said != "" {
		r.t.Fatalf("git fsck said: %s", said)
	}
	r.must("tm", "fsck")
	trees, ids := r.snapshots()
	for id, want := range r.promised {
		if older, _ := slices.BinarySearch(ids, id); trees[id] != want && (trees[id] != "" || len(ids)-older < r.keep) {
			r.t.Fatalf("snapshot %d of tree %s is not among %v", id, want, trees)
		}
	}
}

// worksOn requires that the next call is recorded, and that pruning has caught up.
func (r *rack) worksOn() {
	r.t.Helper()
	r.put("next", "f"+r.text(8))
	r.quietHook("PreToolUse")
	if _, ids := r.snapshots(); len(ids) > r.keep {
		r.t.Fatalf("%d snapshots are kept, want %d", len(ids), r.keep)
	}
}

// text does not repeat, so that each version is a new object.
func (r *rack) text(size int) string {
	content := make([]byte, size)
	for i := range content {
		content[i] = byte('0' + r.IntN(64))
	}
	return string(content)
}

// edit makes, changes and deletes up to n paths, and turns files into folders and back.
func (r *rack) edit(n int) {
	for range n {
		name := fmt.Sprintf("d%d/f%d", r.IntN(3), r.IntN(2*n))
		switch r.IntN(12) {
		case 0, 1:
			r.put(name, "")
		case 2:
			r.put(name, "l"+r.text(5))
		case 3:
			r.put(name+"/inner", "x"+r.text(20))
		default:
			r.put(name, "f"+r.text(1+r.IntN(3000)))
		}
	}
	r.put("a", "f"+r.text(8))
}

// A talk is a transcript of Claude Code's, and what a rewind to before its last message must leave of it.
type talk struct{ path, whole, cut string }

func (r *rack) newTalk(messages, size int) talk {
	c := talk{path: r.work + "/claude/projects/p/talk.jsonl"}
	for i := 1; i <= messages; i++ {
		c.cut = c.whole
		c.whole += fmt.Sprintf(`{"type":"user","uuid":"u%d","parentUuid":"a%d","promptSource":"typed","message":{"content":"go"}}`+"\n", i, i-1) +
			fmt.Sprintf(`{"type":"assistant","uuid":"a%d","parentUuid":"u%[1]d","message":{"content":%q}}`+"\n", i, r.text(size))
	}
	r.check(os.MkdirAll(filepath.Dir(c.path), 0o755))
	r.check(os.WriteFile(c.path, []byte(c.whole), 0o644))
	return c
}

// wasCut requires that the transcript is wholly old or wholly new.
func (r *rack) wasCut(c talk) bool {
	r.t.Helper()
	content, err := os.ReadFile(c.path)
	if r.check(err); string(content) != c.whole && string(content) != c.cut {
		r.t.Fatalf("the transcript has %d bytes, want %d or %d", len(content), len(c.whole), len(c.cut))
	}
	return string(content) == c.cut
}

// A tally counts outcomes, to show that a test reached the states that it is about.
type tally map[string]int

func (c tally) report(t *testing.T, needed ...string) {
	for _, outcome := range slices.Sorted(maps.Keys(c)) {
		t.Logf("%s: %4d %s", t.Name(), c[outcome], outcome)
	}
	for _, outcome := range needed {
		if c[outcome] == 0 && *tortureLong {
			t.Errorf("no round ended in: %s", outcome)
		}
	}
}
