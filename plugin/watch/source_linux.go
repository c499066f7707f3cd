package watch

import (
	"context"
	"fmt"
	"os"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

// newSource shares git's daemon with a user who has asked for that. Otherwise inotify is better: it passes over ignored folders.
func newSource(ctx context.Context, s *store.Store, private *gitexec.Private, git gitexec.Config, end func()) source {
	if git.IsTrue("core.fsmonitor") && s.Repo.HasMonitor(ctx) {
		return &fsmonitor{monitor: s.Repo.Monitor(ctx, end)}
	}
	allowed, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit := 8192
	_, _ = fmt.Sscan(string(allowed), &limit)
	// Editors and build tools need watches too.
	return &inotify{root: s.Repo.Root, storeDir: s.Dir, git: private, limit: limit / 2, end: end}
}
