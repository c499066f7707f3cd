package scratch

import (
	"context"

	"timemachine/plugin/snapshot"
)

// Deprecated: use Switch.
func (c *Checkout) Hold(ctx context.Context, s *snapshot.Snapshot) error { return c.Switch(ctx, s) }
