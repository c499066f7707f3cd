package gitexec

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"timemachine/gitexec/regular"
)

// ReflogEntry is one move of HEAD.
type ReflogEntry struct {
	// To is where HEAD went.
	To Hash
	// When is the entry's time, in git's spelling. Message starts with the command, as in "pull: Fast-forward".
	When, Message string
}

// HeadReflog lists the latest n moves of HEAD, newest first. It is empty where git keeps no such log.
func (h History) HeadReflog(ctx context.Context, n int) (entries []ReflogEntry) {
	logged, _ := h.log(ctx, "", "%gd %gs", "--walk-reflogs", "--date=unix", "--max-count="+strconv.Itoa(n), "HEAD")
	for _, commit := range logged {
		when, message, _ := strings.Cut(commit.Subject, " ")
		entries = append(entries, ReflogEntry{To: commit.Hash, When: when, Message: message})
	}
	return entries
}

// MergeHead returns the commit that is being merged, or "" if no merge is under way. It starts no process.
func (h History) MergeHead() Hash {
	if content, err := regular.Read(filepath.Join(h.repo.GitDir, "MERGE_HEAD"), maxLinkKiB); err == nil {
		first, _, _ := strings.Cut(string(content), "\n")
		return validOrNone(first)
	}
	// A squashed merge names its commits only in the message that it prepares, the newest first.
	content, _ := regular.Read(filepath.Join(h.repo.GitDir, "SQUASH_MSG"), 16*regular.MiB)
	_, rest, _ := strings.Cut(string(content), "\ncommit ")
	first, _, _ := strings.Cut(rest, "\n")
	return validOrNone(first)
}

func validOrNone(text string) Hash {
	if hash := Hash(strings.TrimSpace(text)); hash.Valid() {
		return hash
	}
	return ""
}

// MergeBase returns the best common ancestor of two commits, or "" if git knows none.
func (h History) MergeBase(ctx context.Context, a, b Hash) Hash {
	out, _ := h.repo.git.output(ctx, nil, "merge-base", string(a), string(b))
	return validOrNone(out)
}

// Unmerged returns the paths at which the user's index has a conflict.
func (x Index) Unmerged(ctx context.Context) (map[Path]bool, error) {
	paths := map[Path]bool{}
	_, err := x.repo.git.each(ctx, "", func(line string) {
		_, path, _ := strings.Cut(line, "\t")
		paths[Path(path)] = true
	}, "ls-files", "--unmerged", "-z")
	return paths, err
}

// TreesBetween returns the trees of the commits that tip reaches and base does not.
func (h History) TreesBetween(ctx context.Context, base, tip Hash) ([]Hash, error) {
	out, err := h.repo.git.output(ctx, nil,
		"rev-list", "--no-commit-header", "--format=%T", string(tip), "^"+string(base), "--")
	return hashesIn(out), err
}
