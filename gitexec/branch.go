package gitexec

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// StageRequest describes a commit as the user's own `git add` and `git commit` would make it.
type StageRequest struct {
	Parent Hash
	// Entries go in as they are; one that does not exist is a removal.
	Entries map[Path]Entry
	// Files are in the folder Dir, and go through the user's filters and line-ending rules.
	Dir     string
	Files   []Path
	Message string
}

// CommitAsUser makes the commit, and no ref to it. If it would not differ from the parent, it returns the parent.
func (r *Repo) CommitAsUser(ctx context.Context, config Config, request StageRequest) (Hash, error) {
	r = r.Project()
	index := filepath.Join(request.Dir, ".git") // No file of a tree can have this name.
	defer func() { _ = os.Remove(index) }()
	g := r.git.withEnv("GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+request.Dir, "GIT_INDEX_FILE="+index).
		withConfig("core.safecrlf=false", "core.splitIndex=false", "core.sparseCheckout=false")
	g.dir = request.Dir
	for name := range config.Filters() { // Unless a filter is required, git stores the clear text when it fails.
		g = g.withConfig("filter." + name + ".required=true")
	}
	var removals, additions strings.Builder
	for path, entry := range request.Entries {
		if entry.Exists() {
			additions.WriteString(entry.indexInfo(path))
		} else {
			removals.WriteString(Entry{Mode: "0", Hash: config.ObjectFormat().EmptyTree()}.indexInfo(path))
		}
	}
	var tree string
	for _, step := range []struct{ args, input string }{
		{"read-tree " + cmp.Or(string(request.Parent), "--empty"), ""},
		{"update-index -z --index-info", removals.String() + additions.String()},
		{"update-index --add --replace -z --stdin", terminated(request.Files, "\x00")},
		{"write-tree --missing-ok", ""},
	} {
		out, err := g.output(ctx, strings.NewReader(step.input), strings.Fields(step.args)...)
		if err != nil {
			return "", err
		}
		tree = strings.TrimSpace(out)
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if request.Parent != "" {
		before, err := r.RefStore().Resolve(ctx, string(request.Parent)+"^{tree}")
		if err != nil || string(before[0]) == tree {
			return request.Parent, err
		}
		args = append(args, "-p", string(request.Parent))
	}
	name, _ := config.Get("user.name")
	email, _ := config.Get("user.email")
	out, err := r.git.withConfig("user.name="+cmp.Or(name, authorName), "user.email="+cmp.Or(email, authorEmail)).
		output(ctx, strings.NewReader(request.Message), args...)
	return Hash(strings.TrimSpace(out)), err
}

// CreateBranch makes a branch of the user's at the commit, and returns its name. If the name is taken it adds a
// number, unless the existing branch has the same files.
func (rs RefStore) CreateBranch(ctx context.Context, name string, commit Hash) (string, error) {
	rs = rs.repo.Project().RefStore()
	for n, try := 2, name; ; n, try = n+1, fmt.Sprintf("%s-%d", name, n) {
		trees, err := rs.Resolve(ctx, "refs/heads/"+try+"^{tree}", string(commit)+"^{tree}")
		if err != nil || trees[0] == trees[1] {
			return try, err
		} else if trees[0] == "" {
			return try, rs.Update(ctx, RefUpdate{Ref: Ref{Name: "refs/heads/" + try, Hash: commit}, Create: true})
		}
	}
}
