package restore

import (
	"context"
	"fmt"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
)

// ToSnapshot plans to bring the paths back from the target; in a folder, files added
// since stay. With no paths it plans to make the whole tree match.
func ToSnapshot(ctx context.Context, k *snapshot.Keeper, present, target *snapshot.Snapshot, paths []gitexec.Path) (*Plan, error) {
	named, err := Lookup(ctx, k, target, paths)
	if err != nil {
		return nil, err
	}
	wanted, err := differences(ctx, k, present, target, paths, named)
	if err != nil {
		return nil, err
	}
	p := NewPlanner(k, present)
	p.clear = true
	for _, change := range wanted {
		if err := p.wantUnlessUnsaved(ctx, change, named[change.Path].Exists()); err != nil {
			return nil, err
		}
	}
	chosen := gitexec.Within(paths)
	for path, reason := range target.LeftOut {
		if chosen(path) {
			p.Skip(path, reason)
		}
	}
	for path := range named {
		if reason := p.skipped[path]; reason != "" {
			return nil, advice.Errorf(fmt.Sprintf("Move it elsewhere first, or read the saved version with: tm show %s %s", target.ID, text.Shell(path)),
				"%s is %s, so tm does not overwrite it; nothing was changed", text.Name(path), reason.Explain())
		}
	}
	plan, err := p.Plan(ctx)
	if err != nil {
		return nil, err
	}
	plan.Sources = []snapshot.Pin{target.Pin()}
	if target.Head != present.Head && len(plan.Changes) > 0 {
		plan.Notes = append(plan.Notes, HeadMoved(target.Head, present.Head))
	}
	return plan, nil
}

// HeadMoved tells the user that commits were made or checked out since a snapshot.
func HeadMoved(then, now gitexec.Hash) string {
	short := func(commit gitexec.Hash) string {
		if commit == "" {
			return "no commit"
		}
		return string(commit[:8])
	}
	return fmt.Sprintf("HEAD has moved since (%s, now %s); tm leaves it where it is.", short(then), short(now))
}

// Lookup returns the snapshot's version of each path that is a file there, and
// refuses a path that is neither a file nor a folder there.
func Lookup(ctx context.Context, k *snapshot.Keeper, s *snapshot.Snapshot, paths []gitexec.Path) (map[gitexec.Path]snapshot.File, error) {
	files := map[gitexec.Path]snapshot.File{}
	if len(paths) == 0 {
		return files, nil
	}
	found := map[gitexec.Path]bool{"": true}
	for _, path := range paths {
		found[path] = path == ""
	}
	err := k.Repo.ListTree(ctx, s.Tree, paths, func(file gitexec.TreeFile) {
		if _, named := found[file.Path]; named {
			files[file.Path] = s.File(file.Path, file.Entry)
		}
		for path := file.Path; path != ""; path = path.Dir() {
			if _, named := found[path]; named {
				found[path] = true
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		reason := s.Lacks(path)
		if files[path].Mode == gitexec.Gitlink {
			reason = snapshot.Nested
		}
		switch {
		case reason == snapshot.Secret && files[path].Exists():
			return nil, advice.Errorf("Its committed version is in git: git show HEAD:"+text.Shell(path),
				"snapshot %s left out %s: %s", s.ID, text.Name(path), reason.Explain())
		case reason != "":
			return nil, advice.Errorf("Look for an earlier version with: tm list "+text.Shell(path),
				"snapshot %s left out %s: %s", s.ID, text.Name(path), reason.Explain())
		case !found[path]:
			return nil, advice.Errorf("See which snapshots have it with: tm list "+text.Shell(path),
				"snapshot %s does not hold %s", s.ID, text.Name(path))
		}
	}
	return files, nil
}

// differences lists the target's version of every path that may need it, beside the present entry.
func differences(ctx context.Context, k *snapshot.Keeper, present, target *snapshot.Snapshot, paths []gitexec.Path, named map[gitexec.Path]snapshot.File) ([]snapshot.Change, error) {
	var changes []snapshot.Change
	differing := map[gitexec.Path]bool{}
	err := k.Repo.DiffTrees(ctx, []gitexec.TreePair{{Old: present.Tree, New: target.Tree}}, paths, func(_ int, d gitexec.Difference) {
		if d.New.Exists() || len(paths) == 0 {
			differing[d.Path] = true
			changes = append(changes, snapshot.Change{Path: d.Path, Old: present.File(d.Path, d.Old), New: target.File(d.Path, d.New)})
		}
	})
	if err != nil {
		return nil, err
	}
	// The trees can agree while the disk differs: at a deleted secret, or outside a sparse checkout.
	same := map[gitexec.Path]snapshot.File{}
	var secrets []gitexec.Path
	for path, reason := range present.LeftOut {
		if reason == snapshot.Secret {
			secrets = append(secrets, path)
		}
	}
	if len(secrets) > 0 {
		if same, err = k.Files(ctx, target, secrets); err != nil {
			return nil, err
		}
	}
	for path, file := range named {
		same[path] = file
	}
	chosen := gitexec.Within(paths)
	for path, file := range same {
		if !differing[path] && chosen(path) {
			changes = append(changes, snapshot.Change{Path: path, Old: file, New: file})
		}
	}
	ignoredThen, err := k.IgnoredAt(ctx, target, snapshot.Paths(changes, snapshot.Deleted))
	return slices.DeleteFunc(changes, func(c snapshot.Change) bool { return ignoredThen[c.Path] || target.Lacks(c.Path) != "" }), err
}

func (p *Planner) wantUnlessUnsaved(ctx context.Context, change snapshot.Change, named bool) error {
	current, unsaved, err := p.Current(ctx, change.Path, change.Old, change.New)
	outsideSparseCheckout := change.Old.Exists() && !current.Exists() && p.present.Lacks(change.Path) == ""
	switch {
	case err != nil:
		return err
	case unsaved == snapshot.Ignored && p.renamesCase(change.Path):
		p.Want(change)
	case unsaved != "":
		p.Skip(change.Path, unsaved)
	case named || !outsideSparseCheckout:
		p.Want(snapshot.Change{Path: change.Path, Old: current, New: change.New})
	}
	return nil
}

// renamesCase reports whether the file at the path answers to it only because the
// file system ignores case. It is then checked under its own name when it is removed.
func (p *Planner) renamesCase(path gitexec.Path) bool {
	return p.keeper.Git.IsTrue("core.ignorecase") && !p.folders.spelledExactly(path)
}

// Newest finds the newest snapshot that holds the path in a version other than the present one.
func Newest(ctx context.Context, k *snapshot.Keeper, present *snapshot.Snapshot, path gitexec.Path) (*snapshot.Snapshot, error) {
	catalog, err := k.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	snapshots, err := catalog.Own(ctx, catalog.All())
	if err != nil {
		return nil, err
	}
	// Walking back from the present, the first version to appear is the newest that differs.
	slices.Reverse(snapshots)
	snapshots = append([]*snapshot.Snapshot{present}, snapshots...)
	var found *snapshot.Snapshot
	saved := false
	err = k.History(ctx, snapshots, []gitexec.Path{path}, func(i int, c snapshot.Change) {
		if !c.New.Exists() || c.New.Mode == gitexec.Gitlink || snapshots[i].Lacks(c.Path) != "" {
			return
		}
		if saved = true; found == nil && i > 0 {
			found = snapshots[i]
		}
	})
	switch reason := present.Lacks(path); {
	case err != nil:
		return nil, err
	case found != nil:
		return found, found.CheckFormat()
	case reason != "":
		return nil, advice.Errorf("If it was committed, git has that version: git show HEAD:"+text.Shell(path),
			"no snapshot holds another version of %s: %s", text.Name(path), reason.Explain())
	case saved:
		return nil, advice.Errorf("See its history with: tm list "+text.Shell(path), "no snapshot holds another version of %s", text.Name(path))
	}
	return nil, advice.Errorf("See the deleted files that tm has with: tm lost", "no snapshot holds %s", text.Name(path))
}
