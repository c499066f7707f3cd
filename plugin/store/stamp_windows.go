package store

import "io/fs"

// changeTimeAndInode has neither to go by.
func changeTimeAndInode(info fs.FileInfo) (int64, uint64) { return info.ModTime().UnixNano(), 0 }
