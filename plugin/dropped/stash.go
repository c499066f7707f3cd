package dropped

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// Cleansed is what tm keeps in place of a stash that has new bytes of secret-shaped files. It is zero for any other.
type Cleansed struct {
	// Copy is the stash with those files, Without, as they were in the commit that it was made on.
	Copy    gitexec.Hash   `json:"copy,omitempty"`
	Without []gitexec.Path `json:"without,omitempty"`
}

// The commits of a stash. The first has the one that it was made on, and then the other two, as parents.
const (
	workingFiles = iota
	stagedFiles
	untrackedFiles
)

// stashParts are those commits, of which the last two may be "", and what each one changes.
type stashParts struct {
	base    gitexec.Hash
	commits [3]gitexec.Hash
	changes [3][]gitexec.Difference
}

func readStash(ctx context.Context, repo *gitexec.Repo, stash gitexec.Hash) (parts stashParts, err error) {
	var names []string
	for _, suffix := range []string{"^1", "", "^2", "^3"} {
		names = append(names, string(stash)+suffix, string(stash)+suffix+"^{tree}")
	}
	found, err := repo.RefStore().Resolve(ctx, names...)
	if err != nil {
		return parts, err
	}
	parts.base = found[0]
	var pairs []gitexec.TreePair
	for part := range parts.commits {
		pair := gitexec.TreePair{Old: found[1], New: found[3+2*part]}
		if parts.commits[part] = found[2+2*part]; pair.New == "" {
			break
		} else if part == untrackedFiles {
			pair.Old = ""
		}
		pairs = append(pairs, pair)
	}
	err = repo.Differ().DiffTrees(ctx, pairs, nil, func(part int, d gitexec.Difference) { parts.changes[part] = append(parts.changes[part], d) })
	return parts, err
}

// cleanse writes the stash's copy, if it needs one, to the keeper's vault.
func cleanse(ctx context.Context, m *snapshot.Manager, stash gitexec.Hash, subject string) (c Cleansed, err error) {
	parts, err := readStash(ctx, m.Repo, stash)
	if err != nil {
		return c, err
	}
	writer := m.Builder().NewWriter()
	defer writer.Close()
	for _, part := range []int{untrackedFiles, stagedFiles, workingFiles} {
		request := gitexec.CommitRequest{Parent: parts.base, Tree: parts.commits[part], Message: subject + "\n", Time: time.Now()}
		for _, d := range parts.changes[part] {
			if _, secret := m.Settings.Secrets.Match(string(d.Path), d.Old.Exists()); secret && d.New.Exists() {
				c.Without, request.Edits = append(c.Without, d.Path), append(request.Edits, gitexec.Difference{Path: d.Path, New: d.Old})
			}
		}
		switch {
		case part == workingFiles && len(c.Without) > 0:
			request.Merged = parts.commits[stagedFiles:]
		case len(request.Edits) == 0:
			continue
		case part == untrackedFiles:
			request.Parent = ""
		}
		if parts.commits[part], _, err = writer.Commit(ctx, request); err != nil {
			return c, err
		}
	}
	if c.Without = slices.Compact(slices.Sorted(slices.Values(c.Without))); len(c.Without) > 0 {
		c.Copy = parts.commits[workingFiles]
	}
	return c, nil
}

// cleanseStashes looks at each stash once, so that the guard can hold its copy.
func (s *state) cleanseStashes(ctx context.Context, m *snapshot.Manager) error {
	known := s.Cleansed
	s.Cleansed = map[gitexec.Hash]Cleansed{}
	for _, stash := range s.Stashes {
		if c, ok := known[stash.Hash]; ok {
			s.Cleansed[stash.Hash] = c
		} else if c, err := cleanse(ctx, m, stash.Hash, stash.Subject); err == nil { // One that git cannot read is not guarded.
			s.Cleansed[stash.Hash] = c
		}
	}
	return context.Cause(ctx)
}

func holds(stashes []gitexec.LogEntry, hash gitexec.Hash) bool {
	return slices.ContainsFunc(stashes, func(stash gitexec.LogEntry) bool { return stash.Hash == hash })
}

func (f *finder) stashes(ctx context.Context) (items []Item, _ error) {
	for _, stash := range slices.Backward(f.old.Stashes) { // Stored again in this order, they stack up as they did.
		if !holds(f.now.Stashes, stash.Hash) {
			items = append(items, Item{Kind: Stash, Hash: stash.Hash, Subject: stash.Subject, Cleansed: f.old.Cleansed[stash.Hash]})
		}
	}
	missing, err := f.repo.Objects().Missing(ctx, hashes(items))
	for i, it := range items {
		items[i] = it.atHand(missing)
	}
	return slices.DeleteFunc(items, func(it Item) bool { return f.applied(ctx, it.Hash) }), err
}

// applied reports whether the working files have all that the stash changed, as after `git stash pop`.
func (f *finder) applied(ctx context.Context, stash gitexec.Hash) bool {
	parts, err := readStash(ctx, f.repo, stash)
	stashed := map[gitexec.Path]gitexec.Entry{}
	for _, d := range slices.Concat(parts.changes[workingFiles], parts.changes[untrackedFiles]) {
		stashed[d.Path] = d.New
	}
	if err != nil || len(stashed) == 0 {
		return false
	}
	files, err := f.manager.Reader().Files(ctx, f.after, slices.Collect(maps.Keys(stashed)))
	if maps.DeleteFunc(stashed, func(path gitexec.Path, entry gitexec.Entry) bool { return files[path].Entry == entry }); err != nil {
		return false
	}
	// The snapshot cannot tell of a file that it leaves out, or that git converts.
	paths := slices.Collect(maps.Keys(stashed))
	var blobs []gitexec.Hash
	for _, path := range paths {
		if info, err := os.Lstat(f.repo.Abs(string(path))); err != nil || !info.Mode().IsRegular() || files[path].Exists() && files[path].Mode != stashed[path].Mode {
			return false
		}
		blobs = append(blobs, stashed[path].Hash)
	}
	onDisk, err := f.repo.Filters().HashFiles(ctx, paths)
	return err == nil && slices.Equal(onDisk, blobs)
}
