package store

import "io/fs"

// changeTimeAndInode falls back on the modification time, since Windows gives neither.
func changeTimeAndInode(info fs.FileInfo) (int64, uint64) { return info.ModTime().UnixNano(), 0 }

// HasHardLinks is always false on Windows.
func HasHardLinks(fs.FileInfo) bool { return false }

// Born is always 0 on Windows.
func Born(string) int64 { return 0 }
