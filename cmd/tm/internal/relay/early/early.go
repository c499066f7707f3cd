// Package early has the hook server handle tm's event, if it can and has not been asked yet. That ends the process.
//
// It does so while it is initialised, because initialising tm's other packages takes longer than the server's work.
// Go initialises packages in the order of their paths, each once its imports are done. So this one runs first as long
// as it imports nothing that needs "unicode", as "strings", "bytes" and "fmt" do.
package early

import (
	"io"
	"os"
	"time"

	"timemachine/cmd/tm/internal/relay"
)

// Started is when the hook began.
var Started time.Time

// taken is what has been read from stdin already.
var taken []byte

func init() {
	attempt := relay.Pass(os.Args[min(1, len(os.Args)):], os.Environ())
	Started, taken = time.Now().Add(-attempt.Waited), attempt.Taken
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
