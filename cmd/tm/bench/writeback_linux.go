package main

import (
	"os"

	"golang.org/x/sys/unix"
)

func startWriting(file *os.File) {
	check(unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE))
}
