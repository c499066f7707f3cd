package wire

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"timemachine/gitexec/regular"
	"timemachine/plugin/store"
)

// edit replaces a file's bytes. Nil stands for no file.
type edit struct {
	path     string
	old, new []byte
	// original is what the file would hold without any of tm's edits.
	original []byte
	undoes   bool
}

// receipt is kept in the user's state folder for each file that init has changed.
type receipt struct {
	Original, Written []byte
	// Made is the topmost folder that was made for it.
	Made string
}

func receiptPath(path string) string {
	file, _ := store.UserDir("init", fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(path))))
	return file
}

// untouchedSince returns the receipt of a file that still holds what init wrote.
func untouchedSince(path string, content []byte) (receipt, bool) {
	r, ok := store.ReadJSON[receipt](receiptPath(path))
	return r, ok && content != nil && bytes.Equal(r.Written, content)
}

func read(path string) ([]byte, error) {
	content, err := regular.Read(path, largestSettings>>10)
	if !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	if store.Exists(path) {
		return nil, errors.New("it is a link to nothing")
	}
	return nil, nil
}

func (e *edit) apply() error {
	if now, err := read(e.path); err != nil || !bytes.Equal(now, e.old) {
		return errors.Join(err, errors.New("it changed after the plan was made"))
	}
	r, known := store.ReadJSON[receipt](receiptPath(e.path))
	if e.undoes {
		return errors.Join(e.write(r.Made), store.Remove(receiptPath(e.path)))
	}
	if !known || !bytes.Equal(r.Written, e.old) {
		r.Original = e.original
	}
	for dir := filepath.Dir(e.path); !store.Exists(dir); dir = filepath.Dir(dir) {
		r.Made = dir
	}
	r.Written = e.new
	if err := store.WriteJSON(receiptPath(e.path), r); err != nil {
		return err
	}
	return e.write("")
}

// write writes the file through any link, and keeps its mode. If the edit removes the file, it also removes the
// empty folders above it, up to made.
func (e *edit) write(made string) error {
	if e.new != nil {
		return store.Rewrite(e.path, bytes.NewReader(e.new))
	}
	err := os.Remove(e.path)
	for dir := filepath.Dir(e.path); made != "" && len(dir) >= len(made) && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}
