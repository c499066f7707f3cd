package store

import "io/fs"

// changeTimeAndInode has neither to go by.
func changeTimeAndInode(info fs.FileInfo) (int64, uint64) { return info.ModTime().UnixNano(), 0 }

// HasHardLinks cannot tell.
func HasHardLinks(fs.FileInfo) bool { return false }

// Born cannot tell.
func Born(string) int64 { return 0 }
