package verdict

import (
	"context"

	"timemachine/plugin/check"
	"timemachine/plugin/snapshot"
)

// Deprecated: use NewChecker.
func NewJudge(m *snapshot.Manager, c check.Check) *Checker { return NewChecker(m, c) }

// Deprecated: use NotRun.
func Unable(c check.Check, name string, err error) *Record { return NotRun(c, name, err) }

// Deprecated: use RunOrReuse.
func (ch *Checker) Settle(ctx context.Context, s *snapshot.Snapshot, name string) (r *Record, reused bool, err error) {
	return ch.RunOrReuse(ctx, s, name)
}
