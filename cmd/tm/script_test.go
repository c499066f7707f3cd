package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"timemachine/plugin/store"
)

// Each script starts in $WORK/r, a repository whose one commit holds "v1\n" in the file a.
func TestScript(t *testing.T) {
	t.Parallel()
	params := scriptParams()
	params.Dir = "testdata/script"
	testscript.Run(t, params)
}

func scriptParams() testscript.Params {
	return testscript.Params{
		Setup: func(env *testscript.Env) (err error) {
			env.Vars = append(env.Vars, scratchEnv(env.WorkDir)...)
			source, _ := filepath.Abs("../..")
			env.Setenv("SOURCE", source)
			env.Setenv("TEST_BINARY", filepath.Join(testBinaryDir, "tm"))
			env.Cd, err = scratchRepo(env.WorkDir, env.Vars)
			env.Defer(func() {
				endServers(env.WorkDir)
				waitForBackground(env.WorkDir)
				if _, err := os.Stat(env.WorkDir + "/.fetched"); err == nil {
					env.T().Fatal("something was fetched from the remote")
				}
			})
			return err
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "full":
				return full(), nil
			case "entry":
				return entryFlag != "", nil
			case "reftable":
				return os.Getenv("GIT_DEFAULT_REF_FORMAT") == name, nil
			case "fsmonitor":
				options, _ := exec.Command("git", "version", "--build-options").Output()
				return strings.Contains(string(options), "fsmonitor--daemon"), nil
			case "namespaces":
				return exec.Command("unshare", "-Urnm", "true").Run() == nil, nil
			}
			return false, fmt.Errorf("no condition %q", name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"sh": scriptShell, "untouched": scriptUntouched, "exits": positive(scriptExits),
			"holds": positive(scriptHolds), "capture": positive(scriptCapture), "snap": positive(scriptSnap),
			"steps": positive(scriptSteps), "gone": positive(scriptGone), "await": positive(scriptAwait),
			"settled": positive(scriptSettled), "idle": positive(scriptIdle), "agent": scriptAgent,
			"server": scriptServer,
		},
	}
}

// scratchEnv keeps a test from the machine's own home, state and git settings.
func scratchEnv(work string) []string {
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + work + "/home", "XDG_STATE_HOME=" + work + "/state", "TMPDIR=" + work + "/.tmp",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(work), "GORACE=atexit_sleep_ms=0", "TZ=UTC",
	}
	// These two let the whole suite run on other kinds of repository.
	for _, name := range []string{"GIT_DEFAULT_HASH", "GIT_DEFAULT_REF_FORMAT"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

var served = flag.Bool("server", false, "let every test's hooks start the hook server, and so the watcher")

var cloneKind = flag.String("clone", "", "run the scripts in a sparse, shallow or partial clone")

// cloneScript replaces the repository with a clone that lacks something: a file on disk, history, or a file of HEAD's and
// all older ones. Whatever then asks the remote for it leaves a mark.
const cloneScript = `
	echo v0 >a; git add a; git commit -qm old; echo v1 >a
	[ "$0" = shallow ] || { mkdir .far; echo away >.far/away; }
	git add -A; git commit -qm init; git config uploadpack.allowFilter true
	cd ..; mv r .origin
	case $0 in
	sparse) git clone -qn .origin r ;;
	shallow) git clone -qn --depth 1 "file://$PWD/.origin" r ;;
	partial) git clone -qn --filter=blob:none "file://$PWD/.origin" r ;;
	*) echo "no kind of clone is called $0"; exit 1 ;;
	esac
	cd r; [ "$0" = shallow ] || git sparse-checkout set --no-cone '/*' '!/.far/'
	git checkout -q main; git update-ref -d --no-deref refs/remotes/origin/HEAD; git update-ref -d refs/remotes/origin/main; git branch --unset-upstream
	git config remote.origin.uploadpack "touch '$PWD/../.fetched'; false"`

func scratchRepo(work string, env []string) (dir string, err error) {
	// A loaded machine must not turn a test into one of the hook's time limit.
	script := `mkdir -p home r .tmp
		printf '[user]\nname = t\nemail = t@example.com\n[init]\ndefaultBranch = main\n[timemachine]\ntimeout = 120\nserver = %s\n' $1 >home/.gitconfig
		cd r; git init -q`
	if *cloneKind == "" {
		script += "; echo v1 >a; git add a; git commit -qm init"
	} else {
		script += cloneScript
	}
	cmd := exec.Command("sh", "-ec", script, *cloneKind, strconv.FormatBool(*served))
	cmd.Dir, cmd.Env = work, env
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return filepath.Join(work, "r"), nil
}

func expect(ts *testscript.TestScript, neg bool, err error) {
	if neg && err == nil {
		ts.Fatalf("unexpected success")
	} else if !neg {
		ts.Check(err)
	}
}

type scriptCommand = func(ts *testscript.TestScript, neg bool, args []string)

// positive refuses a "!" before a command that would ignore it.
func positive(command scriptCommand) scriptCommand {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg {
			ts.Fatalf("this command cannot be negated")
		}
		command(ts, false, args)
	}
}

// sh CODE runs shell code, which stops at its first failure.
// Under "!" it must exit 1 or be killed. A higher code is how grep, test, git and sh say that they could not check.
func scriptShell(ts *testscript.TestScript, neg bool, args []string) {
	err := ts.Exec("sh", "-ec", strings.Join(args, " "))
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() > 1) {
		ts.Check(err)
	}
	expect(ts, neg, err)
}

// agent ARG... runs the scripted agent in testdata/agent.
func scriptAgent(ts *testscript.TestScript, neg bool, args []string) {
	expect(ts, neg, ts.Exec("agent", args...))
}

// await CODE runs shell code until it succeeds.
func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	poll(ts, func() bool { return ts.Exec("sh", "-ec", strings.Join(args, " ")) == nil })
}

// settled FILE... waits until the files are old enough for tm to remember what it reads in them.
func scriptSettled(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range args {
		_, err := os.Stat(ts.MkAbs(file))
		ts.Check(err)
		poll(ts, func() bool { return store.StampThrough(ts.MkAbs(file)).SettledBy(time.Now()) })
	}
}

// idle waits until the hooks' background processes have ended.
func scriptIdle(ts *testscript.TestScript, _ bool, _ []string) { waitForBackground(ts.Getenv("WORK")) }

// waitForBackground waits for the processes that hooks have started for a folder below work, for up to a minute.
func waitForBackground(work string) {
	pattern := "hook --(side|after-turn|finish) " + regexp.QuoteMeta(work)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if exec.Command("pgrep", "-f", pattern).Run() != nil {
			return
		}
	}
}

func poll(ts *testscript.TestScript, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("it did not happen within a minute")
		}
	}
}

// exits CODE PROGRAM ARG... requires that exit code.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// holds FILE TEXT compares a file, or stdout, with a text that has Go's escapes.
func scriptHolds(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	if got := ts.ReadFile(args[0]); got != want {
		ts.Fatalf("%s holds %q, want %q", args[0], got, want)
	}
}

// capture NAME CODE sets a variable to what shell code prints.
func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	scriptShell(ts, false, args[1:])
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// gone PID waits for a process to end.
func scriptGone(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", "-c", `[ "$0" -gt 1 ] || exit; for i in $(seq 3000); do case $(ps -o stat= -p "$0") in '' | Z*) exit 0 ;; esac; sleep 0.02; done; exit 1`, args[0]))
}

// snap [NAME] takes a snapshot, which must succeed in silence, and sets a variable to the newest id.
func scriptSnap(ts *testscript.TestScript, _ bool, args []string) {
	scriptShell(ts, false, []string{`echo '{"cwd": "."}' | tm hook`})
	if said := ts.ReadFile("stdout") + ts.ReadFile("stderr"); said != "" {
		ts.Fatalf("the hook said: %s", said)
	}
	if len(args) > 0 {
		scriptCapture(ts, false, []string{args[0], `tm list | sed -n '1s|^timemachine/\([0-9]*\).*|\1|p'`})
	}
}

// untouched PROGRAM ARG... runs a command that must leave git's own files, and the working files, as they are.
func scriptUntouched(ts *testscript.TestScript, neg bool, args []string) {
	before := repositoryState(ts)
	expect(ts, neg, ts.Exec(args[0], args[1:]...))
	stdout, stderr := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	if after := repositoryState(ts); after != before {
		ts.Fatalf("it changed the repository from\n%s\nto\n%s", before, after)
	}
	_, _ = fmt.Fprint(ts.Stdout(), stdout)
	_, _ = fmt.Fprint(ts.Stderr(), stderr)
}

// repositoryState lists the user's refs, and a checksum of each working file and of git's HEAD, index and config.
func repositoryState(ts *testscript.TestScript) string {
	ts.Check(ts.Exec("git", "for-each-ref"))
	state := slices.DeleteFunc(strings.Split(ts.ReadFile("stdout"), "\n"), func(ref string) bool {
		return strings.Contains(ref, "refs/timemachine")
	})
	root := ts.MkAbs(".")
	ts.Check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if path == filepath.Join(root, ".git") {
			return filepath.SkipDir
		} else if err == nil && entry.Type().IsRegular() {
			content, err := os.ReadFile(path) // A file that cannot be read has to stay so.
			state = append(state, fmt.Sprint(path, " ", crc32.ChecksumIEEE(content), err))
		}
		return nil
	}))
	for _, path := range []string{".git/HEAD", ".git/index", ".git/config"} {
		sum := crc32.ChecksumIEEE([]byte(ts.ReadFile(path)))
		state = append(state, fmt.Sprint(path, " ", sum, store.StampOf(ts.MkAbs(path)).Inode))
	}
	return strings.Join(state, "\n")
}

// shownStep is what the tests read of a step in the timeline's JSON.
type shownStep struct {
	N                                          int
	Kind, Tool, Status, By, Subagent, Snapshot string
	Files, Unsaved                             []struct{ Path, Change string }
	Uncertain, Undone, Pruned, Unprotected     bool
}

// steps [FLAG...] prints the timeline's JSON as a line a step: "2 Bash -notes ~a uncertain".
func scriptSteps(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("tm", append([]string{"timeline", "--json"}, args...)...))
	var timeline struct{ Steps []shownStep }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &timeline))
	signs := map[string]string{"created": "+", "changed": "~", "deleted": "-"}
	for _, step := range timeline.Steps {
		words := []string{strconv.Itoa(step.N), step.Tool}
		if step.Tool == "" {
			words[1] = step.Kind
		}
		for _, file := range step.Files {
			words = append(words, signs[file.Change]+file.Path)
		}
		for _, left := range step.Unsaved {
			words = append(words, "!"+left.Path)
		}
		for _, flag := range []struct {
			set  bool
			word string
		}{
			{step.By != "", "by=" + step.By}, {step.Subagent != "", "subagent"},
			{step.Status != "" && step.Status != "ok", step.Status},
			{step.Uncertain, "uncertain"}, {step.Undone, "undone"}, {step.Pruned, "pruned"}, {step.Unprotected, "unprotected"},
		} {
			if flag.set {
				words = append(words, flag.word)
			}
		}
		_, _ = fmt.Fprintln(ts.Stdout(), strings.Join(words, " "))
	}
}
