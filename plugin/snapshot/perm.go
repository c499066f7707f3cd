package snapshot

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"timemachine/gitexec"
)

// Perm is permission bits in octal, as chmod takes them. Git keeps only the executable bit, so a snapshot's trailers
// have the rest. It is "" where they were not recorded.
type Perm string

// specialBits pairs the highest three bits with Go's own for them.
var specialBits = [...]struct {
	unix uint64
	mode fs.FileMode
}{{0o4000, fs.ModeSetuid}, {0o2000, fs.ModeSetgid}, {0o1000, fs.ModeSticky}}

func permOf(mode fs.FileMode) Perm {
	bits := uint64(mode.Perm())
	for _, special := range specialBits {
		if mode&special.mode != 0 && !mode.IsDir() { // A folder takes these from its parent.
			bits |= special.unix
		}
	}
	return Perm(fmt.Sprintf("%04o", bits))
}

// Mode returns the bits, if they are known.
func (p Perm) Mode() (mode fs.FileMode, known bool) {
	bits, err := strconv.ParseUint(string(p), 8, 12)
	for _, special := range specialBits {
		if bits&special.unix != 0 {
			mode |= special.mode
		}
	}
	return mode | fs.FileMode(bits)&fs.ModePerm, err == nil
}

// executable is p with the right to execute wherever it has the right to read.
func (p Perm) executable() Perm {
	mode, known := p.Mode()
	if !known {
		return ""
	}
	return permOf(mode | mode&0o444>>2)
}

// isUsual reports whether a file or folder has the bits that one would expect, given that most files have p.
func (p Perm) isUsual(mode fs.FileMode) bool {
	if mode.IsDir() || mode&0o100 != 0 {
		p = p.executable()
	}
	return permOf(mode) == p
}

// Same reports whether two versions have the same content and, where both are known, the same permission bits.
func (f File) Same(other File) bool {
	return f.Entry == other.Entry && (f.Perm == other.Perm || f.Perm == "" || other.Perm == "")
}

// PermChange says how the change alters the file's permission bits, as in "0644 to 0600", or is "".
func (c Change) PermChange() string {
	if c.Old.Perm == c.New.Perm || c.Old.Perm == "" || c.New.Perm == "" {
		return ""
	}
	return string(c.Old.Perm + " to " + c.New.Perm)
}

func (s *Snapshot) permAt(path gitexec.Path, executable bool) Perm {
	if perm, listed := s.Perms[path]; listed {
		return perm
	} else if executable {
		return s.UsualPerm.executable()
	}
	return s.UsualPerm
}

// FolderPerm is the permission bits of one of the snapshot's folders.
func (s *Snapshot) FolderPerm(dir gitexec.Path) Perm { return s.permAt(dir+"/", true) }

// maxPerms bounds the paths whose bits a snapshot lists.
const maxPerms = 1000

// unusualPerms picks the paths whose bits a snapshot must list. If there are too many, it picks only those that
// other users cannot access, and whole is false.
func unusualPerms(modes map[gitexec.Path]fs.FileMode, usual Perm) (perms map[gitexec.Path]Perm, whole bool) {
	perms = map[gitexec.Path]Perm{}
	for path, mode := range modes {
		if !usual.isUsual(mode) {
			perms[path] = permOf(mode)
		}
	}
	if len(perms) <= maxPerms {
		return perms, true
	}
	return privatePerms(modes, perms), false
}

// isPrivate reports whether other users have no access.
func isPrivate(mode fs.FileMode) bool { return mode&0o007 == 0 }

// privatePerms picks the first maxPerms of the private paths.
func privatePerms(modes map[gitexec.Path]fs.FileMode, perms map[gitexec.Path]Perm) map[gitexec.Path]Perm {
	private := map[gitexec.Path]Perm{}
	for _, path := range slices.Sorted(maps.Keys(perms)) {
		if isPrivate(modes[path]) && len(private) < maxPerms {
			private[path] = perms[path]
		}
	}
	return private
}

// describePerms fills in the snapshot's permission bits. It looks at the listed files and their folders, and at the
// paths that were unusual before.
func (s *scanner) describePerms(now, before *Snapshot, tracked trackedFiles) {
	modes := map[gitexec.Path]fs.FileMode{}
	look := func(path gitexec.Path) {
		info, err := os.Lstat(s.Repo.Abs(string(path)))
		if err == nil && (info.Mode().IsRegular() || info.IsDir() && strings.HasSuffix(string(path), "/")) {
			modes[path] = info.Mode()
		}
	}
	seen := map[gitexec.Path]bool{"": true}
	for path, it := range s.items {
		if it.Left != "" || !it.File.Exists() {
			continue
		}
		if it.File.Mode.IsFile() && it.Stamp.Changed != 0 {
			modes[path] = it.Stamp.Mode
		}
		for dir := path.Dir(); !seen[dir]; dir = dir.Dir() {
			seen[dir] = true
			look(dir + "/")
		}
	}
	unusual, mixed := slices.Clone(tracked.Unusual), false
	for root := range s.nested.updated {
		state := s.nested.now[root]
		unusual, mixed = append(unusual, state.Unusual...), mixed || state.Mixed
	}
	if before != nil {
		unusual = slices.AppendSeq(unusual, maps.Keys(before.Perms))
	}
	for _, path := range unusual {
		if _, known := modes[path]; !known && s.items[path].Left == "" {
			look(path)
		}
	}
	perms, whole := unusualPerms(modes, tracked.UsualPerm)
	if whole && mixed {
		perms, whole = privatePerms(modes, perms), false
	}
	now.Perms, s.nested.modes = perms, modes
	if whole && !tracked.Mixed {
		now.UsualPerm = tracked.UsualPerm
	}
}

// withPermChanges adds to the differences between two snapshots the files that differ in permission bits alone.
func (r Reader) withPermChanges(
	ctx context.Context, a, b *Snapshot, paths []gitexec.Path, found []gitexec.Difference,
) ([]gitexec.Difference, error) {
	doubtful, chosen := map[gitexec.Path]bool{}, gitexec.Within(paths)
	for _, side := range []*Snapshot{a, b} {
		for path := range side.Perms {
			if a.Perms[path] != b.Perms[path] && !strings.HasSuffix(string(path), "/") && chosen(path) {
				doubtful[path] = true
			}
		}
	}
	everyFile := a.UsualPerm != b.UsualPerm && a.UsualPerm != "" && b.UsualPerm != ""
	if len(doubtful) == 0 && !everyFile {
		return found, nil
	}
	differs := map[gitexec.Path]bool{}
	for _, d := range found {
		differs[d.Path] = true
		delete(doubtful, d.Path)
	}
	if !everyFile {
		if paths = slices.Collect(maps.Keys(doubtful)); len(paths) == 0 {
			return found, nil
		}
	}
	err := r.Repo.Objects().ListTree(ctx, b.Tree, paths, func(file gitexec.TreeFile) {
		if !differs[file.Path] && !a.File(file.Path, file.Entry).Same(b.File(file.Path, file.Entry)) {
			found = append(found, gitexec.Difference{Path: file.Path, Old: file.Entry, New: file.Entry})
		}
	})
	slices.SortFunc(found, func(x, y gitexec.Difference) int { return strings.Compare(string(x.Path), string(y.Path)) })
	return found, err
}
