package gitexec

import (
	"context"
	"maps"
	"strconv"
	"strings"
	"time"
)

// Logged is a commit as git log tells it.
type Logged struct {
	Hash    Hash   `json:"hash"`
	Parents []Hash `json:"parents"`
	Subject string `json:"subject"`
}

func (h History) log(ctx context.Context, input, subject string, args ...string) (commits []Logged, err error) {
	args = append([]string{"log", "-z", "--no-show-signature", "--no-notes", "--no-follow", "--format=%H %P%n" + subject}, args...)
	_, err = h.repo.git.each(ctx, input, func(record string) {
		hashes, subject, _ := strings.Cut(record, "\n")
		commit := Logged{Subject: subject}
		for i, hash := range strings.Fields(hashes) {
			if i == 0 {
				commit.Hash = Hash(hash)
			} else {
				commit.Parents = append(commit.Parents, Hash(hash))
			}
		}
		commits = append(commits, commit)
	}, append(args, "--")...)
	return commits, err
}

// Stashes lists the stash, newest first. It fails where there is none.
func (h History) Stashes(ctx context.Context) ([]Logged, error) {
	return h.log(ctx, "", "%gs", "--walk-reflogs", "refs/stash")
}

// LatestBranches returns the tips of the n branches that were last committed to.
func (h History) LatestBranches(ctx context.Context, n int) ([]Hash, error) {
	out, err := h.repo.git.output(ctx, nil, "for-each-ref", "--sort=-committerdate", "--count="+strconv.Itoa(n), "--format=%(objectname)", "refs/heads/")
	return hashesIn(out), err
}

// CommittedSince returns the blobs that the branches' commits since then have put at the paths.
func (h History) CommittedSince(ctx context.Context, then time.Time, paths []Path) (map[Hash]bool, error) {
	blobs := map[Hash]bool{}
	_, err := h.repo.git.each(ctx, "", func(field string) {
		if about := strings.Fields(field); len(about) == 5 && strings.HasPrefix(about[0], ":") { // ":<mode> <mode> <hash> <hash> <status>"
			blobs[Hash(about[3])] = true
		}
	}, append([]string{"log", "-z", "--no-show-signature", "--no-follow", "--format=", "--raw", "--no-abbrev", "--no-renames", "--full-history",
		"--max-age=" + strconv.FormatInt(then.Unix(), 10), "--branches"}, pathspec(paths)...)...)
	return blobs, err
}

// Unreachable lists the commits that the tips reach and that no branch, tag or HEAD does, nor with remotes a remote's branch.
func (h History) Unreachable(ctx context.Context, tips []Hash, remotes bool) ([]Logged, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	args := []string{"--ignore-missing", "--stdin", "--not", "--branches", "--tags", "--exclude=refs/*", "--all"}
	if remotes {
		args = append(args, "--remotes")
	}
	return h.log(ctx, terminated(tips, "\n"), "%s", args...)
}

// Staged lists the files that the index has and that differ from those of a commit, which may be "".
func (x Index) Staged(ctx context.Context, format ObjectFormat, head Hash) (map[Path]Entry, error) {
	staged, err := x.StagedChanges(ctx, format, head)
	maps.DeleteFunc(staged, func(_ Path, entry Entry) bool { return !entry.Exists() })
	return staged, err
}

// StagedChanges is Staged with the deletions, which have the zero Entry.
func (x Index) StagedChanges(ctx context.Context, format ObjectFormat, head Hash) (map[Path]Entry, error) {
	if head == "" {
		head = format.EmptyTree()
	}
	staged, about := map[Path]Entry{}, []string(nil)
	_, err := x.repo.git.each(ctx, "", func(field string) {
		if about == nil {
			about = strings.Fields(field) // ":<mode> <mode> <hash> <hash> <status>"
			return
		}
		if entry := parseEntry(about[1], about[3]); entry.Mode != Gitlink && about[4] != "U" {
			staged[Path(field)] = entry
		}
		about = nil
	}, "diff-index", "--cached", "--raw", "--no-abbrev", "-z", "--no-renames", "--ita-invisible-in-index", string(head), "--")
	return staged, err
}
