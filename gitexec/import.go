package gitexec

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Commits carry a fixed identity, so that none has to be configured.
const (
	authorName  = "timemachine"
	authorEmail = "timemachine@localhost"
)

// Import writes blobs and a commit through one git fast-import. The objects stay in the
// private directory until Finish, so that a failure leaves nothing in the user's store.
type Import struct {
	private *Private
	format  ObjectFormat
	stream  *stream
	in      *bufio.Writer
}

// StartImport begins an import, which the caller must Finish or Abort. A bulk import
// becomes one pack; a small one becomes loose objects, which git gc gathers later.
func (p *Private) StartImport(ctx context.Context, format ObjectFormat, bulk bool) (*Import, error) {
	if err := p.clearQuarantine(); err != nil {
		return nil, err
	}
	g := p.git.withConfig("fastimport.unpackLimit=0", "pack.compression=1")
	if !bulk {
		g = p.git.withConfig("fastimport.unpackLimit=1000", "pack.compression=0", "core.looseCompression=1")
	}
	// Unlike a folder that differs by case, a path must be stored exactly as it is given.
	g = g.withConfig("core.ignoreCase=false")
	s, err := g.start(ctx, "fast-import", "--quiet", "--done", "--depth=0", "--big-file-threshold=1m")
	if err != nil {
		return nil, err
	}
	return &Import{private: p, format: format, stream: s, in: bufio.NewWriterSize(s.session.In, 64<<10)}, nil
}

// Blob stores the next size bytes of content. When reading fails, the error is the
// reader's and the import can go on; a failure of git's own shows in Finish.
func (im *Import) Blob(content io.Reader, size int64) (Hash, error) {
	im.printf("blob\ndata %d\n", size)
	sent := &counter{w: im.in}
	hash, err := im.format.HashBlob(io.TeeReader(content, sent), size)
	for ; sent.n < size; sent.n++ {
		_ = im.in.WriteByte(0)
	}
	im.printf("\n")
	return hash, err
}

// counter swallows write errors, which bufio keeps until the flush.
type counter struct {
	w *bufio.Writer
	n int64
}

func (c *counter) Write(data []byte) (int, error) {
	_, _ = c.w.Write(data)
	c.n += int64(len(data))
	return len(data), nil
}

func (im *Import) printf(format string, args ...any) { _, _ = fmt.Fprintf(im.in, format, args...) }

// CommitRequest describes a commit as edits to a tree.
type CommitRequest struct {
	Parent Hash
	// Tree is the tree to edit; by default the parent's.
	Tree    Hash
	Edits   []Difference
	Message string
	Time    time.Time
}

// Finish writes the commit and moves every new object into the user's store. No ref names them yet.
func (im *Import) Finish(request CommitRequest) (commit, tree Hash, err error) {
	const branch = "refs/heads/import"
	im.printf("commit %s\nmark :1\ncommitter %s <%s> %d %s\ndata %d\n%s\n", branch, authorName, authorEmail,
		request.Time.Unix(), request.Time.Format("-0700"), len(request.Message), request.Message)
	if request.Parent != "" {
		im.printf("from %s\n", request.Parent)
	}
	if request.Tree == im.format.EmptyTree() {
		im.printf("deleteall\n")
	} else if request.Tree != "" {
		im.printf("M 040000 %s \"\"\n", request.Tree)
	}
	// Deletions go first: a file may give way to a folder of the same name.
	for _, edit := range request.Edits {
		if !edit.New.Exists() {
			im.printf("D %s\n", Quote(string(edit.Path)))
		}
	}
	for _, edit := range request.Edits {
		if edit.New.Exists() {
			im.printf("M %s %s %s\n", edit.New.Mode, edit.New.Hash, Quote(string(edit.Path)))
		}
	}
	// Resetting the branch keeps git from writing it as a ref.
	im.printf("\nget-mark :1\nls :1 \"\"\nreset %s\ndone\n", branch)
	_ = im.in.Flush() // A failed write shows in wait.
	mark, _ := im.stream.field('\n')
	listing, _ := im.stream.field('\n')
	if err := im.stream.wait(); err != nil {
		return "", "", errors.Join(err, im.private.clearQuarantine())
	}
	f := strings.Fields(listing) // 040000 tree <hash>
	if len(f) < 3 {
		return "", "", fmt.Errorf("git fast-import: unexpected answer %q", listing)
	}
	return Hash(mark), Hash(f[2]), im.private.moveObjects()
}

// Abort ends the import and drops what it wrote.
func (im *Import) Abort() {
	im.printf("done\n")
	_ = im.in.Flush()
	_ = im.stream.wait()
	_ = im.private.clearQuarantine()
}

// quarantined visits the object files that an import wrote, by folder and name.
func (p *Private) quarantined(visit func(dir, name string) error) error {
	objects := filepath.Join(p.dir, "objects")
	dirs, err := os.ReadDir(objects)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		if dir.Name() == "info" {
			continue
		}
		files, _ := os.ReadDir(filepath.Join(objects, dir.Name()))
		// In reverse, a pack comes before the index that makes it visible.
		for i := len(files) - 1; i >= 0; i-- {
			if err := visit(dir.Name(), files[i].Name()); err != nil {
				return err
			}
		}
		if err := os.RemoveAll(filepath.Join(objects, dir.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (p *Private) clearQuarantine() error {
	reports, _ := fs.Glob(os.DirFS(p.dir), "fast_import_crash_*")
	for _, name := range reports {
		_ = os.Remove(filepath.Join(p.dir, name))
	}
	return p.quarantined(func(string, string) error { return nil })
}

// moveObjects publishes the import's objects, as git does with those of a push.
func (p *Private) moveObjects() error {
	store := filepath.Join(p.repo.CommonDir, "objects")
	return p.quarantined(func(dir, name string) error {
		from, to := filepath.Join(p.dir, "objects", dir, name), filepath.Join(store, dir, name)
		err := os.Rename(from, to)
		if errors.Is(err, fs.ErrNotExist) {
			if err = mkdirLike(filepath.Dir(to), store); err == nil {
				err = os.Rename(from, to)
			}
		}
		return err
	})
}

// mkdirLike gives the new folder its model's mode, which a shared repository depends on.
func mkdirLike(dir, model string) error {
	info, err := os.Stat(model)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_ = os.Chmod(dir, info.Mode()) // Some file systems have no modes.
	return nil
}
