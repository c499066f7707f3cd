package gitexec

import (
	"context"
	"io"
	"slices"
	"strings"
)

// ownLoose lists tm's own loose objects: its commits, and whatever their trees have that the user's do not. It
// knows a commit by its committer, so it finds pruned snapshots too and needs no record of what was written.
//
// Commits come last. If a caller removes the files in this order and is killed, the rest can still be found.
func (o Objects) ownLoose(ctx context.Context) ([]Hash, error) {
	if o.repo.outside {
		return o.allLoose(), nil
	}
	commits, err := o.commitsAmong(ctx, o.allLoose())
	if err != nil {
		return nil, err
	}
	var own, parents []Hash
	var trees strings.Builder
	err = o.readAuthorship(ctx, commits, func(commit Commit, ours bool) {
		if ours {
			own, parents = append(own, commit.Hash), append(parents, commit.Parent)
			trees.WriteString(string(commit.Tree) + "\n")
		}
	})
	if err != nil || len(own) == 0 {
		return nil, err
	}
	slices.Sort(parents)
	parents = slices.DeleteFunc(slices.Compact(parents), func(parent Hash) bool { return parent == "" })
	err = o.readAuthorship(ctx, parents, func(parent Commit, ours bool) {
		if !ours {
			trees.WriteString("^" + string(parent.Tree) + "\n")
		}
	})
	if err != nil {
		return nil, err
	}
	listed, err := o.repo.git.output(ctx, strings.NewReader(trees.String()+"^HEAD^{tree}\n"), "rev-list", "--objects",
		"--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin", "--not", "--indexed-objects")
	isPacked := func(hash Hash) bool { return !exists(o.loosePath(hash)) }
	return append(slices.DeleteFunc(hashesIn(listed), isPacked), own...), err
}

// commitsAmong returns those of the objects that are commits. It reads only their headers.
func (o Objects) commitsAmong(ctx context.Context, objects []Hash) (commits []Hash, err error) {
	input := strings.NewReader(terminated(objects, "\n"))
	out, err := o.repo.storeGit.output(ctx, input, "cat-file", "--buffer", "--batch-check=%(objecttype) %(objectname)")
	for line := range strings.SplitSeq(out, "\n") {
		if hash, ok := strings.CutPrefix(line, "commit "); ok {
			commits = append(commits, Hash(hash))
		}
	}
	return commits, err
}

// readAuthorship visits those of the commits that are there, and says of each whether tm made it.
func (o Objects) readAuthorship(ctx context.Context, commits []Hash, visit func(commit Commit, ours bool)) error {
	return o.Read(ctx, commits, func(i int, content *io.LimitedReader) error {
		if content == nil {
			return nil
		}
		data, err := io.ReadAll(content)
		header, _, _ := strings.Cut(string(data), "\n\n")
		ours := strings.Contains(header, "\ncommitter "+authorName+" <"+authorEmail+"> ")
		visit(parseCommit(commits[i], header), ours)
		return err
	})
}
