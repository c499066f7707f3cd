package gitexec

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"timemachine/gitexec/regular"
)

// maxPackedBytes is the largest packed-refs file that a hook can afford to read, and git to rewrite.
const maxPackedBytes = 256 << 10

// packedRefs is the content of the packed-refs file, which changes whenever a packed snapshot is pruned.
type packedRefs struct {
	content []byte
	// stamp is the size and time of a file that is too large to read.
	stamp []byte
}

func readPackedRefs(gitDir string) (p packedRefs) {
	path := filepath.Join(gitDir, "packed-refs")
	if info, err := os.Stat(path); err == nil && info.Size() > maxPackedBytes {
		p.stamp = fmt.Append(nil, info.Size(), info.ModTime().UnixNano())
	} else if err == nil {
		p.content, _ = regular.Read(path, 2*maxPackedBytes>>10) // It may have grown since.
	}
	return p
}

// under returns the lines of the refs whose names start with the prefix, or the stamp if the file was too large.
func (p packedRefs) under(prefix string) []byte {
	lines, wanted := p.stamp, []byte(" "+prefix)
	for rest := p.content; ; {
		at := bytes.Index(rest, wanted)
		if at < 0 {
			return lines
		}
		line, after, _ := bytes.Cut(rest[bytes.LastIndexByte(rest[:at], '\n')+1:], []byte("\n"))
		lines, rest = append(lines, line...), after
	}
}

// Fingerprint hashes the files that git would read for these refs, or folders of refs. While it stays the same, so
// do the refs. It starts no process.
func (rs RefStore) Fingerprint(names ...string) string {
	sum, packed := sha256.New(), sync.OnceValue(func() packedRefs { return readPackedRefs(rs.repo.StoreGitDir) })
	for _, dir := range []string{rs.repo.GitDir, rs.repo.StoreGitDir} {
		tables, _ := os.ReadFile(filepath.Join(dir, "reftable", "tables.list"))
		sum.Write(tables)
	}
	const mostLinks = 5
	for _, name := range names {
		for range mostLinks {
			path := filepath.Join(rs.repo.StoreGitDir, name)
			if name == "HEAD" {
				path = filepath.Join(rs.repo.GitDir, name)
			}
			var content []byte
			if info, err := os.Stat(path); err != nil {
				content = packed().under(name)
			} else if info.IsDir() {
				content = append(fmt.Append(nil, info.Size(), info.ModTime().UnixNano()), packed().under(name)...)
			} else {
				content, _ = regular.Read(path, maxLinkKiB)
			}
			sum.Write(append(content, 0))
			target, isLink := strings.CutPrefix(strings.TrimSpace(string(content)), "ref: ")
			if !isLink {
				break
			}
			name = target
		}
	}
	return string(sum.Sum(nil))
}

// NamesIn lists the refs that are right in a folder of refs, by their names within it. It starts a process only if the
// files do not tell.
func (rs RefStore) NamesIn(ctx context.Context, folder string) (names []string, err error) {
	// The loose refs are read first, since one that is packed meanwhile is in the packed file before it goes.
	loose, err := os.ReadDir(filepath.Join(rs.repo.StoreGitDir, folder))
	packed, packedErr := regular.Read(filepath.Join(rs.repo.StoreGitDir, "packed-refs"), maxPackedBytes>>10)
	unreadable := func(err error) bool { return err != nil && !errors.Is(err, fs.ErrNotExist) }
	if unreadable(err) || unreadable(packedErr) || exists(filepath.Join(rs.repo.StoreGitDir, "reftable")) {
		refs, err := rs.List(ctx, folder)
		for _, ref := range refs {
			names = append(names, strings.TrimPrefix(ref.Name, folder))
		}
		return names, err
	}
	for _, file := range loose {
		names = append(names, file.Name())
	}
	for _, after := range strings.Split(string(packed), " "+folder)[1:] {
		name, _, _ := strings.Cut(after, "\n")
		names = append(names, name)
	}
	return names, nil
}

// BranchFiles returns paths to watch, and the branches' lines of the packed refs. One of them changes whenever a
// branch or the stash does.
func (rs RefStore) BranchFiles() (paths []string, packed []byte) {
	paths = []string{"reftable/tables.list", "refs/stash", "logs/refs/stash"}
	_ = fs.WalkDir(os.DirFS(rs.repo.CommonDir), "refs/heads", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	for i, path := range paths {
		paths[i] = filepath.Join(rs.repo.CommonDir, path)
	}
	return paths, readPackedRefs(rs.repo.CommonDir).under("refs/heads/")
}

// Pack packs the loose refs in these folders, and none of the user's. No other tm may be writing them. It does
// nothing if the packed-refs file is large, because pruning a packed snapshot rewrites that file.
func (rs RefStore) Pack(ctx context.Context, config Config, folders ...string) error {
	if readPackedRefs(rs.repo.StoreGitDir).stamp != nil || exists(filepath.Join(rs.repo.StoreGitDir, "reftable")) {
		return nil
	}
	if runtime.GOOS == "windows" { // The links below would need a privilege.
		return nil
	}
	// Before 2.42, git packs all refs or none. So run it in a directory that has links to these refs alone. It
	// takes its locks through the links.
	p, err := rs.repo.temporary(config, "")
	if err != nil {
		return err
	}
	defer p.remove()
	for _, name := range append(folders, "packed-refs") {
		if target := filepath.Join(rs.repo.StoreGitDir, name); name == "packed-refs" || exists(target) {
			err = errors.Join(err, os.Symlink(target, filepath.Join(p.dir, name)))
		}
	}
	if err != nil {
		return err
	}
	end := rs.markTransaction()
	err = p.git.run(ctx, nil, nil, "pack-refs", "--all")
	if err == nil || exitCode(err) > 0 { // Otherwise a signal ended git.
		end()
	}
	return err
}

// Sweep removes what a crash leaves among the loose refs below prefix: locks, and files with no hash, which break
// git fetch. It reports whether it found either. If so, a transaction may have been applied only in part.
func (rs RefStore) Sweep(prefix string) (met bool, err error) {
	dir := filepath.Join(rs.repo.StoreGitDir, prefix)
	files, _ := os.ReadDir(dir) // There is no such folder before the first ref, or with reftable.
	var locked []string
	for _, file := range files {
		const shortestRef = 40
		if name, isLock := strings.CutSuffix(file.Name(), ".lock"); isLock {
			met, locked = true, append(locked, prefix+name)
		} else if info, err := file.Info(); err == nil && info.Mode().IsRegular() && info.Size() < shortestRef {
			if err := removeIfThere(filepath.Join(dir, name)); err != nil {
				return met, err
			}
			met = true
		}
	}
	rs.awaitRefLocks(locked)
	return met, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
