package gitexec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// Commits carry a fixed identity, so that none has to be configured.
const (
	authorName  = "timemachine"
	authorEmail = "timemachine@localhost"
)

// Writer stores one commit. A few objects are stored loose; blobs in bulk become a pack.
type Writer struct {
	private *Private
	format  ObjectFormat
	loose   *loose
	bulk    *importer

	// reader is a running `git cat-file`, and folders are the trees parsed so far.
	reader  *stream
	folders map[Hash]folder
	// cached are trees from an earlier writer. used are those that this one has read or written.
	cached, used Trees
	// tops are the trees and parents of its commits.
	tops []Hash
	// storing is set by FlushInBackground.
	storing *backgroundStore
}

// NewWriter starts no process yet. The caller must Close.
func (p *Private) NewWriter(format ObjectFormat) *Writer {
	return &Writer{
		private: p, format: format, loose: newLoose(p.repo, format), folders: map[Hash]folder{}, used: Trees{},
	}
}

// Bulk streams the blobs that follow into packs, instead of holding them in memory and storing them loose. Size is
// about how many bytes they have in all.
func (w *Writer) Bulk(ctx context.Context, size int64) (err error) {
	if w.bulk == nil {
		w.bulk, err = w.private.startImport(ctx, size)
	}
	return err
}

// Blob stores the next size bytes of content. It returns only errors from reading content, and the writer can go on
// after one. Git's own failures show in Commit.
func (w *Writer) Blob(content io.Reader, size int64) (Hash, error) {
	if w.bulk != nil {
		return w.bulk.blob(w.format, content, size)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(content, data); err != nil {
		return "", err
	}
	return w.loose.add("blob", data), nil
}

func (w *Writer) finishBulk() error {
	bulk := w.bulk
	if bulk == nil {
		return nil
	}
	w.bulk = nil
	return bulk.finish()
}

// Flush returns once the blobs so far are in the user's store.
func (w *Writer) Flush() error { return errors.Join(w.finishBulk(), w.loose.wait()) }

// DropBulk discards the blobs that were added since Bulk.
func (w *Writer) DropBulk() {
	if w.bulk != nil {
		w.bulk.abort()
		w.bulk = nil
	}
}

// Loose lists the objects that the writer has stored loose, in order.
func (w *Writer) Loose() []Hash { return w.loose.added }

// CommitRequest describes a commit as edits to a tree.
type CommitRequest struct {
	Parent Hash
	// Merged are further parents.
	Merged []Hash
	// Tree is the tree to edit; by default the parent's.
	Tree    Hash
	Edits   []Difference
	Message string
	Time    time.Time
}

// Commit returns once the commit and all that is new in it are in the user's store. No ref names them yet.
func (w *Writer) Commit(ctx context.Context, request CommitRequest) (commit, tree Hash, err error) {
	if commit, tree, err = w.StartCommit(ctx, request); err != nil {
		return "", "", err
	}
	return commit, tree, w.loose.wait()
}

// StartCommit is Commit without the wait for the disk. The next Commit or Flush waits for both.
func (w *Writer) StartCommit(ctx context.Context, request CommitRequest) (commit, tree Hash, err error) {
	if err := w.finishBulk(); err != nil { // Blobs come before the trees that name them.
		return "", "", err
	}
	var parents []byte
	for _, parent := range append([]Hash{request.Parent}, request.Merged...) {
		if parent != "" {
			parents = fmt.Appendf(parents, "parent %s\n", parent)
		}
	}
	if request.Tree == "" {
		request.Tree = request.Parent
	}
	root, err := w.edit(ctx, request.Tree, request.Edits, 0)
	if err != nil {
		return "", "", err
	}
	tree = w.store(root)
	w.tops = append(w.tops, tree, request.Parent)
	w.folders = map[Hash]folder{} // Parsed trees take several times the memory of their bytes.
	identity := fmt.Sprintf("%s <%s> %d %s", authorName, authorEmail, request.Time.Unix(), request.Time.Format("-0700"))
	object := fmt.Appendf(nil, "tree %s\n%sauthor %s\ncommitter %s\n\n%s",
		tree, parents, identity, identity, request.Message)
	return w.loose.add("commit", object), tree, nil
}

// Close drops a pack that was not committed.
func (w *Writer) Close() {
	w.DropBulk()
	if w.reader != nil {
		w.reader.session.Abandon()
	}
	if _ = w.loose.wait(); w.storing != nil {
		w.loose.background.CompareAndSwap(w.storing, nil)
	}
	*w = *w.private.NewWriter(w.format)
}
