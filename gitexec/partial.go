package gitexec

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
)

// IsPartial reports whether committed files are missing on purpose: this is a partial clone, or a store that was
// filled from one.
func (o Objects) IsPartial(config Config) bool {
	marks, _ := fs.Glob(os.DirFS(o.repo.StoreGitDir), "objects/pack/*.promisor")
	return len(marks) > 0 || len(config.Subsections("remote", "promisor")) > 0
}

// wouldFetch reports whether git exited at an object that a partial clone lacks. Older versions do that, where
// newer ones answer "missing".
func wouldFetch(err error) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && strings.Contains(exit.stderr, " from promisor remote")
}

// present lists those of the objects that are here. It reads them, so it is slower than Resolve, but no version of
// git exits at a missing one.
func (o Objects) present(ctx context.Context, hashes []Hash) ([]Hash, error) {
	out, err := o.repo.storeGit.output(ctx, strings.NewReader(terminated(hashes, "\n")),
		"rev-list", "--objects", "--no-object-names", "--no-walk", "--filter=tree:0",
		"--missing=allow-any", "--ignore-missing", "--stdin")
	return hashesIn(out), err
}

// Unfetched returns the objects of a tree that the repository does not hold.
func (o Objects) Unfetched(ctx context.Context, tree Hash) (map[Hash]bool, error) {
	out, err := o.repo.storeGit.output(ctx, nil, "rev-list", "--objects", "--quiet", "--missing=print", string(tree))
	missing := map[Hash]bool{}
	for line := range strings.FieldsSeq(out) {
		missing[Hash(strings.TrimPrefix(line, "?"))] = true
	}
	return missing, err
}

// dropUnfetched takes the lines for missing objects out of what git rev-list --missing=print wrote. They come last.
func dropUnfetched(list *bytes.Buffer) (found bool) {
	end := bytes.Index(list.Bytes(), []byte("\n?"))
	if end >= 0 {
		list.Truncate(end + 1)
	}
	return end >= 0
}

// markPromisor marks packs of the store as a partial clone's are. Otherwise git gc would stop at the objects that
// they lack.
func (p Packs) markPromisor(ctx context.Context, packs []string) error {
	for _, pack := range packs {
		if err := os.WriteFile(p.path("pack-"+pack+".promisor"), nil, 0o600); err != nil {
			return err
		}
	}
	return errors.Join(p.repo.storeGit.run(ctx, nil, nil, "config", "repack.writeBitmaps", "false"),
		p.repo.storeGit.run(ctx, nil, nil, "config", "remote.unfetched.promisor", "true"))
}
