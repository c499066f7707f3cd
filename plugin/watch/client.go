// Package watch learns from the file system which paths of a working tree have changed. A watcher is a
// process of tm's own, and its answer is either complete or says that it is not.
package watch

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/gitexec/proc"
	"timemachine/plugin/advice"
	"timemachine/plugin/store"
)

// serveFlag makes `tm watch` the watcher itself.
const serveFlag = "--serve"

// ErrNotRunning reports that no watcher listens.
var ErrNotRunning = errors.New("no watcher is running")

// Unsupported is why this system has no watcher, or nil. Windows does not promise to report every write in time, so
// no answer could be complete.
var Unsupported = func() error {
	if runtime.GOOS == "windows" {
		return errors.New("there is no watcher on Windows")
	}
	return nil
}()

// Cursor is where the last snapshot left off.
type Cursor struct {
	Token string `json:"token"`
	// Scanned is the time of the last full scan. Anything that changes which folders need watching also causes a
	// scan, so the watcher reviews its folders after each one.
	Scanned int64 `json:"scanned"`
	// NestedListed is the same for the listing of a nested repository, after which the watcher reviews only those.
	NestedListed int64 `json:"nestedListed,omitempty"`
}

type request struct {
	// Action is "changes", "describe" or "stop".
	Action string `json:"action"`
	Cursor
	// Binary is the stamp of the client's executable. A watcher of another build exits.
	Binary store.Stamp `json:"binary"`
	// ConfigVariables is the client's configVariables.
	ConfigVariables string `json:"configVariables"`
}

// Answer is what a watcher knows.
type Answer struct {
	// Token stands for this moment. It is empty if the watcher cannot promise to see the next changes.
	Token string `json:"token"`
	// Complete says that since the token that was given, nothing changed but the Paths and what lies below them.
	Complete bool           `json:"complete"`
	Paths    []gitexec.Path `json:"paths"`
	// MayLag says that a write which has finished may yet be missing, and come in a later answer.
	MayLag bool `json:"mayLag,omitempty"`
	// Nested are the nested repositories that the answer covers. AllFolders says that it covers every one.
	Nested     []gitexec.Path `json:"nested,omitempty"`
	AllFolders bool           `json:"allFolders,omitempty"`

	PID    int    `json:"pid"`
	Source string `json:"source"`
	// Trouble is why it cannot watch.
	Trouble string `json:"trouble"`
}

// Covers reports whether the answer extends to the files of the nested repository at that path.
func (a Answer) Covers(root gitexec.Path) bool {
	return a.AllFolders || slices.Contains(a.Nested, root)
}

// configVariables sums up the variables that tell git where its settings are.
func configVariables() string {
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !strings.HasPrefix(name, "GIT_CONFIG") && name != "HOME" && name != "XDG_CONFIG_HOME"
	})
	slices.Sort(variables)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(variables, "\x00"))))
}

// socketPath is in the user's state folder: a path below the repository is often too long for a socket.
func socketPath(s *store.Store) (string, error) {
	const longest = 103
	if Unsupported != nil {
		return "", advice.Errorf("Nothing is missed: every call scans the files.", "%w", Unsupported)
	}
	path, err := store.UserDir("watch", fmt.Sprintf("%.6x", sha256.Sum256([]byte(s.Repo.Root+"\x00"+s.Repo.GitDir))))
	if err == nil && len(path) > longest {
		err = errors.New("the state folder's path is too long for a socket; set XDG_STATE_HOME to a shorter one")
	}
	return path, err
}

func binaryStamp() store.Stamp {
	self, _ := os.Executable()
	stamp := store.StampOf(self)
	stamp.Changed = 0 // A new link to the file changes it.
	return stamp
}

func send(s *store.Store, r request) (net.Conn, error) {
	path, err := socketPath(s)
	if err != nil {
		return nil, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
	if err != nil {
		return nil, ErrNotRunning
	}
	r.Binary, r.ConfigVariables = binaryStamp(), configVariables()
	if err := json.NewEncoder(conn).Encode(r); err != nil {
		return nil, errors.Join(ErrNotRunning, conn.Close())
	}
	return conn, nil
}

func ask(ctx context.Context, s *store.Store, r request, patience time.Duration) (Answer, error) {
	conn, err := send(s, r)
	if err != nil {
		return Answer{}, err
	}
	return receive(ctx, conn, patience)
}

// receive waits briefly for the watcher's greeting, and then longer for the answer, since the watcher may be reading
// new folders.
func receive(ctx context.Context, conn net.Conn, patience time.Duration) (answer Answer, err error) {
	const signOfLife = 250 * time.Millisecond
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(min(patience, signOfLife)))
	if _, err = io.ReadFull(conn, make([]byte, 1)); err == nil {
		_ = conn.SetDeadline(time.Now().Add(patience))
		err = json.NewDecoder(conn).Decode(&answer)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return Answer{}, errors.New("the watcher does not answer")
	case err != nil:
		return Answer{}, ErrNotRunning
	}
	return answer, nil
}

// Question asks what has changed since a cursor. The caller can do other work until it needs the Answer.
type Question struct {
	conn net.Conn
	err  error
}

// Ask sends the question. The caller must Close it.
func Ask(s *store.Store, since Cursor) *Question {
	conn, err := send(s, request{Action: "changes", Cursor: since})
	return &Question{conn: conn, err: err}
}

// Answer waits for what has changed. Unless it MayLag, it has every write that finished before Ask.
func (q *Question) Answer(ctx context.Context, patience time.Duration) (Answer, error) {
	if q.err != nil {
		return Answer{}, q.err
	}
	return receive(ctx, q.conn, patience)
}

// Close does nothing to a nil Question.
func (q *Question) Close() {
	if q != nil && q.conn != nil {
		_ = q.conn.Close() // Answer may have closed it.
	}
}

// Prepare tells the watcher to catch up now, so that its next answer is quick. It does not wait.
func Prepare(s *store.Store, since Cursor) { Ask(s, since).Close() }

// Describe asks how the watcher is doing.
func Describe(ctx context.Context, s *store.Store) (Answer, error) {
	return ask(ctx, s, request{Action: "describe"}, time.Minute)
}

// Start starts a watcher, which ends at once if another is at work.
func Start(s *store.Store) error {
	if _, err := socketPath(s); err != nil {
		return err
	}
	return proc.DetachSelf("watch", "-C", s.Repo.Root, serveFlag)
}

func stoppedMarker(s *store.Store) string { return s.WorktreePath("watch-stopped") }

// Stopped reports whether the user has turned the watcher off with Stop.
func Stopped(s *store.Store) bool { return store.Exists(stoppedMarker(s)) }

// Stop ends the watcher, and keeps the hook from starting another until Resume.
func Stop(ctx context.Context, s *store.Store) error {
	if err := errors.Join(s.Create(), store.WriteFile(stoppedMarker(s), nil)); err != nil {
		return err
	}
	if _, err := ask(ctx, s, request{Action: "stop"}, time.Minute); !errors.Is(err, ErrNotRunning) {
		return err
	}
	return nil
}

// Dismiss ends the watcher, if there is one, without waiting.
func Dismiss(s *store.Store) {
	if conn, err := send(s, request{Action: "stop"}); err == nil {
		_ = conn.Close()
	}
}

// Resume starts a watcher if none is running, and returns once it answers.
func Resume(ctx context.Context, s *store.Store) (Answer, error) {
	const attempts, pause = 500, 20 * time.Millisecond
	if err := store.Remove(stoppedMarker(s)); err != nil {
		return Answer{}, err
	}
	answer, err := Describe(ctx, s)
	for i := 0; errors.Is(err, ErrNotRunning) && i < attempts && ctx.Err() == nil; i++ {
		if i%50 == 0 { // Start again now and then: an earlier watcher may have been exiting.
			if err := Start(s); err != nil {
				return Answer{}, err
			}
		}
		time.Sleep(pause)
		answer, err = Describe(ctx, s)
	}
	return answer, err
}
