package gitexec

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Checkout is a folder of tm's own that holds one commit's files at a time, exactly as their blobs are.
type Checkout struct {
	private *Private
	// dotGit holds the files of the .git that programs see in the folder, by name.
	dotGit map[string]string
}

// NewCheckout prepares root, which must exist. It keeps its own index and settings in gitDir, outside root.
func (r *Repo) NewCheckout(ctx context.Context, config Config, gitDir, root string) (*Checkout, error) {
	p := r.privateFor(gitDir, root)
	_, configErr := p.Configure(config, "")
	_, headErr := p.SetHead("")
	tags, err := r.RefStore().List(ctx, "refs/tags/") // Builds often take their version from git describe.
	var packed strings.Builder
	for _, tag := range tags {
		packed.WriteString(string(tag.Hash) + " " + tag.Name + "\n")
	}
	const settings = "[core]\nrepositoryFormatVersion = 1\nfsmonitor = false\n" +
		"[extensions]\nobjectFormat = %s\n[gc]\nauto = 0\n"
	dotGit := map[string]string{
		"config":                  fmt.Sprintf(settings, config.ObjectFormat()),
		"info/attributes":         rawBytes,
		"objects/info/alternates": r.alternate() + "\n",
		"packed-refs":             packed.String(),
		"refs/heads/.keep":        "",
	}
	if shallow, err := os.ReadFile(filepath.Join(r.StoreGitDir, "shallow")); err == nil {
		dotGit["shallow"] = string(shallow)
	}
	return &Checkout{private: p, dotGit: dotGit}, errors.Join(configErr, headErr, err)
}

// Switch checks out a commit, writing only the files that are absent or differ from the last commit's. It gives the
// folder a new .git, with refs and settings of its own. The caller must first remove whatever anyone else has
// written there.
func (c *Checkout) Switch(ctx context.Context, commit Hash) error {
	p := c.private
	// Git rereads files that are as new as its index. Nobody else has written them, so date the index ahead.
	_ = os.Chtimes(p.IndexPath(), time.Time{}, time.Now().Add(time.Hour))
	err := p.git.
		withConfig("core.sparseCheckout=false", "core.untrackedCache=false", "core.fsync=none", "checkout.workers=0").
		run(ctx, nil, nil, "read-tree", "--reset", "-u", string(commit))
	if err != nil {
		return err
	}
	visible := &Private{dir: filepath.Join(p.git.dir, ".git")}
	for name, content := range c.dotGit {
		if _, err := visible.ensure(name, content); err != nil {
			return err
		}
	}
	_, err = visible.SetHead(commit)
	return errors.Join(err, copyFile(p.IndexPath(), visible.IndexPath()))
}
