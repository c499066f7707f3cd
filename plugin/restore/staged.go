package restore

import (
	"context"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// TakesBack notes a version that the plan takes back, other than the one on disk. Plan warns if it is still staged.
func (p *Planner) TakesBack(path gitexec.Path, version snapshot.File) {
	p.takenBack[path] = append(p.takenBack[path], version.Entry)
}

// stillStaged returns the changed paths at which the next commit would have a version that was taken back.
// A failure costs only the warning.
func (p *Planner) stillStaged(ctx context.Context, changes []snapshot.Change) (paths []gitexec.Path) {
	if len(changes) == 0 || !p.reader.Repo.HasGit() {
		return nil
	}
	repo := p.reader.Repo.Project()
	staged, _ := repo.Index().StagedChanges(ctx, p.reader.Git.ObjectFormat(), p.present.Head)
	var converted []gitexec.Path
	for _, change := range changes {
		switch entry, isStaged := staged[change.Path]; {
		case !isStaged || entry == change.New.Entry:
		case entry == change.Old.Entry || slices.Contains(p.takenBack[change.Path], entry):
			paths = append(paths, change.Path)
		case entry.Mode.IsFile() && change.Old.Mode.IsFile():
			converted = append(converted, change.Path) // Git add may have changed its line endings.
		}
	}
	hashes, _ := repo.Filters().HashFiles(ctx, converted)
	for i, hash := range hashes {
		if hash == staged[converted[i]].Hash {
			paths = append(paths, converted[i])
		}
	}
	slices.Sort(paths)
	return paths
}
