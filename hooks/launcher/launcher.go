// Package launcher does the part of hooks/prepare's work that can wait until there is a binary.
//
// After an update the script may call the binary of an earlier version. So an action keeps its name and arguments,
// and the script takes any failure of "fresh" to mean that it has to build.
package launcher

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Flag starts the command line that Run takes: tm --launcher ACTION ROOT BUILDS BINARY.
const Flag = "--launcher"

// Run does one action, and returns the exit code. The arguments are those after Flag.
func Run(args []string, stderr io.Writer) int {
	if err := run(args); err != nil {
		_, _ = fmt.Fprintln(stderr, "tm:", err)
		return 1
	}
	return 0
}

func run(args []string) error {
	if len(args) != 4 || !filepath.IsAbs(args[1]) || args[2] == "" {
		return errors.New("usage: tm " + Flag + " ACTION ROOT BUILDS BINARY")
	}
	p := plugin{root: args[1], builds: filepath.Clean(args[2])}
	switch args[0] {
	case "fresh":
		return p.checkStamp()
	case "stamp":
		return p.writeStamp()
	case "publish":
		return p.publish(args[3])
	case "tidy":
		return p.tidy()
	}
	return fmt.Errorf("the launcher has no action %q", args[0])
}

// plugin is one installed copy of the plugin.
type plugin struct {
	root string
	// builds holds the build folder of every root, each at the root's own path.
	builds string
}

const buildFolder = ".build"

// path names a file in the root's build folder.
func (p plugin) path(name string) string { return filepath.Join(p.builds, p.root, buildFolder, name) }

// publish makes the binary current/tm, which `tm install-cli` links to.
// It is a hard link or a copy: a symbolic link would dangle once the client deletes an old version.
func (p plugin) publish(binary string) error {
	current := filepath.Join(filepath.Dir(p.builds), "current", "tm")
	binary, err := filepath.EvalSymlinks(binary)
	if err != nil || sameFile(binary, current) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(current), 0o777); err != nil {
		return err
	}
	temporary := fmt.Sprint(current, ".", os.Getpid())
	_ = os.Remove(temporary) // A killed process with this id may have left one.
	defer func() { _ = os.Remove(temporary) }()
	if os.Link(binary, temporary) != nil {
		if err := copyProgram(binary, temporary); err != nil {
			return err
		}
	}
	return os.Rename(temporary, current)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func copyProgram(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o755)
}
