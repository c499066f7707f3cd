package gitexec

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"
)

// Dirty is a path at which the working tree may differ from HEAD.
type Dirty struct {
	// Base is what HEAD holds there. For an unmerged path it is not known.
	Base Entry
	// Gone says that `git add -A` would stage nothing there.
	Gone bool
	// Trusted says that git found no change between its index and the working tree. If the file is not on disk, it
	// is therefore outside a sparse checkout.
	Trusted bool
	// Untracked says that the index does not have it.
	Untracked bool
	// Gitlink says that the index has a submodule there.
	Gitlink bool
}

// Status is the result of a scan of the working tree.
type Status struct {
	Dirty map[Path]Dirty
	// Unstaged are the paths whose Base git took from its index. After `git add -N`, that Base can be an empty file
	// which HEAD does not have.
	Unstaged []Path
	// Repositories are untracked folders that git took for repositories of their own.
	Repositories []Path
	// UntrackedAsSpelled is what ListUntrackedAsSpelled gave, where the file system ignores case.
	UntrackedAsSpelled []Path
	// Unreadable are folders that git could not open, and files that it could not look at.
	Unreadable []Path
	// Ignored are the topmost ignored files and folders, if ListsIgnored. AllIgnored counts them before any is dropped.
	Ignored      []Path
	ListsIgnored bool
	AllIgnored   int
}

// Status scans the working tree. The caller must be the directory's only user, because Status removes any index
// lock that a killed git left there.
func (p *Private) Status(ctx context.Context) (*Status, error) {
	if err := removeIfThere(p.IndexPath() + ".lock"); err != nil {
		return nil, err
	}
	const clockSlack = 20 * time.Millisecond
	started := time.Now().Add(-clockSlack)
	status := &Status{Dirty: map[Path]Dirty{}, ListsIgnored: p.KeepIgnored != nil}
	args := []string{"status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=dirty"}
	g := p.git
	if p.index == "" { // Git then keeps what it learns in the index. A copy is not worth that.
		g = g.withEnv("GIT_OPTIONAL_LOCKS=1")
	}
	if p.MostlyChanged {
		g = g.withConfig("core.preloadIndex=false")
	}
	if status.ListsIgnored {
		args = append(args, "--ignored=matching")
	}
	// With --ignored, git would write its untracked cache back unchecked, under a new date, and from then on trust it.
	// And that cache rests on the times of folders, which FAT and some other disks that ignore case do not keep up.
	if status.ListsIgnored || p.repo.IgnoresCase() {
		g = g.withConfig("core.untrackedCache=false")
	}
	warnings, err := g.each(ctx, "", func(line string) {
		listed, ignored := strings.CutPrefix(line, "! ")
		if !ignored {
			status.add(line)
			return
		}
		status.AllIgnored++
		if path := Path(strings.TrimSuffix(listed, "/")); p.KeepIgnored(path) {
			status.Ignored = append(status.Ignored, path)
		}
	}, args...)
	if err != nil {
		return nil, err
	}
	status.addUnreadable(warnings)
	// Git trusts what it saw in any second before the index was written, so it would never notice a file created
	// during this scan. Dating the index back prevents that.
	if info, err := os.Stat(p.IndexPath()); err == nil && info.ModTime().After(started) {
		return status, os.Chtimes(p.IndexPath(), started, started)
	}
	return status, nil
}

// add takes one line of porcelain version 2, in which untracked paths come last.
func (s *Status) add(line string) {
	switch line[0] {
	case '1': // 1 XY sub mH mI mW hH hI path
		f := strings.SplitN(line, " ", 9)
		s.Dirty[Path(f[8])] = Dirty{
			Base:      parseEntry(f[3], f[6]),
			Gone:      f[1] == "D." || f[1][1] == 'D',
			Trusted:   f[1][1] == '.',
			Untracked: f[1] == "D.",
			Gitlink:   f[4] == string(Gitlink),
		}
		if f[1][0] == '.' {
			s.Unstaged = append(s.Unstaged, Path(f[8]))
		}
	case 'u': // u XY sub m1 m2 m3 mW h1 h2 h3 path
		f := strings.SplitN(line, " ", 11)
		s.Dirty[Path(f[10])] = Dirty{Gone: f[6] == "000000"}
	case '?':
		path, isRepository := strings.CutSuffix(line[2:], "/")
		if isRepository {
			s.Repositories = append(s.Repositories, Path(path))
		}
		s.Dirty[Path(path)] = Dirty{Base: s.Dirty[Path(path)].Base, Untracked: true}
	}
}

// addUnreadable parses git's warnings, the only place where git names what it could not read.
func (s *Status) addUnreadable(warnings string) {
	for _, warning := range strings.Split(warnings, "warning: could not open directory '")[1:] {
		dir, cause, ok := strings.Cut(warning, "/': ")
		if ok && !strings.HasPrefix(cause, "No such file or directory") {
			s.Unreadable = append(s.Unreadable, Path(dir))
		}
	}
	for line := range strings.Lines(warnings) {
		path, denied := strings.CutSuffix(line, ": Permission denied\n")
		if denied && !strings.HasPrefix(line, "warning: ") && !slices.ContainsFunc(s.Unreadable, Path(path).Within) {
			s.Unreadable = append(s.Unreadable, Path(path))
		}
	}
}
