package store

import (
	"bufio"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// RewriteCache is WriteCache for a file that a hook writes at every call, under a lock. It overwrites the file's Spare,
// and exchanges the two. So no file is made or deleted. On ext4 without a journal, each deletion slows the making of
// files for minutes.
func RewriteCache(path string, fill func(io.Writer) error) error {
	file, err := OpenFile(Spare(path), os.O_WRONLY|unix.O_NONBLOCK)
	if err != nil {
		return WriteCache(path, fill)
	}
	buffered := bufio.NewWriter(file)
	err = errors.Join(fill(buffered), buffered.Flush())
	size, seekErr := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, seekErr, file.Truncate(size), file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	if unix.Renameat2(unix.AT_FDCWD, file.Name(), unix.AT_FDCWD, path, unix.RENAME_EXCHANGE) == nil {
		return nil
	}
	_ = os.Remove(path) // It is new, or the file system cannot exchange.
	return os.Rename(file.Name(), path)
}
