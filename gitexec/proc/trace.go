package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// traceTo is "1" for stderr, the absolute path of a file to append to, or "" for no trace.
var traceTo = sync.OnceValue(func() string {
	if to := os.Getenv("TIMEMACHINE_TRACE"); to == "1" || filepath.IsAbs(to) {
		return to
	}
	return ""
})

// trace writes one line about a child. A line that cannot be written is dropped.
func trace(spec Spec, started time.Time, outcome string) {
	line := fmt.Sprintf("%s tm[%d] %.1f ms, %s: %s\n", started.Format("15:04:05.000"), os.Getpid(),
		time.Since(started).Seconds()*1000, outcome, commandLine(spec))
	if traceTo() == "1" {
		_, _ = os.Stderr.WriteString(line)
	} else if file, err := os.OpenFile(traceTo(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.WriteString(line) // One write, so that the lines of several processes do not mix.
		_ = file.Close()
	}
}

// commandLine leaves out the leading settings, most of which every call has, and quotes what would break the line.
func commandLine(spec Spec) string {
	args := spec.Args
	for len(args) > 2 && args[0] == "-c" {
		args = args[2:]
	}
	words := []string{filepath.Base(spec.Name)}
	for _, arg := range args {
		if quoted := strconv.Quote(arg); arg == "" || strings.ContainsAny(quoted, ` \`) {
			arg = quoted
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}
