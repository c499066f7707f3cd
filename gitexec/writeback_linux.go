package gitexec

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriting has the disk begin on a file that will soon be synced. It does not wait.
func startWriting(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // The sync reports any failure.
}
