package snapshot

import (
	"context"
	"io"
	"os"
	"time"

	"timemachine/gitexec"
)

// Deprecated: use WithRepo.
func (m *Manager) In(repo *gitexec.Repo) *Manager { return m.WithRepo(repo) }

// Deprecated: use Taker().Draft.
func (m *Manager) Draft(ctx context.Context, subject string) (*Draft, error) {
	return m.Taker().Draft(ctx, subject)
}

// Deprecated: use Taker().ScanSoon.
func (m *Manager) ScanSoon() bool { return m.Taker().ScanSoon() }

// Deprecated: use Taker().Waste.
func (m *Manager) Waste() []Waste { return m.Taker().Waste() }

// Deprecated: use Taker().Watching.
func (m *Manager) Watching(ctx context.Context) Watching { return m.Taker().Watching(ctx) }

// Deprecated: use Taker().Serve.
func (m *Manager) Serve(ctx context.Context) error { return m.Taker().Serve(ctx) }

// Deprecated: use Reader().Catalog.
func (m *Manager) Catalog(ctx context.Context) (*Catalog, error) { return m.Reader().Catalog(ctx) }

// Deprecated: use Reader().DiskUsage.
func (m *Manager) DiskUsage(ctx context.Context) (int64, error) { return m.Reader().DiskUsage(ctx) }

// Deprecated: use Reader().Diff.
func (m *Manager) Diff(ctx context.Context, a, b *Snapshot, paths []gitexec.Path) ([]Change, error) {
	return m.Reader().Diff(ctx, a, b, paths)
}

// Deprecated: use Reader().Uncommitted.
func (m *Manager) Uncommitted(ctx context.Context, s *Snapshot, paths []gitexec.Path) ([]Change, error) {
	return m.Reader().Uncommitted(ctx, s, paths)
}

// Deprecated: use Reader().UncommittedBlobs.
func (m *Manager) UncommittedBlobs(
	ctx context.Context, s *Snapshot, paths []gitexec.Path,
) (map[gitexec.Path]gitexec.Hash, error) {
	return m.Reader().UncommittedBlobs(ctx, s, paths)
}

// Deprecated: use Reader().BeyondHead.
func (m *Manager) BeyondHead(ctx context.Context, s *Snapshot, paths []gitexec.Path) ([]Change, error) {
	return m.Reader().BeyondHead(ctx, s, paths)
}

// Deprecated: use Reader().History.
func (m *Manager) History(
	ctx context.Context, snapshots []*Snapshot, paths []gitexec.Path, visit func(i int, c Change),
) error {
	return m.Reader().History(ctx, snapshots, paths, visit)
}

// Deprecated: use Reader().Files.
func (m *Manager) Files(ctx context.Context, s *Snapshot, paths []gitexec.Path) (map[gitexec.Path]File, error) {
	return m.Reader().Files(ctx, s, paths)
}

// Deprecated: use Reader().Patch.
func (m *Manager) Patch(ctx context.Context, changes []Change, w io.Writer) error {
	return m.Reader().Patch(ctx, changes, w)
}

// Deprecated: use Reader().CountLines.
func (m *Manager) CountLines(ctx context.Context, changes []Change) (map[gitexec.Path]gitexec.LineCount, error) {
	return m.Reader().CountLines(ctx, changes)
}

// Deprecated: use Reader().Missing.
func (m *Manager) Missing(ctx context.Context, changes []Change) (func(Change) bool, error) {
	return m.Reader().Missing(ctx, changes)
}

// Deprecated: use Reader().Versions.
func (m *Manager) Versions(ctx context.Context, snapshots []*Snapshot, path gitexec.Path) (map[ID]string, error) {
	return m.Reader().Versions(ctx, snapshots, path)
}

// Deprecated: use Reader().MatchesDisk.
func (m *Manager) Holds(ctx context.Context, path gitexec.Path, file File) (bool, error) {
	return m.Reader().MatchesDisk(ctx, path, file)
}

// Deprecated: use Reader().Copy.
func (m *Manager) Copy(ctx context.Context, path gitexec.Path, file File, w io.Writer) error {
	return m.Reader().Copy(ctx, path, file, w)
}

// Deprecated: use Reader().WriteInto.
func (m *Manager) WriteInto(ctx context.Context, root *os.Root, path gitexec.Path, file File) error {
	return m.Reader().WriteInto(ctx, root, path, file)
}

// Deprecated: use Reader().CopyInto.
func (m *Manager) CopyInto(root *os.Root, path gitexec.Path) error {
	return m.Reader().CopyInto(root, path)
}

// Deprecated: use Reader().CheckIntact.
func (m *Manager) CheckIntact(ctx context.Context, s *Snapshot) error {
	return m.Reader().CheckIntact(ctx, s)
}

// Deprecated: use Reader().CheckWhole.
func (m *Manager) CheckWhole(ctx context.Context, s *Snapshot) error {
	return m.Reader().CheckWhole(ctx, s)
}

// Deprecated: use Reader().NeverFetched.
func (m *Manager) NeverFetched(ctx context.Context, s *Snapshot, changes []Change) (func(Change) bool, error) {
	return m.Reader().NeverFetched(ctx, s, changes)
}

// Deprecated: use Reader().IgnoredAt.
func (m *Manager) IgnoredAt(ctx context.Context, s *Snapshot, paths []gitexec.Path) (map[gitexec.Path]bool, error) {
	return m.Reader().IgnoredAt(ctx, s, paths)
}

// Deprecated: use Reader().ReadDetached.
func (m *Manager) ReadDetached(ctx context.Context, commits map[ID]gitexec.Hash) (map[ID]*Snapshot, error) {
	return m.Reader().ReadDetached(ctx, commits)
}

// Deprecated: use Builder().Compose.
func (m *Manager) Compose(ctx context.Context, base *Snapshot, changes []Change) (_ *Snapshot, err error) {
	return m.Builder().Compose(ctx, base, changes)
}

// Deprecated: use Builder().Fetched.
func (m *Manager) Fetched(ctx context.Context, s *Snapshot) (*Snapshot, error) {
	return m.Builder().Fetched(ctx, s)
}

// Deprecated: use Builder().Detach.
func (m *Manager) Detach(ctx context.Context, snapshots []*Snapshot) ([]*Snapshot, error) {
	return m.Builder().Detach(ctx, snapshots)
}

// Deprecated: use Builder().CommitAsUser.
func (m *Manager) CommitAsUser(ctx context.Context, s *Snapshot, message string) (gitexec.Hash, error) {
	return m.Builder().CommitAsUser(ctx, s, message)
}

// Deprecated: use Builder().NewWriter.
func (m *Manager) NewWriter() *gitexec.Writer { return m.Builder().NewWriter() }

// Deprecated: use Pinner().Pin.
func (m *Manager) Pin(ctx context.Context, pins ...Pin) error { return m.Pinner().Pin(ctx, pins...) }

// Deprecated: use Pinner().PinID.
func (m *Manager) PinID(ctx context.Context, id ID) error { return m.Pinner().PinID(ctx, id) }

// Deprecated: use Pinner().Save.
func (m *Manager) Save(ctx context.Context, s *Snapshot, note string) (SavePoint, error) {
	return m.Pinner().Save(ctx, s, note)
}

// Deprecated: use Pruner().HasExpired.
func (m *Manager) HasExpired(t time.Time) bool { return m.Pruner().HasExpired(t) }

// Deprecated: use Pruner().FindExpired.
func (m *Manager) FindExpired(ctx context.Context, catalog *Catalog) (*Expired, error) {
	return m.Pruner().FindExpired(ctx, catalog)
}

// Deprecated: use Pruner().Expire.
func (m *Manager) Expire(ctx context.Context, expired *Expired) error {
	return m.Pruner().Expire(ctx, expired)
}

// Deprecated: use Pruner().Wipe.
func (m *Manager) Wipe(ctx context.Context) error { return m.Pruner().Wipe(ctx) }

// Deprecated: use Maintainer().RepairRefs.
func (m *Manager) Repair(ctx context.Context) (*Catalog, error) {
	return m.Maintainer().RepairRefs(ctx)
}

// Deprecated: use Maintainer().Pack.
func (m *Manager) Pack(ctx context.Context) error { return m.Maintainer().Pack(ctx) }

// Deprecated: use Maintainer().CopyTo.
func (m *Manager) CopyTo(ctx context.Context, vault *gitexec.Repo) error {
	return m.Maintainer().CopyTo(ctx, vault)
}

// Deprecated: use DeleteSavePoint.
func (c *Catalog) Release(ctx context.Context, point SavePoint) error {
	return c.DeleteSavePoint(ctx, point)
}
