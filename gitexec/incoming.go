package gitexec

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"timemachine/gitexec/regular"
)

// incomingDir is a folder of objects that only the git of commitOverlapped reads. Git prepares a ref only if it can
// read the commit, so one that is still being synced has a hard link here.
func (rs RefStore) incomingDir() string {
	return filepath.Join(rs.repo.StoreGitDir, "timemachine", "incoming")
}

// linkIncoming links the commits that are being stored in the background, and reports whether it has linked all.
func (rs RefStore) linkIncoming(storing *backgroundStore) (unlink func(), all bool) {
	var links []string
	unlink = func() {
		for _, link := range links {
			_ = os.Remove(link) // It only takes room.
		}
	}
	if storing == nil {
		return unlink, true
	}
	dir, commits := rs.incomingDir(), storing.commits
	// Renaming an empty folder is quicker than making one, and keeps their number small.
	spare := slices.DeleteFunc(regular.Names(dir, 0), func(name string) bool {
		return slices.ContainsFunc(commits, func(commit unnamedObject) bool { return string(commit.hash[:2]) == name })
	})
	for _, commit := range commits {
		folder := filepath.Join(dir, string(commit.hash[:2]))
		if len(spare) > 0 && os.Rename(filepath.Join(dir, spare[0]), folder) == nil {
			spare = spare[1:]
		} else {
			_, _ = os.Mkdir(dir, 0o700), os.Mkdir(folder, 0o700) // A failure shows in the link.
		}
		link := filepath.Join(folder, string(commit.hash[2:]))
		if os.Link(commit.Name(), link) != nil {
			return unlink, false
		}
		links = append(links, link)
	}
	return unlink, true
}

// clearIncoming removes the links that a kill has left. Their folders stay, to be used again. It follows no symlink,
// which could lead to the user's files.
func (rs RefStore) clearIncoming() {
	_ = filepath.WalkDir(rs.incomingDir(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path != rs.incomingDir() {
			_ = os.Remove(path) // It only takes room.
		}
		return nil
	})
}
