package gitexec

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"timemachine/gitexec/regular"
)

// Private is a git directory of tm's own, with its own index, settings and HEAD.
//
// It borrows the user's objects as an alternate and never owns them. It sees none of the user's refs, so a git gc
// run from it would take all of those objects for garbage.
type Private struct {
	// KeepIgnored, if set, has Status list those ignored files and folders that it accepts. Git then cannot use its
	// untracked cache.
	KeepIgnored func(Path) bool
	// MostlyChanged tells Status that most files differ from the index. Git's threads, which pick out those that do not,
	// would only look at each of them once more.
	MostlyChanged bool

	repo *Repo
	dir  string
	git  git
	// index is the name of the index file, if not the usual one.
	index string
}

// copiedSettings are the user's core settings that a Private keeps. They describe the file system or the objects
// folder.
var copiedSettings = []string{"ignorecase", "precomposeunicode", "sharedrepository"}

// rawBytes turns off every conversion between a file and its blob.
const rawBytes = "* -text -eol -filter -ident -working-tree-encoding\n"

// Private returns the private git directory at dir, which Configure sets up.
func (r *Repo) Private(dir string) *Private { return r.privateFor(dir, r.Root) }

func (r *Repo) privateFor(dir, workTree string) *Private {
	g := newGit(workTree)
	g.background = r.git.background
	g.env = slices.DeleteFunc(g.env, func(v string) bool { return strings.HasPrefix(v, "GIT_CONFIG_") })
	return &Private{repo: r, dir: dir, git: g.withEnv(
		"GIT_DIR="+dir, "GIT_WORK_TREE="+workTree,
		"GIT_CONFIG_GLOBAL="+NoFile, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
	)}
}

// Configure creates or updates the directory, and reports whether anything in it changed.
func (p *Private) Configure(config Config, excludes string) (changed bool, err error) {
	for _, file := range []struct{ name, content string }{
		{"config", privateConfig(config)},
		{"info/attributes", rawBytes},
		{"info/exclude", excludes},
		{"objects/info/alternates", p.repo.alternate() + "\n"},
		{"refs/.keep", ""},
	} {
		wrote, err := p.ensure(file.name, file.content)
		if err != nil {
			return false, err
		}
		changed = changed || wrote
	}
	return changed, nil
}

func privateConfig(config Config) string {
	var b strings.Builder
	fmt.Fprintf(&b, "[extensions]\npreciousObjects = true\nobjectFormat = %s\n", config.ObjectFormat())
	// Only with this setting does status use the untracked cache for a listing of every file.
	b.WriteString("[status]\nshowUntrackedFiles = all\n")
	b.WriteString("[core]\nrepositoryFormatVersion = 1\nuntrackedCache = true\nsplitIndex = false\n")
	// With this, a file that is present is scanned even where the index says to skip it.
	b.WriteString("sparseCheckout = true\n")
	b.WriteString("excludesFile = " + NoFile + "\nattributesFile = " + NoFile + "\n")
	b.WriteString(systemSettings(config))
	for _, name := range copiedSettings {
		if value, ok := config.Get("core." + name); ok {
			fmt.Fprintf(&b, "%s = %s\n", name, Quote(value))
		}
	}
	return b.String()
}

// SetHead makes the commit the one that Status compares with; "" stands for none.
func (p *Private) SetHead(commit Hash) (changed bool, err error) {
	if commit == "" {
		commit = "ref: refs/heads/unborn"
	}
	return p.ensure("HEAD", string(commit)+"\n")
}

func (p *Private) ensure(name, content string) (wrote bool, err error) {
	path := filepath.Join(p.dir, name)
	if old, err := regular.Read(path, int64(len(content))>>10+1); err == nil && string(old) == content {
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	return true, os.WriteFile(path, []byte(content), 0o600)
}

// temporary makes a private directory with an empty working tree, for one query. The caller must remove it.
func (r *Repo) temporary(config Config, excludes string) (*Private, error) {
	root, err := os.MkdirTemp("", "timemachine-")
	if err != nil {
		return nil, err
	}
	p := r.privateFor(filepath.Join(root, ".git"), root)
	if _, err = p.Configure(config, excludes); err == nil {
		_, err = p.SetHead("")
	}
	if err != nil {
		p.remove()
		return nil, err
	}
	return p, nil
}

func (p *Private) remove() { _ = os.RemoveAll(p.git.dir) }

// IgnoredUnder returns those of the paths that the given rules would ignore. Files has the content of each
// .gitignore by its path, and excludes has the rules from outside the working tree.
func (ig IgnoreRules) IgnoredUnder(
	ctx context.Context, config Config, files map[Path][]byte, excludes string, paths []Path,
) (map[Path]bool, error) {
	p, err := ig.repo.temporary(config, excludes)
	if err != nil {
		return nil, err
	}
	defer p.remove()
	for path, content := range files {
		if !path.Storable(Regular) {
			continue
		}
		file := filepath.Join(p.git.dir, string(path))
		err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
		if err != nil {
			return nil, err
		}
	}
	return p.git.ignored(ctx, paths)
}

// Ignored returns those of the paths that the present rules ignore.
func (ig IgnoreRules) Ignored(ctx context.Context, paths []Path) (map[Path]bool, error) {
	return ig.repo.git.ignored(ctx, paths)
}

func (g git) ignored(ctx context.Context, paths []Path) (map[Path]bool, error) {
	// check-ignore refuses literal pathspecs; a leading ./ keeps a name from being read as magic.
	var input strings.Builder
	for _, path := range paths {
		input.WriteString("./" + string(path) + "\x00")
	}
	ignored := map[Path]bool{}
	_, err := g.withEnv("GIT_LITERAL_PATHSPECS=0").each(ctx, input.String(), func(path string) {
		ignored[Path(strings.TrimPrefix(path, "./"))] = true
	}, "check-ignore", "--no-index", "--stdin", "-z")
	if exitCode(err) == 1 { // None is ignored.
		err = nil
	}
	return ignored, err
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
