package restore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/dropped"
	"timemachine/plugin/snapshot"
)

// LossKind says how a version of a file was lost.
type LossKind int

// The kinds of loss.
const (
	Deleted LossKind = iota
	// Discarded are uncommitted edits that git overwrote.
	Discarded
	// Abandoned is uncommitted work in a working tree that has been removed.
	Abandoned
)

// Loss is a version of a file that is gone from the working tree.
type Loss struct {
	Kind LossKind
	Path gitexec.Path
	// Last is the last snapshot that holds it.
	Last *snapshot.Snapshot

	blob gitexec.Hash
}

// Lost lists the losses, the latest first. It leaves out what git has on a branch or in a stash, and files that
// were only moved.
func Lost(ctx context.Context, m *snapshot.Manager, present *snapshot.Snapshot) ([]Loss, error) {
	catalog, err := m.Reader().Catalog(ctx)
	if err != nil {
		return nil, err
	}
	own, removed, err := catalog.OwnAndRemoved(ctx)
	if err != nil {
		return nil, err
	}
	losses, err := lostHere(ctx, m, own, present)
	if err != nil {
		return nil, err
	}
	abandoned, err := lostElsewhere(ctx, m.Reader(), catalog, removed, present)
	losses = append(losses, abandoned...)
	paths, holders := make([]gitexec.Path, len(losses)), map[*snapshot.Snapshot]bool{}
	for i, loss := range losses {
		paths[i], holders[loss.Last] = loss.Path, true
	}
	inGit := dropped.FindVersions(ctx, m.Repo, present.Head, paths)
	for holder := range holders {
		inGit.AddSubmodules(ctx, m, holder)
	}
	losses = slices.DeleteFunc(losses, func(loss Loss) bool { return inGit.Has(loss.Path, loss.blob) })
	slices.SortFunc(losses, func(a, b Loss) int {
		return cmp.Or(cmp.Compare(b.Last.ID, a.Last.ID), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Path, b.Path))
	})
	return losses, err
}

// version is one content of one file.
type version struct {
	path gitexec.Path
	blob gitexec.Hash
}

// past is the history of the files in this working tree's snapshots, of which the present one is last. Each int is
// an index into snapshots.
type past struct {
	snapshots []*snapshot.Snapshot
	// deleted are the versions that went at each snapshot, and whose paths have stayed empty since.
	deleted map[int][]version
	// appeared is where each version last appeared. created has the blobs of the files that each snapshot added.
	appeared map[version]int
	created  map[int]map[gitexec.Hash]bool
}

func readPast(ctx context.Context, reader snapshot.Reader, snapshots []*snapshot.Snapshot) (*past, error) {
	p := &past{
		snapshots: snapshots, deleted: map[int][]version{},
		appeared: map[version]int{}, created: map[int]map[gitexec.Hash]bool{},
	}
	deletedAt, blobs := map[gitexec.Path]int{}, map[gitexec.Path]gitexec.Hash{}
	err := reader.History(ctx, snapshots, nil, func(i int, c snapshot.Change) {
		switch {
		case i == 0:
		case c.New.Exists():
			delete(deletedAt, c.Path)
			p.appeared[version{c.Path, c.New.Hash}] = i
			if p.created[i] == nil {
				p.created[i] = map[gitexec.Hash]bool{}
			}
			p.created[i][c.New.Hash] = p.created[i][c.New.Hash] || snapshot.Created(c)
		case c.Old.Mode != gitexec.Gitlink && snapshots[i-1].Lacks(c.Path) == "":
			deletedAt[c.Path], blobs[c.Path] = i, c.Old.Hash
		}
	})
	for path, i := range deletedAt {
		p.deleted[i] = append(p.deleted[i], version{path, blobs[path]})
	}
	return p, err
}

// lostHere lists deleted files and discarded edits.
func lostHere(
	ctx context.Context, m *snapshot.Manager, snapshots []*snapshot.Snapshot, present *snapshot.Snapshot,
) ([]Loss, error) {
	if len(snapshots) == 0 {
		return nil, nil
	}
	discards, err := dropped.Discards(ctx, m, snapshots[len(snapshots)-1], present)
	if err != nil {
		return nil, err
	}
	p, err := readPast(ctx, m.Reader(), append(snapshots, present))
	if err != nil {
		return nil, err
	}
	losses, err := p.deletedFiles(ctx, m.Reader())
	for _, discard := range discards {
		at := slices.IndexFunc(snapshots, func(s *snapshot.Snapshot) bool { return s.ID == discard.Last })
		for path, blob := range discard.Files {
			if at >= 0 && p.appeared[version{path, blob}] <= at { // Otherwise they have been brought back.
				losses = append(losses, Loss{Kind: Discarded, Path: path, Last: snapshots[at], blob: blob})
			}
		}
	}
	return losses, err
}

// deletedFiles lists the deleted files that are still gone. It skips a committed file that went when HEAD moved,
// since git has it.
func (p *past) deletedFiles(ctx context.Context, reader snapshot.Reader) (losses []Loss, err error) {
	disk, empty := reader.Repo.Disk(), reader.Git.ObjectFormat().EmptyBlob()
	for i, versions := range p.deleted {
		blobs := map[gitexec.Path]gitexec.Hash{}
		for _, v := range versions {
			moved := p.created[i][v.blob] && v.blob != empty
			if info, err := disk.Lstat(v.path); !moved && (snapshot.IsAbsent(err) || err == nil && info.IsDir()) {
				blobs[v.path] = v.blob
			}
		}
		last := p.snapshots[i-1]
		if last.Head != p.snapshots[i].Head && len(blobs) > 0 {
			unsafe, err := reader.UncommittedBlobs(ctx, last, slices.Collect(maps.Keys(blobs)))
			if err != nil {
				return nil, err
			}
			maps.DeleteFunc(blobs, func(path gitexec.Path, _ gitexec.Hash) bool { return unsafe[path] == "" })
		}
		for path, blob := range blobs {
			losses = append(losses, Loss{Kind: Deleted, Path: path, Last: last, blob: blob})
		}
	}
	return losses, nil
}

// lostElsewhere lists what removed working trees last had, and that neither this one nor a commit has. It skips a
// working tree that ended in a save point, which was removed on purpose.
func lostElsewhere(
	ctx context.Context,
	reader snapshot.Reader,
	catalog *snapshot.Catalog,
	snapshots []*snapshot.Snapshot,
	present *snapshot.Snapshot,
) (losses []Loss, _ error) {
	last := map[string]*snapshot.Snapshot{}
	for _, s := range snapshots {
		last[s.Worktree] = s
	}
	for _, s := range last {
		blobs, err := reader.UncommittedBlobs(ctx, s, nil)
		if err != nil {
			return nil, err
		} else if len(blobs) == 0 || catalog.SavedAs(s.ID) != "" {
			continue
		}
		paths := slices.Collect(maps.Keys(blobs))
		here, err := reader.Files(ctx, present, paths)
		if err != nil {
			return nil, err
		}
		// If git cannot tell, the files are listed.
		committed, _ := reader.Repo.History().CommittedSince(ctx, s.ID.Time(), paths)
		for path, blob := range blobs {
			if here[path].Hash != blob && !committed[blob] {
				losses = append(losses, Loss{Kind: Abandoned, Path: path, Last: s, blob: blob})
			}
		}
	}
	return losses, nil
}
