package watch

import (
	"context"
	"time"

	"timemachine/plugin/store"
)

// Changes asks what has changed since the cursor, and waits for the answer.
//
// Deprecated: use Ask.
func Changes(ctx context.Context, s *store.Store, since Cursor, patience time.Duration) (Answer, error) {
	return Ask(s, since).Answer(ctx, patience)
}
