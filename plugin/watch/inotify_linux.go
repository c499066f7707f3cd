package watch

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"timemachine/gitexec"
)

// inotify hears of changes from the kernel, which queues an event before the write that causes it returns.
// So emptying the queue is all that it takes to be up to date.
type inotify struct {
	root, storeDir string
	git            *gitexec.Private
	// limit is how many folders it may watch.
	limit int
	// end is called when the working tree or tm's folder is gone.
	end func()

	mu sync.Mutex
	// queue is nil while nothing is watched.
	queue  *os.File
	fd     int
	buffer []byte
	tree   *folders
	// storeWatch is the watch on tm's own folder.
	storeWatch int
	heard      changes
	// unsuited is a failure that only a review may try again after, and failed is when it happened.
	unsuited error
	failed   time.Time
}

func (*inotify) name() string { return "inotify" }

func (w *inotify) collect(ctx context.Context, into *changes, review bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	const retryAfter = 10 * time.Minute
	if w.unsuited != nil && time.Since(w.failed) < retryAfter {
		return w.unsuited
	}
	if w.queue != nil {
		w.drain()
	}
	var err error
	if w.unsuited = nil; w.queue == nil {
		review, w.heard.lost, err = true, true, w.open()
	}
	if err == nil {
		err = w.tree.grow(ctx, review, w.heard.add)
	}
	if err != nil {
		if w.release(); errors.Is(err, errUnsuited) {
			w.unsuited, w.failed = err, time.Now()
		}
		return err
	}
	into.merge(w.heard)
	w.heard = changes{}
	return nil
}

func (w *inotify) open() (err error) {
	if w.fd, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
		return fmt.Errorf("%w: start inotify: %w", errUnsuited, err)
	}
	w.queue, w.buffer = os.NewFile(uintptr(w.fd), "inotify"), make([]byte, 64<<10)
	w.tree = newFolders(w.fd, w.root, w.git, w.limit)
	if w.storeWatch, err = unix.InotifyAddWatch(w.fd, w.storeDir, unix.IN_DELETE_SELF|unix.IN_MOVE_SELF); errors.Is(err, unix.ENOENT) {
		w.end()
	}
	go w.keepUp(w.queue)
	return watchError(err)
}

// keepUp empties the queue whenever it has events, so that it does not overflow.
func (w *inotify) keepUp(queue *os.File) {
	raw, err := queue.SyscallConn()
	if err != nil {
		return
	}
	ready := func(fd uintptr) bool {
		waiting, err := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
		return waiting > 0 || err != nil
	}
	for raw.Read(ready) == nil {
		w.mu.Lock()
		if w.queue == queue {
			w.drain()
		}
		w.mu.Unlock()
		time.Sleep(5 * time.Millisecond) // A build's events are cheaper by the batch.
	}
}

func (w *inotify) drain() {
	// What comes in meanwhile can wait, and a busy writer must not keep this going for ever.
	for waiting, _ := unix.IoctlGetInt(w.fd, unix.TIOCINQ); waiting > 0 && w.queue != nil; {
		n, err := unix.Read(w.fd, w.buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			w.release()
			return
		}
		waiting -= n
		for events := w.buffer[:n]; len(events) > 0 && w.queue != nil; {
			order := binary.NativeEndian
			size := unix.SizeofInotifyEvent + int(order.Uint32(events[12:]))
			w.hear(int(int32(order.Uint32(events))), order.Uint32(events[4:]), string(bytes.TrimRight(events[unix.SizeofInotifyEvent:size], "\x00")))
			events = events[size:]
		}
	}
}

func (w *inotify) hear(watch int, mask uint32, name string) {
	const selfGone = unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	switch dir := w.tree.byWatch[watch]; {
	case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0:
		w.release() // Folders may have been made or moved unheard, so all starts again.
	case mask&selfGone != 0 && (watch == w.storeWatch || dir != nil && dir.parent == nil):
		w.release()
		w.end()
	case dir == nil || name == "" || name == ".git" && dir.parent == nil:
	default:
		if w.heard.add(dir.path(name)); mask&unix.IN_ISDIR != 0 {
			w.tree.changed(dir, name)
		}
	}
}

func (w *inotify) release() {
	if w.queue != nil {
		_ = w.queue.Close()
	}
	w.queue, w.tree, w.heard = nil, nil, changes{lost: true}
}

func (w *inotify) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.release()
}
