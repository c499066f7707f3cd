package gitexec

import (
	"context"
	"path/filepath"
	"strings"

	"timemachine/gitexec/regular"
)

// withoutHooks returns a git that skips the hooks which newer versions let the configuration declare.
func (w Worktrees) withoutHooks() git {
	return w.repo.git.withConfig("hook.post-checkout.enabled=false", "hook.reference-transaction.enabled=false",
		"hook.post-index-change.enabled=false")
}

// Add checks a commit out in a new folder, on a new branch.
func (w Worktrees) Add(ctx context.Context, dir, branch string, commit Hash) error {
	return w.withoutHooks().run(ctx, nil, nil, "worktree", "add", "--quiet", "-b", branch, "--", dir, string(commit))
}

// Remove deletes a linked working tree with all that is in it.
func (w Worktrees) Remove(ctx context.Context, dir string) error {
	return w.withoutHooks().run(ctx, nil, nil, "worktree", "remove", "--force", "--", dir)
}

// LinkedRoot returns the folder of the linked working tree with this name in git, or "" if it is gone. It starts no
// process.
func (w Worktrees) LinkedRoot(name string) string {
	gitDir := filepath.Join(w.repo.CommonDir, "worktrees", name)
	target, err := regular.Read(filepath.Join(gitDir, "gitdir"), maxLinkKiB)
	if link := resolve(gitDir, string(target)); err == nil && exists(link) {
		return filepath.Dir(link)
	}
	return ""
}

// IgnoredFiles lists the files that git ignores, and whole folders of them with a final slash.
func (ig IgnoreRules) IgnoredFiles(ctx context.Context) (paths []Path, err error) {
	_, err = ig.repo.git.each(ctx, "", func(path string) { paths = append(paths, Path(path)) },
		"ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory", "-z")
	return paths, err
}

// IsCheckedOut reports whether a working tree is on the branch, which is given by its full name.
func (w Worktrees) IsCheckedOut(ctx context.Context, ref string) (bool, error) {
	out, err := w.repo.git.output(ctx, nil, "for-each-ref", "--format=%(worktreepath)", ref)
	return strings.TrimSpace(out) != "", err
}
