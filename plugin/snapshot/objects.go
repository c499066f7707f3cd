package snapshot

import (
	"context"
	"maps"
	"slices"

	"timemachine/gitexec"
)

// mostRecentObjects is how many of the latest loose objects every snapshot looks at. A crash takes the latest first.
const mostRecentObjects = 24

// noteObjects remembers the loose objects that a snapshot has just stored.
func (k *Keeper) noteObjects(c *cache, stored []gitexec.Hash) {
	recent := slices.Clone(c.Recent)
	for _, hash := range stored[max(0, len(stored)-mostRecentObjects):] {
		recent = append(recent, k.Repo.Objects().Loose(hash))
	}
	c.Recent = recent[max(0, len(recent)-mostRecentObjects):]
}

// checkRecentObjects repairs the objects if a recent one is not as it was stored. Otherwise it starts no process.
func (k *Keeper) checkRecentObjects(ctx context.Context, c *cache) error {
	var altered, notLoose []gitexec.Hash
	for _, object := range c.Recent {
		if now := k.Repo.Objects().Loose(object.Hash); now.Size < 0 {
			notLoose = append(notLoose, object.Hash)
		} else if now != object {
			altered = append(altered, object.Hash)
		}
	}
	if len(altered)+len(notLoose) == 0 {
		return nil
	}
	c.Recent = nil
	if len(altered) == 0 { // Most likely they have been packed.
		if missing, err := k.Repo.Objects().Missing(ctx, notLoose); err != nil || len(missing) == 0 {
			return err
		}
	}
	return k.repairObjects(ctx, c, append(altered, notLoose...))
}

// RepairObjects writes again, from the working files, what the last snapshot needs and a crash has emptied or lost.
func (k *Keeper) RepairObjects(ctx context.Context) error {
	c := loadCache(k.Store)
	before := c.OwnFiles
	if err := k.repairObjects(ctx, c, nil); err != nil || c.OwnFiles == before {
		return err
	}
	return k.saveCache(c)
}

func (k *Keeper) repairObjects(ctx context.Context, c *cache, suspects []gitexec.Hash) error {
	var needed []gitexec.Hash
	for _, it := range c.Overlay {
		if it.File.Exists() && it.File.Entry != it.Base && it.File.Mode != gitexec.Gitlink {
			needed = append(needed, it.File.Hash)
		}
	}
	if c.Last != nil {
		needed = append(needed, c.Last.Commit, c.Last.Tree)
	}
	suspects = append(suspects, k.Repo.Objects().RemoveEmpty()...)
	lost, err := k.Repo.Objects().Missing(ctx, needed)
	if err != nil || len(lost)+len(suspects) == 0 {
		return err
	}
	for _, hash := range suspects {
		lost[hash] = true
	}
	c.OwnFiles, c.Recent = "", nil // The refs are read again, and any that still names nothing is dropped.
	if c.Last == nil {
		return nil
	}
	if c.Overlay != nil {
		k.rewriteCommits(ctx, c)
	}
	// Whatever is still lost must not be taken for saved, so the next snapshot starts from the files.
	c.Overlay, c.Trees = nil, nil
	files, _ := k.Files(ctx, c.Last, nil)
	maps.DeleteFunc(files, func(_ gitexec.Path, file File) bool { return !lost[file.Hash] })
	return k.rewriteBlobs(ctx, files)
}

// rewriteCommits builds the last snapshot's trees and commits again. Where that fails, the snapshot stays lost.
func (k *Keeper) rewriteCommits(ctx context.Context, c *cache) {
	writer := k.NewWriter()
	defer writer.Close()
	request := gitexec.CommitRequest{Parent: c.Last.Head, Time: c.LastTime}
	if c.Last.NestedCommit != "" {
		request.Edits, request.Message = c.Overlay.editsFrom(nil, item.whole), nestedMessage
		_, _, _ = writer.Commit(ctx, request)
	}
	request.Edits, request.Message = c.Overlay.editsFrom(nil, item.outer), c.Last.message()
	_, _, _ = writer.Commit(ctx, request)
}

// rewriteBlobs stores each of the versions that is still on disk at its path.
func (k *Keeper) rewriteBlobs(ctx context.Context, files map[gitexec.Path]File) error {
	writer := k.NewWriter()
	defer writer.Close()
	for path, file := range files {
		c, err := openContent(k.Repo.Abs(string(path)))
		if err != nil {
			continue
		}
		if file.Filter != "" && file.Filter != asCheckout {
			_, _ = k.Repo.Filters().Clean(ctx, path, file.Filter, c) // The caller finds out whether that gave the same blob.
		} else if hash, err := c.hash(k.Git.ObjectFormat()); err == nil && hash == file.Hash {
			_, _ = writer.Blob(c, c.size)
		}
		c.close()
	}
	return writer.Flush()
}

// Unsound reads the saved copy of each change's old side, and returns the paths whose copy does not read back.
// Where the file is still on disk, it first stores that again.
func (k *Keeper) Unsound(ctx context.Context, changes []Change) ([]gitexec.Path, error) {
	unsound, err := k.unsoundOld(ctx, changes)
	if err != nil || len(unsound) == 0 {
		return nil, err
	}
	files := map[gitexec.Path]File{}
	for _, change := range unsound {
		files[change.Path] = change.Old
	}
	_ = k.rewriteBlobs(ctx, files) // What could not be stored is found below.
	unsound, err = k.unsoundOld(ctx, unsound)
	return Paths(unsound, nil), err
}

func (k *Keeper) unsoundOld(ctx context.Context, changes []Change) (unsound []Change, err error) {
	var blobs []gitexec.Hash
	for _, change := range changes {
		if change.Old.Exists() {
			blobs = append(blobs, change.Old.Hash)
		}
	}
	faults, err := k.Repo.Objects().CheckBlobs(ctx, k.Git.ObjectFormat(), blobs)
	for _, change := range changes {
		if faults[change.Old.Hash] != nil {
			unsound = append(unsound, change)
		}
	}
	return unsound, err
}

// RereadStale finds the changes whose old side is not what is on disk, and has the next snapshot read those files
// again although their size and times are the same. A write through a memory map can leave a file so.
func (k *Keeper) RereadStale(ctx context.Context, changes []Change) error {
	c := loadCache(k.Store)
	if c.Seed.Hidden == nil {
		c.Seed.Hidden = map[gitexec.Path]gitexec.Entry{}
	}
	for _, change := range changes {
		if same, _ := k.Holds(ctx, change.Path, change.Old); same || !change.Old.Exists() {
			continue
		}
		committed := change.Old.Entry
		if it, listed := c.Overlay[change.Path]; listed {
			it.Settled, committed = false, it.Base
			c.Overlay[change.Path] = it
		}
		// Git status would not list it either.
		if c.Last != nil && c.Last.NestedRoot(change.Path) == "" && committed.Exists() {
			c.Seed.Hidden[change.Path] = committed
		}
	}
	return k.saveCache(c)
}
