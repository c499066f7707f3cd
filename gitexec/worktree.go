package gitexec

import (
	"context"
	"path/filepath"
	"strings"

	"timemachine/gitexec/regular"
)

// quietly keeps newer git from running the hooks that its configuration declares.
func (r *Repo) quietly() git {
	return r.git.withConfig("hook.post-checkout.enabled=false", "hook.reference-transaction.enabled=false", "hook.post-index-change.enabled=false")
}

// AddWorktree checks a commit out in a new folder, on a new branch.
func (r *Repo) AddWorktree(ctx context.Context, dir, branch string, commit Hash) error {
	return r.quietly().run(ctx, nil, nil, "worktree", "add", "--quiet", "-b", branch, "--", dir, string(commit))
}

// RemoveWorktree deletes a linked working tree with all that is in it.
func (r *Repo) RemoveWorktree(ctx context.Context, dir string) error {
	return r.quietly().run(ctx, nil, nil, "worktree", "remove", "--force", "--", dir)
}

// LinkedRoot is the folder of the linked working tree that git calls so, or "" if that is gone. It starts no process.
func (r *Repo) LinkedRoot(name string) string {
	gitDir := filepath.Join(r.CommonDir, "worktrees", name)
	target, err := regular.Read(filepath.Join(gitDir, "gitdir"), largestLinkKiB)
	if link := resolve(gitDir, string(target)); err == nil && isThere(link) {
		return filepath.Dir(link)
	}
	return ""
}

// IgnoredFiles lists the files that git ignores, and whole folders of them with a final slash.
func (r *Repo) IgnoredFiles(ctx context.Context) (paths []Path, err error) {
	_, err = r.git.each(ctx, "", func(path string) { paths = append(paths, Path(path)) },
		"ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory", "-z")
	return paths, err
}

// IsCheckedOut reports whether a working tree is on the branch, which is given by its full name.
func (r *Repo) IsCheckedOut(ctx context.Context, ref string) (bool, error) {
	out, err := r.git.output(ctx, nil, "for-each-ref", "--format=%(worktreepath)", ref)
	return strings.TrimSpace(out) != "", err
}
