package recorder

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

// incoming splits a snapshot's changes into what git brought from other commits, and the rest.
type incoming struct {
	builder snapshot.Builder
	draft   *snapshot.Draft
	// command is the git command that brought the first of them.
	command string
	// fromGit and rest are by path. Where a path is in both, the change in rest starts from the result of the other.
	fromGit, rest map[gitexec.Path]snapshot.Change
	// mixed are paths in rest at which git's part could not be told from the call's.
	mixed map[gitexec.Path]bool
	// moved are all the paths at which those commits differ.
	moved  map[gitexec.Path]bool
	merges int
}

// findIncoming looks at the project's repository and at the nested ones. Where no HEAD has moved and no merge has
// begun or ended, it starts no process.
func findIncoming(
	ctx context.Context, builder snapshot.Builder, d *snapshot.Draft, call journal.Call,
) (*incoming, error) {
	in := &incoming{builder: builder, draft: d}
	if d.Before == nil || d.Now == d.Before {
		return in, nil
	}
	if builder.Repo.HasGit() {
		repo := builder.Repo.Project()
		moves := foreignMoves(ctx, repo.History(), d.Before.Head, d.Now.Head, call)
		if err := in.splitRepo(ctx, repo, "", moves); err != nil {
			return in, err
		}
	}
	for _, root := range slices.Sorted(maps.Keys(d.Now.Nested)) {
		before, known := d.Before.Nested[root]
		if !known || before == d.Now.Nested[root] {
			continue
		}
		if repo := builder.Repo.NestedAt(root); repo != nil {
			moves := headMoves(ctx, repo.History(), before, d.Now.Nested[root], journal.Call{Command: call.Command})
			if err := in.splitRepo(ctx, repo, root+"/", moves); err != nil {
				return in, err
			}
		}
	}
	return in, nil
}

// others are the changes that are left to attribute.
func (in *incoming) others() []snapshot.Change {
	if in.rest == nil {
		return in.draft.Changes
	}
	return sortedChanges(in.rest)
}

func sortedChanges(byPath map[gitexec.Path]snapshot.Change) (changes []snapshot.Change) {
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		changes = append(changes, byPath[path])
	}
	return changes
}

// hasNewVersions reports whether some file was in a state that neither of the two snapshots holds.
func (in *incoming) hasNewVersions() bool {
	for path := range in.fromGit {
		if _, both := in.rest[path]; both {
			return true
		}
	}
	return false
}

// commitChange is what one move changes at one path.
type commitChange struct {
	gitexec.Difference
	move move
}

// splitRepo moves git's part of the changes in one repository from rest to fromGit. That repository's paths start
// with the prefix.
func (in *incoming) splitRepo(ctx context.Context, repo *gitexec.Repo, prefix gitexec.Path, moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	byPath, err := in.commitChanges(ctx, repo, prefix, moves)
	if err != nil || len(byPath) == 0 {
		return err
	}
	if err := in.addUnchanged(ctx, byPath); err != nil {
		return err
	}
	unmerged, err := repo.Index().Unmerged(ctx)
	if err != nil {
		return err
	}
	converted := in.convertedByCheckout(ctx, repo.Filters(), prefix, byPath)
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		change, changed := in.rest[path]
		if !changed {
			continue
		}
		byGit := change.New
		// While git is stopped at a conflict, all changes to the files that it was working on count as git's.
		if len(unmerged) == 0 && !converted[path] {
			byGit = in.replay(ctx, repo.Objects(), change, byPath[path])
		}
		delete(in.rest, path)
		if !change.Old.Same(byGit) {
			in.fromGit[path] = snapshot.Change{Path: path, Old: change.Old, New: byGit}
			in.command = cmp.Or(in.command, byPath[path][0].move.command)
		}
		if !byGit.Same(change.New) {
			in.rest[path] = snapshot.Change{Path: path, Old: byGit, New: change.New}
		}
	}
	return context.Cause(ctx)
}

func (in *incoming) commitChanges(
	ctx context.Context, repo *gitexec.Repo, prefix gitexec.Path, moves []move,
) (map[gitexec.Path][]commitChange, error) {
	if in.rest == nil {
		in.fromGit, in.rest = map[gitexec.Path]snapshot.Change{}, map[gitexec.Path]snapshot.Change{}
		in.mixed, in.moved = map[gitexec.Path]bool{}, map[gitexec.Path]bool{}
		for _, change := range in.draft.Changes {
			in.rest[change.Path] = change
		}
	}
	var names []string
	for _, m := range moves {
		names = append(names, string(m.from)+"^{tree}", string(m.to)+"^{tree}")
	}
	trees, err := repo.RefStore().Resolve(ctx, names...)
	if err != nil {
		return nil, err
	}
	pairs := make([]gitexec.TreePair, len(moves))
	for i := range moves {
		pairs[i] = gitexec.TreePair{Old: trees[2*i], New: trees[2*i+1]}
	}
	byPath := map[gitexec.Path][]commitChange{}
	return byPath, repo.Differ().DiffTrees(ctx, pairs, nil, func(i int, d gitexec.Difference) {
		d, path := d.OfFiles(), prefix+d.Path
		in.moved[path] = true
		if d.Old != d.New && in.draft.Before.Lacks(path) == "" && in.draft.Now.Lacks(path) == "" {
			byPath[path] = append(byPath[path], commitChange{d, moves[i]})
		}
	})
}

// addUnchanged adds the files that git changed and the call then put back, as changes with two equal sides.
func (in *incoming) addUnchanged(ctx context.Context, byPath map[gitexec.Path][]commitChange) error {
	var paths []gitexec.Path
	for path, changes := range byPath {
		if _, changed := in.rest[path]; !changed && changes[0].move.kind == checkout {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	files, err := in.builder.Files(ctx, in.draft.Now, paths)
	for _, path := range paths {
		file := files[path]
		if file.Entry != byPath[path][0].Old {
			continue
		}
		// A file that is on disk and not in the snapshot is an ignored one.
		if file.Exists() || !store.Exists(in.builder.Repo.Abs(string(path))) {
			in.rest[path] = snapshot.Change{Path: path, Old: file, New: file}
		}
	}
	return err
}

// convertedByCheckout returns the files that differ from the last commit's version only by line endings or a filter.
func (in *incoming) convertedByCheckout(
	ctx context.Context, filters gitexec.Filters, prefix gitexec.Path, byPath map[gitexec.Path][]commitChange,
) map[gitexec.Path]bool {
	var paths []gitexec.Path
	var committed []gitexec.Hash
	for path, changes := range byPath {
		now, last := in.rest[path].New, changes[len(changes)-1].New
		if now.Mode.IsFile() && now.Mode == last.Mode && now.Hash != last.Hash {
			paths, committed = append(paths, path[len(prefix):]), append(committed, last.Hash)
		}
	}
	converted := map[gitexec.Path]bool{}
	hashes, _ := filters.HashFiles(ctx, paths) // Where git cannot say, they are replayed.
	for i, hash := range hashes {
		converted[prefix+paths[i]] = hash == committed[i]
	}
	return converted
}

// replay returns the version that git alone would have made of the change's old side.
// Where that cannot be worked out it returns the old side, and marks the path as mixed.
func (in *incoming) replay(
	ctx context.Context, objects gitexec.Objects, change snapshot.Change, changes []commitChange,
) snapshot.File {
	const mostMerges = 40
	file, filter := change.Old, cmp.Or(change.Old.Filter, change.New.Filter)
	for _, c := range changes {
		from, to := snapshot.File{Entry: c.Old, Filter: filter}, snapshot.File{Entry: c.New, Filter: filter}
		switch {
		case c.move.kind == abort:
			return change.New
		case file.Entry == from.Entry || file.Entry == to.Entry:
			file = to
			continue
		}
		clean := false
		in.merges++
		if in.merges <= mostMerges && in.copyBlobs(ctx, objects, from, to) {
			byGit := snapshot.Change{Path: change.Path, Old: from, New: to}
			file, clean, _ = in.builder.Merge(ctx, file, byGit)
		}
		if !clean {
			in.mixed[change.Path] = c.move.kind != reset // What a reset discards is the call's doing.
			return change.Old
		}
	}
	switch {
	case file.Entry == change.New.Entry:
		return change.New
	case file.Entry == change.Old.Entry:
		return change.Old
	case !file.Exists():
		return snapshot.File{}
	case !in.copyBlobs(ctx, objects, file):
		in.mixed[change.Path] = true
		return change.Old
	case file.Mode == change.New.Mode:
		file.Perm = change.New.Perm
	}
	return file
}

// copyBlobs makes sure that tm's store has the versions, and reports whether it does.
func (in *incoming) copyBlobs(ctx context.Context, from gitexec.Objects, files ...snapshot.File) bool {
	var blobs []gitexec.Hash
	for _, file := range files {
		if file.Exists() {
			blobs = append(blobs, file.Hash)
		}
	}
	missing, err := in.builder.Repo.Objects().Missing(ctx, blobs)
	if err != nil {
		return false
	}
	err = from.Read(ctx, slices.Collect(maps.Keys(missing)), func(_ int, content *io.LimitedReader) (err error) {
		if content == nil || content.N > in.builder.Settings.MaxFileSize {
			return gitexec.ErrMissingObject
		}
		_, err = in.builder.Repo.Objects().WriteBlob(ctx, content)
		return err
	})
	return err == nil
}
