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
	"strings"
	"sync"
)

// mostPackedBytes is the size up to which a hook can afford to read the packed refs, and git to rewrite them.
const mostPackedBytes = 256 << 10

// packedRefs is a look at the file of packed refs, which changes whenever a packed snapshot is pruned.
type packedRefs struct {
	content []byte
	// stamp stands for a file that is too large to read.
	stamp []byte
}

func readPackedRefs(gitDir string) (p packedRefs) {
	path := filepath.Join(gitDir, "packed-refs")
	if info, err := os.Stat(path); err == nil && info.Size() > mostPackedBytes {
		p.stamp = fmt.Append(nil, info.Size(), info.ModTime().UnixNano())
	} else if err == nil {
		p.content, _ = os.ReadFile(path)
	}
	return p
}

// under changes whenever a packed ref does whose name starts with the prefix.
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

// Fingerprint sums up the files that git would read for these refs, or folders of refs.
// While it stays the same, so do they. It starts no process.
func (rs RefStore) Fingerprint(names ...string) string {
	sum, packed := sha256.New(), sync.OnceValue(func() packedRefs { return readPackedRefs(rs.repo.Vault) })
	for _, dir := range []string{rs.repo.GitDir, rs.repo.Vault} {
		tables, _ := os.ReadFile(filepath.Join(dir, "reftable", "tables.list"))
		sum.Write(tables)
	}
	const mostLinks = 5
	for _, name := range names {
		for range mostLinks {
			path := filepath.Join(rs.repo.Vault, name)
			if name == "HEAD" {
				path = filepath.Join(rs.repo.GitDir, name)
			}
			var content []byte
			if info, err := os.Stat(path); err != nil {
				content = packed().under(name)
			} else if info.IsDir() {
				content = append(fmt.Append(nil, info.Size(), info.ModTime().UnixNano()), packed().under(name)...)
			} else {
				content, _ = os.ReadFile(path)
			}
			sum.Write(append(content, 0))
			target, isLink := strings.CutPrefix(strings.TrimSpace(string(content)), "ref: ")
			if name = target; !isLink {
				break
			}
		}
	}
	return string(sum.Sum(nil))
}

// BranchFiles are files and folders, and a part of the packed refs, of which one changes whenever a branch or the stash does.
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

// Pack packs the loose refs in these folders, and none of the user's. No other tm may be writing them.
// Where the packed refs are many it does nothing: pruning a packed snapshot rewrites them all.
func (rs RefStore) Pack(ctx context.Context, config Config, folders ...string) error {
	if readPackedRefs(rs.repo.Vault).stamp != nil || isThere(filepath.Join(rs.repo.Vault, "reftable")) {
		return nil
	}
	// Before 2.42 git packs all refs or none. So it gets a directory that links to these alone, and locks through the links.
	p, err := rs.repo.temporary(config, "")
	if err != nil {
		return err
	}
	defer p.remove()
	for _, name := range append(folders, "packed-refs") {
		if target := filepath.Join(rs.repo.Vault, name); name == "packed-refs" || isThere(target) {
			err = errors.Join(err, os.Symlink(target, filepath.Join(p.dir, name)))
		}
	}
	if err != nil {
		return err
	}
	end := rs.markTransaction()
	if err = p.git.run(ctx, nil, nil, "pack-refs", "--all"); err == nil || exitCode(err) > 0 { // Otherwise a signal ended git.
		end()
	}
	return err
}

// Sweep clears what a crash leaves among the loose refs below prefix: locks, and files that hold no hash,
// which break git fetch. It reports whether it met either, in which case a transaction may have been made in part.
func (rs RefStore) Sweep(prefix string) (met bool, err error) {
	dir := filepath.Join(rs.repo.Vault, prefix)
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

func isThere(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
