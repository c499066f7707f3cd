//go:build !linux

package gitexec

import "os"

// MakeSpareFiles does nothing, since only Linux has files without a name.
func (Objects) MakeSpareFiles() {}

func takeSpareFile(string, os.FileInfo) *os.File { return nil }

// DropSpareFiles does nothing either.
func DropSpareFiles() {}
