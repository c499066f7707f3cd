// Package early has the hook server handle tm's event, if it can, and then ends the process.
//
// It does so while it is initialised, because initialising tm's other packages takes longer than the server's work.
// Go initialises packages in the order of their paths, each once its imports are done. So this one runs first as long
// as it imports nothing that needs "unicode", as "strings", "bytes" and "fmt" do.
package early

import (
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"timemachine/cmd/tm/internal/relay"
)

// Started is when the hook began.
var Started = time.Now()

// taken is what has been read from stdin already.
var taken []byte

func init() {
	if nanoseconds, err := strconv.ParseInt(os.Getenv(relay.StartedVariable), 10, 64); err == nil {
		Started = Started.Add(-max(0, Started.Sub(time.Unix(0, nanoseconds))))
		_ = os.Unsetenv(relay.StartedVariable) // A server that this hook starts must have the hook's own variables.
	} else if agent, ok := Agent(os.Args[min(1, len(os.Args)):]); ok {
		var handled bool
		if taken, handled = relay.Pass(agent); handled {
			os.Exit(0)
		}
	}
}

// Stdin is the whole of the hook's input, for an event that no server has handled.
var Stdin io.Reader = stdin{}

type stdin struct{}

func (stdin) Read(into []byte) (int, error) {
	if len(taken) == 0 {
		return os.Stdin.Read(into)
	}
	n := copy(into, taken)
	taken = taken[n:]
	return n, nil
}

// Agent returns the agent's name, if the arguments are those of a hook that a server may handle.
func Agent(args []string) (agent string, ok bool) {
	switch {
	case len(args) == 0 || args[0] != "hook" || relay.IsTraced():
		return "", false
	case len(args) == 3 && args[1] == "--agent":
		return args[2], !slices.Contains([]byte(args[2]), '\n')
	}
	return "", len(args) == 1
}
