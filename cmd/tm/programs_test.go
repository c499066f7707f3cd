package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"timemachine/cmd/tm/internal/relay/early"
)

func TestMain(m *testing.M) {
	if runtime.GOOS == "windows" {
		fmt.Println("skipped: these tests need a Unix, for their shell code; those for Windows are in wintest")
		return
	}
	testscript.Main(withPrograms{m}, map[string]func(){"tm": tmMain, "unprivileged": unprivilegedMain})
}

// full reports whether the slow tests are to run too, as they do in .ci/run.
func full() bool { return os.Getenv("TM_TEST_FULL") != "" }

// testBinaryDir is the folder in which this test binary goes by the name tm.
var testBinaryDir string

// entryFlag links tm as the launcher does. It is empty where the relay has no entry point.
var entryFlag string

// withPrograms builds tm and the scripted agent, and puts them first on PATH. They start sooner than this binary.
type withPrograms struct{ *testing.M }

func (m withPrograms) Run() int {
	testBinaryDir = filepath.SplitList(os.Getenv("PATH"))[0]
	built := filepath.Join(filepath.Dir(testBinaryDir), "built") + "/"
	runGo("build", "-buildvcs=false", "-ldflags=-s -w", "-o", built, "./testdata/agent")
	if !instrumented() {
		entryFlag = runGo("list", "-f", "{{if .SFiles}}-E={{.ImportPath}}.entry{{end}}", "./internal/relay")
		runGo("build", "-buildvcs=false", "-ldflags=-s -w "+entryFlag, "-o", built, ".")
	}
	orDie(os.Setenv("PATH", filepath.Clean(built)+string(filepath.ListSeparator)+os.Getenv("PATH")))
	return m.M.Run()
}

func runGo(args ...string) string {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	orDie(err)
	return strings.TrimSpace(string(output))
}

// instrumented reports whether this binary looks for races or counts coverage. It then has to be tm itself.
func instrumented() bool {
	info, _ := debug.ReadBuildInfo()
	return testing.CoverMode() != "" || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func orDie(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// clockVariable holds the time at which tm's clock stands, in a test. The machine's is left alone.
const clockVariable = "TEST_CLOCK"

// tmMain is main, on the clock that a test asks for.
func tmMain() {
	now, err := time.Parse(time.RFC3339Nano, os.Getenv(clockVariable))
	if err != nil {
		main()
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGALRM) // What serves signals must start outside the bubble.
	args := os.Args
	os.Args = args[:1]
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "tm", F: func(t *testing.T) {
		synctest.Test(t, func(*testing.T) {
			time.Sleep(time.Until(now)) // In here, that takes no time.
			os.Args, early.Started = args, time.Now()
			main()
		})
	}}}, nil, nil)
}
