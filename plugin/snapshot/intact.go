package snapshot

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/text"
)

// CheckIntact reads what the snapshot holds beyond its HEAD, and fails if git lacks any of it or gives other bytes.
func (r Reader) CheckIntact(ctx context.Context, s *Snapshot) error {
	if s.NestedCommit != "" {
		trees, err := r.Repo.RefStore().Resolve(ctx, string(s.NestedCommit)+"^{tree}")
		if err != nil || trees[0] != s.Tree {
			return fmt.Errorf("the commit of its nested repositories' files is a %w", gitexec.ErrMissingObject)
		}
	}
	changes, err := r.BeyondHead(ctx, s, nil)
	if err != nil {
		return fmt.Errorf("a folder of it is a %w", gitexec.ErrMissingObject)
	}
	changes = slices.DeleteFunc(changes, Deleted)
	blobs := make([]gitexec.Hash, len(changes))
	for i, change := range changes {
		blobs[i] = change.New.Hash
	}
	return r.Repo.Objects().Read(ctx, blobs, func(i int, content *io.LimitedReader) error {
		if content == nil {
			return fmt.Errorf("%s is a %w", text.Name(changes[i].Path), gitexec.ErrMissingObject)
		}
		if hash, err := r.Git.ObjectFormat().HashBlob(content, content.N); err != nil || hash != blobs[i] {
			return fmt.Errorf("it failed its integrity check: git's copy of %s is damaged", text.Name(changes[i].Path))
		}
		return nil
	})
}

// CheckWhole fails if git lacks any file of the snapshot.
func (r Reader) CheckWhole(ctx context.Context, s *Snapshot) error {
	files, err := r.Files(ctx, s, nil)
	if err != nil {
		return fmt.Errorf("a folder of it is a %w", gitexec.ErrMissingObject)
	}
	var all []Change
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if files[path].Mode != gitexec.Gitlink {
			all = append(all, Change{Path: path, New: files[path]})
		}
	}
	missing, err := r.Missing(ctx, all)
	if paths := Paths(all, missing); err == nil && len(paths) > 0 {
		return fmt.Errorf("%s is a %w", text.Names(paths), gitexec.ErrMissingObject)
	}
	return err
}
