package store

import (
	"io/fs"
	"syscall"
)

func changeTimeAndInode(info fs.FileInfo) (int64, uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctimespec.Nano(), stat.Ino
}

// HasHardLinks reports whether a file has more than one name.
func HasHardLinks(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// Born is when the file at the path was made, in unix nanoseconds, or 0 if the file system does not say.
// A rename keeps that time.
func Born(path string) int64 {
	var stat syscall.Stat_t
	if syscall.Lstat(path, &stat) != nil {
		return 0
	}
	return max(0, stat.Birthtimespec.Nano())
}
