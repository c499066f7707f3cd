package hooks

import (
	"context"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/recorder"
)

// AllowsServer reports whether the settings of the working tree that holds dir let the hook start its server.
func AllowsServer(dir string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	return recorder.AllowsServer(ctx, dir)
}

// KeepWarm has this process keep what one Call leaves ready for the next. Rest lets go of it, until the next Call.
func KeepWarm() (rest func()) {
	endWriters := gitexec.KeepRefWriters()
	return func() {
		endWriters()
		gitexec.DropSpareFiles()
	}
}
