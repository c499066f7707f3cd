//go:build !linux

package gitexec

import "os"

func startWriting(*os.File) {}
