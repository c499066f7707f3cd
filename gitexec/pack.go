package gitexec

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const fanOut = 256

// LooseObjects estimates their number as `git gc --auto` does, from one folder of the 256.
func (r *Repo) LooseObjects() int { return len(r.looseIn("17")) * fanOut }

func (r *Repo) looseIn(dir string) (hashes []Hash) {
	files, _ := os.ReadDir(filepath.Join(r.Vault, "objects", dir))
	for _, file := range files {
		if hash := Hash(dir + file.Name()); hash.Valid() {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// PackLoose copies every loose object into one new pack, and then has git remove the loose copies. No object is lost.
func (r *Repo) PackLoose(ctx context.Context) error {
	var hashes []Hash
	for dir := range fanOut {
		hashes = append(hashes, r.looseIn(fmt.Sprintf("%02x", dir))...)
	}
	err := r.vault.withConfig("pack.threads=1", "pack.windowMemory=64m").run(ctx, strings.NewReader(terminated(hashes, "\n")), nil,
		"pack-objects", "--quiet", "--non-empty", "--delta-base-offset", filepath.Join(r.Vault, "objects", "pack", "pack"))
	if err != nil {
		return err
	}
	return r.vault.run(ctx, nil, nil, "prune-packed", "--quiet")
}

// WritePack writes a pack of the objects and all that they need, less what the user's branches and tags have.
func (r *Repo) WritePack(ctx context.Context, objects []Hash, w io.Writer) error {
	kept, err := r.Project().Refs(ctx, "refs/heads/", "refs/tags/")
	if err != nil {
		return err
	}
	input := terminated(objects, "\n")
	for _, ref := range kept {
		input += "^" + string(ref.Hash) + "\n"
	}
	return r.git.run(ctx, strings.NewReader(input), w, "pack-objects", "--quiet", "--revs", "--stdout", "--missing=allow-any")
}
