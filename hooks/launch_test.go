//go:build unix

package hooks_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	upkeep "timemachine/hooks/launcher"
)

// TestMain lets each stand-in for tm pass the scripts' requests on to the real code, as $REAL_LAUNCHER.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == upkeep.Flag {
		os.Exit(upkeep.Run(os.Args[2:], os.Stderr))
	}
	os.Exit(m.Run())
}

// standInSource is the plugin's tm. It logs each event with its embedded version, and acts on words in it.
const standInSource = `package main

import (
	_ "embed"
	"io"
	"os"
	"strings"
	"syscall"
)

//go:embed version.txt
var version string

func main() {
	if os.Args[1] == "--launcher" && version != "earlier" {
		panic(syscall.Exec(os.Getenv("REAL_LAUNCHER"), os.Args, os.Environ()))
	}
	if os.Args[1] != "hook" {
		os.Stdout.WriteString(version + " " + strings.Join(os.Args[1:], "|"))
		os.Exit(3)
	}
	in, _ := io.ReadAll(os.Stdin)
	event := strings.TrimSpace(string(in))
	log, _ := os.OpenFile(os.Getenv("HOME")+"/events", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	log.WriteString(version + " " + event + "\n")
	if strings.Contains(event, "PANIC") {
		panic("boom")
	}
	if strings.Contains(event, "SPEAK") {
		os.Stdout.WriteString("{\"systemMessage\":\"from tm\"}\n")
	}
}
`

// gatedGo stands before the real go: it logs each build's pid, and waits while ~/gate exists.
const gatedGo = `#!/bin/sh
if [ "$1" = build ]; then
	echo $$ >>"$HOME/builds"
	while [ -e "$HOME/gate" ]; do sleep 0.05; done
fi
exec "$REAL_GO" "$@"
`

var launcherGoEnv = sync.OnceValues(func() ([]string, error) {
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE").Output()
	return strings.Split(strings.TrimSpace(string(out)), "\n"), err
})

// A launcher is a scratch plugin with a scratch HOME, and a PATH that holds only what the scripts need.
type launcher struct {
	t                      *testing.T
	home, root, data, path string
	env                    []string
}

func newLauncher(t *testing.T) *launcher {
	t.Helper()
	t.Parallel()
	goEnv, err := launcherGoEnv()
	if err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	home := filepath.Join(t.TempDir(), `it's a "home" $x *`)
	l := &launcher{t: t, home: home, data: filepath.Join(home, `da\ta`), path: filepath.Join(home, "bin")}
	l.env = []string{
		"HOME=" + home, "PATH=" + l.path, "CLAUDE_PLUGIN_DATA=" + l.data, "CLAUDE_CODE_SESSION_ID=one",
		"REAL_GO=" + filepath.Join(goEnv[0], "bin", "go"), "GOCACHE=" + goEnv[1], "GOPROXY=off", "GOTOOLCHAIN=local",
		"REAL_LAUNCHER=" + self, "GORACE=atexit_sleep_ms=0",
	}
	l.write(filepath.Join(l.path, "go"), gatedGo)
	for _, config := range []string{".config", "Library/Application Support"} {
		l.write(filepath.Join(home, config, "go/telemetry/mode"), "off")
	}
	const tools = "cat dirname grep ln mkdir mkfifo mv nohup perl rm rmdir sed setsid sleep tr"
	for tool := range strings.FieldsSeq(tools) {
		if found, err := exec.LookPath(tool); err == nil {
			l.check(os.Symlink(found, filepath.Join(l.path, tool)))
		}
	}
	return l.clone("plugin", "v1")
}

// clone makes another plugin root that shares l's home and data folder.
func (l *launcher) clone(name, version string) *launcher {
	c := l.with()
	c.root = filepath.Join(l.home, name)
	for _, script := range []string{"launch", "prepare"} {
		text, err := os.ReadFile(script)
		c.check(err)
		c.write(filepath.Join(c.root, "hooks", script), string(text))
	}
	c.write(filepath.Join(c.root, "go.mod"), "module standin\n\ngo 1.22\n")
	c.write(filepath.Join(c.root, "cmd/tm/main.go"), standInSource)
	c.setVersion(version)
	c.t.Cleanup(func() {
		c.openGate()
		if _, err := os.Stat(c.data); err == nil {
			c.launch("", "build")
		}
	})
	return c
}

func (l *launcher) with(env ...string) *launcher {
	c := *l
	c.env = slices.Concat(l.env, env)
	return &c
}

func (l *launcher) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *launcher) write(path, text string) {
	l.t.Helper()
	l.check(os.MkdirAll(filepath.Dir(path), 0o755))
	// A process forked by a parallel test would inherit the open file, and running it would then fail.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	l.check(os.WriteFile(path, []byte(text), 0o755))
}

func (l *launcher) setVersion(v string) { l.write(filepath.Join(l.root, "cmd/tm/version.txt"), v) }
func (l *launcher) breakSource()        { l.write(filepath.Join(l.root, "cmd/tm/bad.go"), "not Go") }
func (l *launcher) closeGate()          { l.write(filepath.Join(l.home, "gate"), "") }
func (l *launcher) openGate()           { l.check(os.RemoveAll(filepath.Join(l.home, "gate"))) }

func (l *launcher) uninstall(tools ...string) {
	for _, tool := range tools {
		l.check(os.RemoveAll(filepath.Join(l.path, tool)))
	}
}

type launched struct {
	stdout, stderr string
	code           int
}

func (l *launcher) launch(stdin string, args ...string) launched {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(l.root, "hooks/launch"), args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = l.home, l.env, strings.NewReader(stdin), &stdout, &stderr
	// A detached process that kept the hook's output open would hold up the client.
	cmd.WaitDelay = 10 * time.Second
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		l.t.Errorf("launch %q: %v", args, err)
	}
	return launched{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// send plays one event as hooks.json would, and holds it to the contract of every hook:
// exit 0, no stderr, and nothing or one JSON object on stdout.
func (l *launcher) send(event, tool string) map[string]any {
	l.t.Helper()
	action := "hook"
	if event == "SessionStart" {
		action = "start"
	}
	got := l.launch(fmt.Sprintf(`{"session_id":"s","hook_event_name":%q,"tool_name":%q}`, event, tool), action)
	if got.code != 0 || got.stderr != "" {
		l.t.Errorf("%s: %+v", event, got)
	}
	var answer map[string]any
	if got.stdout != "" {
		if err := json.Unmarshal([]byte(got.stdout), &answer); err != nil {
			l.t.Errorf("%s printed %q: %v", event, got.stdout, err)
		}
	}
	return answer
}

func (l *launcher) wantSilent(event, tool string) {
	l.t.Helper()
	if answer := l.send(event, tool); answer != nil {
		l.t.Errorf("%s answered %v, want nothing", event, answer)
	}
}

func (l *launcher) wantMessage(event, tool string, parts ...string) {
	l.t.Helper()
	answer := l.send(event, tool)
	text, _ := answer["systemMessage"].(string)
	for _, part := range parts {
		if len(answer) != 1 || !strings.Contains(text, part) {
			l.t.Errorf("%s answered %v, want only a systemMessage with %q", event, answer, part)
		}
	}
}

func (l *launcher) lines(name string) []string {
	text, _ := os.ReadFile(filepath.Join(l.home, name))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// wantEvents compares what the stand-in received with lines of "version event tool".
func (l *launcher) wantEvents(want ...string) {
	l.t.Helper()
	var got []string
	for _, line := range l.lines("events") {
		version, payload, _ := strings.Cut(line, " ")
		var fields map[string]string
		l.check(json.Unmarshal([]byte(payload), &fields))
		got = append(got, strings.TrimSpace(version+" "+fields["hook_event_name"]+" "+fields["tool_name"]))
	}
	if !slices.Equal(got, want) {
		l.t.Errorf("tm received %q, want %q", got, want)
	}
}

func (l *launcher) wantBuilds(n int) {
	l.t.Helper()
	if got := len(l.lines("builds")); got != n {
		l.t.Errorf("%d builds ran, want %d", got, n)
	}
}

// awaitBuild returns the pid of the first build once it has started.
func (l *launcher) awaitBuild() int {
	l.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if builds := l.lines("builds"); len(builds) > 0 {
			pid, err := strconv.Atoi(builds[0])
			l.check(err)
			return pid
		}
	}
	l.t.Fatal("no build started")
	return 0
}

func (l *launcher) build() string {
	l.t.Helper()
	got := l.launch("", "build")
	if got.code != 0 {
		l.t.Fatalf("launch build: %+v", got)
	}
	return strings.TrimSuffix(got.stdout, "\n")
}

func TestLaunchHoldsEventsInOrderUntilTheFirstBuildEnds(t *testing.T) {
	for name, missing := range map[string][]string{"setsid": nil, "perl": {"setsid"}, "nohup": {"setsid", "perl"}} {
		t.Run(name, func(t *testing.T) {
			l := newLauncher(t)
			l.uninstall(missing...)
			l.closeGate()
			l.wantSilent("SessionStart", "")
			l.wantSilent("UserPromptSubmit", "hunter2")
			l.wantSilent("PreToolUse", "Read")
			l.wantSilent("PostToolUse", "Read")
			l.awaitBuild()
			l.wantEvents()
			l.check(filepath.WalkDir(l.home, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() {
					if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("hunter2")) {
						t.Errorf("%s holds the prompt", path)
					}
				}
				return nil
			}))

			var call sync.WaitGroup
			call.Go(func() { l.wantSilent("PreToolUse", "Bash") })
			l.openGate()
			call.Wait()
			l.wantEvents("v1 SessionStart", "v1 UserPromptSubmit hunter2", "v1 PreToolUse Read", "v1 PostToolUse Read", "v1 PreToolUse Bash")
			l.wantBuilds(1)
		})
	}
}

func TestLaunchBuildsOnceForOverlappingCalls(t *testing.T) {
	l := newLauncher(t)
	var calls sync.WaitGroup
	for range 6 {
		calls.Go(func() { l.wantSilent("PreToolUse", "Edit") })
	}
	calls.Wait()
	l.wantEvents(slices.Repeat([]string{"v1 PreToolUse Edit"}, 6)...)
	l.wantBuilds(1)
}

func TestLaunchPassesOnAHeldEventsMessage(t *testing.T) {
	l := newLauncher(t)
	l.wantSilent("SessionStart", "SPEAK")
	l.build()
	l.with("CLAUDE_CODE_SESSION_ID=two").wantSilent("Stop", "")
	l.wantMessage("Stop", "", "from tm")
	l.wantSilent("Stop", "")
}

func TestLaunchHotPathNeedsOnlyTheShell(t *testing.T) {
	l := newLauncher(t)
	l.wantSilent("PreToolUse", "Bash")
	l.build()
	l.check(os.Remove(filepath.Join(l.root, "hooks/prepare")))
	l = l.with("PATH=/nonexistent")
	l.wantMessage("PostToolUse", "SPEAK", "from tm")
	if got := l.launch(`{"hook_event_name":"Stop"}`); got != (launched{}) {
		t.Errorf("with no arguments: %+v", got)
	}
	l.wantEvents("v1 PreToolUse Bash", "v1 PostToolUse SPEAK", "v1 Stop")
}

func TestLaunchHidesAPanicAndReportsItOnce(t *testing.T) {
	l := newLauncher(t)
	l.build()
	l.wantSilent("PreToolUse", "PANIC")
	l.wantMessage("PostToolUse", "PANIC", "status 2")
	l.wantSilent("PreToolUse", "PANIC")
	l.wantSilent("Stop", "")
}

func TestLaunchRunKeepsArgumentsAndExitCode(t *testing.T) {
	l := newLauncher(t)
	l.closeGate()
	if got := l.launch("", "run", "feed"); got.code != 75 || got.stdout != "" || !strings.Contains(got.stderr, "building") {
		t.Errorf("during the first build: %+v", got)
	}
	if answer := l.send("UserPromptExpansion", ""); answer["decision"] != "block" {
		t.Errorf("/tm during the first build answered %v, want a block", answer)
	}
	l.openGate()
	l.build()
	if got, want := l.launch("", "run", "slash", "", `a 'b' *`), (launched{stdout: `v1 slash||a 'b' *`, code: 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	l.wantEvents()
}

func TestLaunchRebuildsOnlyWhenTheSourceChanged(t *testing.T) {
	l := newLauncher(t)
	l.build()
	l.write(filepath.Join(l.root, "README.md"), "words")
	l.write(filepath.Join(l.root, "cmd/tm/main_test.go"), "package main")
	l.wantSilent("SessionStart", "")
	l.build()
	l.wantBuilds(1)

	l.setVersion("v2")
	l.closeGate()
	l.wantSilent("SessionStart", "")
	l.wantSilent("PreToolUse", "Bash")
	// The source is not looked at again, so only the build begun at the session's start can give v2.
	l.openGate()
	for deadline := time.Now().Add(time.Minute); l.launch("", "run", "x").stdout != "v2 x" && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	l.wantSilent("Stop", "")
	l.wantEvents("v1 SessionStart", "v1 SessionStart", "v1 PreToolUse Bash", "v2 Stop")
	l.wantBuilds(2)

	l.write(filepath.Join(l.root, ".claude-plugin/plugin.json"), `{"version": "9"}`)
	l.build()
	l.wantBuilds(3)
}

func TestLaunchReplacesABinaryThatCannotTellIfItIsFresh(t *testing.T) {
	l := newLauncher(t)
	l.setVersion("earlier")
	l.build()
	l.setVersion("v2")
	l.build()
	l.build()
	l.wantSilent("Stop", "")
	l.wantEvents("v2 Stop")
	l.wantBuilds(2)
}

func TestLaunchBuildsAgainIfTheSourceChangedDuringTheBuild(t *testing.T) {
	l := newLauncher(t)
	// This go edits the source once it has read it, in the first build.
	l.write(filepath.Join(l.path, "go"), strings.Replace(gatedGo, `exec "$REAL_GO" "$@"`, `"$REAL_GO" "$@" || exit
[ "$1" != build ] || grep -q v2 cmd/tm/version.txt || printf v2 >cmd/tm/version.txt`, 1))
	l.build()
	l.wantSilent("Stop", "")
	l.build()
	l.wantSilent("Stop", "")
	l.wantEvents("v1 Stop", "v2 Stop")
}

func TestLaunchKeepsThePreviousBinaryWhenARebuildFails(t *testing.T) {
	l := newLauncher(t)
	l.build()
	l.breakSource()
	l.closeGate()
	l.wantSilent("SessionStart", "")
	l.openGate()
	l.build()
	l.wantMessage("PreToolUse", "SPEAK", "from tm")
	l.wantMessage("PreToolUse", "Bash", "earlier version", l.data, "build.log")
	l.wantSilent("Stop", "")
	l.wantEvents("v1 SessionStart", "v1 PreToolUse SPEAK", "v1 PreToolUse Bash", "v1 Stop")
	l.wantBuilds(2)
}

func TestLaunchRetriesAFailedBuildOnlyInTheNextSession(t *testing.T) {
	l := newLauncher(t)
	l.breakSource()
	l.wantMessage("PreToolUse", "Bash", "not recording", "build.log")
	l.wantSilent("PreToolUse", "Bash")
	if got := l.launch("", "run", "list"); got.code != 69 || !strings.Contains(got.stderr, "not recording") {
		t.Errorf("run: %+v", got)
	}
	l.wantBuilds(1)

	l.check(os.Remove(filepath.Join(l.root, "cmd/tm/bad.go")))
	l = l.with("CLAUDE_CODE_SESSION_ID=two")
	l.wantSilent("SessionStart", "")
	l.wantSilent("PreToolUse", "Bash")
	l.wantEvents("v1 SessionStart", "v1 PreToolUse Bash")
}

func TestLaunchRecoversFromAKilledBuild(t *testing.T) {
	for _, victim := range []string{"go", "group"} {
		t.Run(victim, func(t *testing.T) {
			l := newLauncher(t)
			l.closeGate()
			l.wantSilent("SessionStart", "")
			pid := l.awaitBuild()
			if victim == "group" {
				group, err := syscall.Getpgid(pid)
				l.check(err)
				if group == syscall.Getpgrp() {
					t.Fatal("the build is not detached")
				}
				pid = -group
			}
			l.check(syscall.Kill(pid, syscall.SIGKILL))
			l.openGate()
			l.wantSilent("PreToolUse", "Bash")
			l.wantEvents("v1 SessionStart", "v1 PreToolUse Bash")
			l.wantBuilds(2)
		})
	}
}

func TestLaunchGivesUpOnABuildThatHangs(t *testing.T) {
	l := newLauncher(t).with("TIMEMACHINE_BUILD_TIMEOUT=1")
	l.closeGate()
	l.wantMessage("PreToolUse", "Bash", "not recording", "build.log")
}

func TestLaunchIgnoresTheUsersGoSettings(t *testing.T) {
	l := newLauncher(t)
	l.write(filepath.Join(l.home, "go.work"), "go 1.22\n\nuse ./elsewhere\n")
	l.write(filepath.Join(l.home, "goenv"), "GOFLAGS=-mod=nonsense\nGOARCH=wasm\n")
	l = l.with("GOENV="+filepath.Join(l.home, "goenv"), "GOOS=js", "GOFLAGS=-race", "GO111MODULE=off")
	l.wantSilent("PreToolUse", "Bash")
	l.wantEvents("v1 PreToolUse Bash")
}

func TestLaunchKeepsClonesApartAndDropsThoseThatAreGone(t *testing.T) {
	l := newLauncher(t)
	other := l.clone("other", "v2")
	bin, otherBin := l.build(), other.build()
	l.wantSilent("Stop", "")
	other.wantSilent("Stop", "")
	l.wantEvents("v1 Stop", "v2 Stop")

	l.check(os.Rename(other.root, other.root+".away"))
	l.wantSilent("SessionStart", "")
	l.build()
	l.check(os.Rename(other.root+".away", other.root))
	if _, err := os.Stat(otherBin); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the removed clone's binary: %v, want it gone", err)
	}
	if _, err := os.Stat(bin); err != nil {
		t.Error(err)
	}
}

func TestLaunchFallsBackOnTheCacheFolder(t *testing.T) {
	l := newLauncher(t).with("CLAUDE_PLUGIN_DATA=")
	for cache, env := range map[string]string{".cache": "", "xdg": filepath.Join(l.home, "xdg")} {
		if bin := l.with("XDG_CACHE_HOME=" + env).build(); !strings.HasPrefix(bin, filepath.Join(l.home, cache, "timemachine")+"/") {
			t.Errorf("the binary is %s, want it under %s", bin, cache)
		}
	}
}

// scriptedTM writes a tm that gives this answer to --version and logs events as the version "script".
func (l *launcher) scriptedTM(version string) string {
	path := filepath.Join(l.path, "tm")
	l.write(path, `#!/bin/sh
[ "$1" = hook ] || { echo "`+version+`"; exit 0; }
echo "script $(cat)" >>"$HOME/events"
`)
	return path
}

func TestLaunchUsesTimemachineBinAsItIs(t *testing.T) {
	l := newLauncher(t)
	l = l.with("TIMEMACHINE_BIN=" + l.scriptedTM("anything"))
	l.wantSilent("SessionStart", "")
	l.wantSilent("PreToolUse", "Bash")
	l.wantEvents("script SessionStart", "script PreToolUse Bash")
	if got := l.launch("", "run", "--version"); got.stdout != "anything\n" {
		t.Errorf("run: %+v", got)
	}
	if _, err := os.Stat(l.data); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the data folder: %v, want none", err)
	}
}

func TestLaunchWithoutGoUsesOurTMOnPath(t *testing.T) {
	l := newLauncher(t)
	l.uninstall("go")
	l.scriptedTM("timemachine 0.1.0")
	l.wantSilent("SessionStart", "")
	l.wantSilent("PreToolUse", "Bash")
	l.wantEvents("script SessionStart", "script PreToolUse Bash")

	l.write(filepath.Join(l.path, "go"), gatedGo)
	l.wantSilent("SessionStart", "")
	l.wantSilent("PreToolUse", "Bash")
	l.wantEvents("script SessionStart", "script PreToolUse Bash", "v1 SessionStart", "v1 PreToolUse Bash")
}

func TestLaunchWithoutGoSaysSoOncePerSession(t *testing.T) {
	l := newLauncher(t)
	l.uninstall("go")
	l.scriptedTM("tmux manager 2.0")
	for _, session := range []string{"one", "two", ""} {
		l = l.with("CLAUDE_CODE_SESSION_ID=" + session)
		l.wantMessage("SessionStart", "", "not recording", "Install Go")
		l.wantSilent("UserPromptSubmit", "")
		l.wantSilent("PreToolUse", "Bash")
		l.wantSilent("SessionStart", "")
	}
	answer := l.send("UserPromptExpansion", "")
	if reason, _ := answer["reason"].(string); answer["decision"] != "block" || !strings.Contains(reason, "Install Go") {
		t.Errorf("/tm answered %v, want a block that says what to do", answer)
	}
	l.wantEvents()
}

func TestLaunchNeverLeavesCursorWithoutAnAnswer(t *testing.T) {
	l := newLauncher(t).with("CURSOR_VERSION=3.18.25")
	l.uninstall("go")
	l.wantMessage("PreToolUse", "Shell", "not recording")
	// Cursor passes none of an entry's args.
	if got := l.launch(`{"session_id":"s","hook_event_name":"preToolUse"}`); got != (launched{stdout: "{}\n"}) {
		t.Errorf("got %+v", got)
	}
}

// release makes a plugin root that holds no source, and for each system a tm that logs events as "version/system".
func (l *launcher) release(version string, systems ...string) *launcher {
	r := l.clone(version, "source")
	r.check(errors.Join(os.RemoveAll(filepath.Join(r.root, "cmd")), os.Remove(filepath.Join(r.root, "go.mod"))))
	for _, system := range systems {
		r.write(filepath.Join(r.root, "libexec", system, "tm"), `#!/bin/sh
[ "$1" != --launcher ] || exec "$REAL_LAUNCHER" "$@"
[ "$1" = hook ] || { echo "timemachine `+version+`"; exit 0; }
echo "`+version+"/"+system+` $(cat)" >>"$HOME/events"
`)
	}
	return r
}

// runOn has `uname -sm` name that machine.
func (l *launcher) runOn(machine string) {
	l.write(filepath.Join(l.path, "uname"), "#!/bin/sh\necho "+machine+"\n")
}

func TestLaunchPicksTheShippedBinaryAndBuildsNothing(t *testing.T) {
	systems := map[string]string{"Linux x86_64": "linux-amd64", "Linux aarch64": "linux-arm64", "Darwin x86_64": "darwin-amd64", "Darwin arm64": "darwin-arm64"}
	for machine, system := range systems {
		t.Run(system, func(t *testing.T) {
			l := newLauncher(t).release("r1", slices.Collect(maps.Values(systems))...)
			l.runOn(machine)
			l.wantSilent("SessionStart", "")
			l.check(os.Remove(filepath.Join(l.root, "hooks/prepare")))
			l.wantSilent("PreToolUse", "Bash")
			l.wantEvents("r1/"+system+" SessionStart", "r1/"+system+" PreToolUse Bash")
			l.wantBuilds(0)
		})
	}
}

func TestLaunchSaysWhyAReleaseDoesNotRun(t *testing.T) {
	l := newLauncher(t).release("r1", "linux-amd64")
	l.runOn("Darwin arm64")
	l.wantMessage("SessionStart", "", "not recording", "no binary for darwin-arm64")
	l.wantSilent("PreToolUse", "Bash")

	l.runOn("Linux x86_64")
	shipped := filepath.Join(l.root, "libexec/linux-amd64/tm")
	l.check(os.Chmod(shipped, 0o644))
	l.with("CLAUDE_CODE_SESSION_ID=two").wantMessage("SessionStart", "", "not recording", shipped+" does not run")

	l.write(filepath.Join(l.path, "xattr"), "#!/bin/sh\n[ \"$1 $2\" = '-p com.apple.quarantine' ] && [ -e \"$3\" ]\n")
	fix := "xattr -dr com.apple.quarantine '" + strings.ReplaceAll(l.root, "'", `'\''`) + "' "
	l.with("CLAUDE_CODE_SESSION_ID=mac").wantMessage("SessionStart", "", "quarantined", fix)

	l.check(os.Chmod(shipped, 0o755))
	l.with("CLAUDE_CODE_SESSION_ID=three").wantSilent("SessionStart", "")
	l.wantEvents("r1/linux-amd64 SessionStart")
}

func TestLaunchKeepsTheCurrentBinaryInOnePlace(t *testing.T) {
	l := newLauncher(t)
	l.runOn("Linux x86_64")
	wantCurrent := func(want string) {
		t.Helper()
		if got, _ := exec.Command(filepath.Join(l.data, "current/tm"), "--version").Output(); string(got) != want {
			t.Errorf("current/tm says %q, want %q", got, want)
		}
	}
	l.build()
	wantCurrent("v1 --version")
	for _, version := range []string{"r1", "r2"} {
		r := l.release(version, "linux-amd64")
		r.wantSilent("SessionStart", "")
		l.check(os.RemoveAll(filepath.Join(r.root, "libexec/linux-amd64")))
		wantCurrent("timemachine " + version + "\n")
	}
	l.build()
	wantCurrent("v1 --version")
}

func TestLaunchReportsADataFolderItCannotMake(t *testing.T) {
	l := newLauncher(t)
	l.write(l.data, "a file")
	l.wantMessage("SessionStart", "", "not recording", l.data)
	l.wantSilent("PreToolUse", "Bash")
	l.wantBuilds(0)
}

func TestLaunchLinksTheRelaysEntryPoint(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the stand-in is for Linux on amd64")
	}
	l := newLauncher(t)
	const exitWith7 = "TEXT ·entry(SB), 4, $0\nMOVQ $231, AX\nMOVQ $7, DI\nSYSCALL\n"
	l.write(filepath.Join(l.root, "cmd/tm/internal/relay/entry.s"), exitWith7)
	l.write(filepath.Join(l.root, "cmd/tm/internal/relay/entry.go"), "package relay\n\nfunc entry()\n")
	l.write(filepath.Join(l.root, "cmd/tm/relay.go"), "package main\n\nimport _ \"standin/cmd/tm/internal/relay\"\n")
	l.build()
	l.wantSilent("PreToolUse", "Bash")
	l.wantMessage("PreToolUse", "Edit", "status 7")
}
