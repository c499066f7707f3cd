package gitexec

import (
	"context"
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

	// reader is a `git cat-file`, and folders are the trees that it has given.
	reader  *stream
	folders map[Hash]folder
	// recalled are trees from an earlier writer, and used those that this one has read or written.
	recalled, used Trees
}

// NewWriter starts no process yet. The caller must Close.
func (p *Private) NewWriter(format ObjectFormat) *Writer {
	return &Writer{private: p, format: format, loose: newLoose(p.repo, format), folders: map[Hash]folder{}, used: Trees{}}
}

// Bulk has the blobs that follow, of about that many bytes in all, streamed into packs instead of held in memory and stored loose.
func (w *Writer) Bulk(ctx context.Context, size int64) (err error) {
	if w.bulk == nil {
		w.bulk, err = w.private.startImport(ctx, size)
	}
	return err
}

// Blob stores the next size bytes of content. When reading fails, the error is the
// reader's and the writer can go on; a failure of git's own shows in Commit.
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
	if bulk := w.bulk; bulk != nil { // Blobs come before the trees that name them.
		if w.bulk, err = nil, bulk.finish(); err != nil {
			return "", "", err
		}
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
	tree, w.folders = w.store(root), map[Hash]folder{} // Parsed, they take several times the room.
	identity := fmt.Sprintf("%s <%s> %d %s", authorName, authorEmail, request.Time.Unix(), request.Time.Format("-0700"))
	commit = w.loose.add("commit", fmt.Appendf(nil, "tree %s\n%sauthor %s\ncommitter %s\n\n%s", tree, parents, identity, identity, request.Message))
	return commit, tree, w.loose.wait()
}

// Close drops a pack that was not committed.
func (w *Writer) Close() {
	if w.bulk != nil {
		w.bulk.abort()
	}
	if w.reader != nil {
		w.reader.abandon()
	}
	_ = w.loose.wait()
	*w = *w.private.NewWriter(w.format)
}
