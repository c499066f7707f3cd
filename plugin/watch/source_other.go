//go:build !linux

package watch

import (
	"context"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

func newSource(ctx context.Context, s *store.Store, _ *gitexec.Private, end func()) source {
	return &fsmonitor{monitor: s.Repo.Monitor(ctx, end)}
}
