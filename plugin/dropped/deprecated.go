package dropped

import (
	"context"
	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// Deprecated: use Versions.
type Shelf = Versions

// Deprecated: use FindVersions.
func Shelved(ctx context.Context, k *snapshot.Manager, head gitexec.Hash, paths []gitexec.Path) Shelf {
	return FindVersions(ctx, k.Repo, head, paths)
}

// Deprecated: use FindAndKeep.
func Notice(
	ctx context.Context, k *snapshot.Manager, before, after *snapshot.Snapshot, changes []snapshot.Change,
) (News, error) {
	return FindAndKeep(ctx, k, before, after, changes)
}
