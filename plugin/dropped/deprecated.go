package dropped

import (
	"context"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// Deprecated: use Versions.
type Shelf = Versions

// Deprecated: use FindVersions.
func Shelved(ctx context.Context, m *snapshot.Manager, head gitexec.Hash, paths []gitexec.Path) Versions {
	return FindVersions(ctx, m.Repo, head, paths)
}

// Deprecated: use FindAndKeep.
func Notice(
	ctx context.Context, m *snapshot.Manager, before, after *snapshot.Snapshot, changes []snapshot.Change,
) (News, error) {
	return FindAndKeep(ctx, m, before, after, changes)
}
