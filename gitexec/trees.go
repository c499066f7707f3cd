package gitexec

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// folderMode is the mode of a subtree, as a tree object spells it.
const folderMode Mode = "40000"

func (m Mode) isFolder() bool { return strings.TrimPrefix(string(m), "0") == string(folderMode) }

// folder is one tree object, by the names in it.
type folder map[string]Entry

// Trees caches the bytes of tree objects, by their own hash or their commit's. A hash fixes the content, so an
// entry never goes stale.
type Trees map[Hash][]byte

// UseCachedTrees gives the writer trees that it then need not start git to read.
func (w *Writer) UseCachedTrees(trees Trees) { w.cached = trees }

// TreesToCache returns the trees that the next commit is likely to need: those of this writer's commits and their
// parents that it has read or written, and the earlier ones too if all of them fit.
func (w *Writer) TreesToCache() Trees {
	const mostBytes = 64 << 10
	all := Trees{}
	maps.Copy(all, w.cached)
	maps.Copy(all, w.used)
	for _, trees := range []Trees{all, w.used} {
		if kept, size := trees.reachable(w.tops); size <= mostBytes {
			return kept
		}
	}
	return Trees{}
}

// reachable picks the tops, and the trees that can be found from them. The others are versions that edits replaced.
func (t Trees) reachable(tops []Hash) (found Trees, size int) {
	found = Trees{}
	for queue := slices.Clone(tops); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		data, known := t[name]
		if _, seen := found[name]; seen || !known {
			continue
		}
		found[name], size = data, size+len(data)
		eachEntry(data, len(name)/2, func(mode, _, hash []byte) {
			if Mode(mode).isFolder() {
				queue = append(queue, Hash(hex.EncodeToString(hash)))
			}
		})
	}
	return found, size
}

// eachEntry visits the entries of a tree object, and reports whether it is well formed.
func eachEntry(data []byte, hashSize int, visit func(mode, name, hash []byte)) bool {
	for len(data) > 0 { // Each is "<mode> <name>\0<hash>".
		about, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, ok := bytes.Cut(about, []byte(" "))
		if !ok || len(rest) < hashSize {
			return false
		}
		visit(mode, name, rest[:hashSize])
		data = rest[hashSize:]
	}
	return true
}

// fetch returns the bytes of a tree, or of the tree of a commit.
func (w *Writer) fetch(ctx context.Context, name Hash) (data []byte, err error) {
	for _, trees := range []Trees{w.used, w.cached} {
		if data, ok := trees[name]; ok {
			return data, nil
		}
	}
	if w.reader == nil {
		// Not through the private directory, which may not exist yet.
		if w.reader, err = w.private.repo.storeGit.start(ctx, "cat-file", "--batch"); err != nil {
			return nil, err
		}
	}
	_, _ = io.WriteString(w.reader.session.In, string(name)+"^{tree}\n") // A failed write shows in the answer.
	err = w.reader.nextObject(func(content *io.LimitedReader) (err error) {
		if content == nil {
			return fmt.Errorf("%w %s", ErrMissingObject, name)
		}
		data = make([]byte, content.N)
		_, err = io.ReadFull(content, data)
		return err
	})
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = cmp.Or(w.reader.wait(), err)
	}
	return data, err
}

// store writes a tree.
func (w *Writer) store(data []byte) Hash {
	hash := w.loose.add("tree", data)
	w.used[hash] = data
	return hash
}

// read returns a tree, or the tree of a commit. The caller must not change it.
func (w *Writer) read(ctx context.Context, name Hash) (folder, error) {
	if known, ok := w.folders[name]; ok || name == "" {
		return known, nil
	}
	data, err := w.fetch(ctx, name)
	if err != nil {
		return nil, err
	}
	w.used[name] = data
	entries := folder{}
	if !eachEntry(data, len(name)/2, func(mode, base, hash []byte) {
		entries[string(base)] = Entry{Mode: Mode(mode), Hash: Hash(hex.EncodeToString(hash))}
	}) {
		return nil, fmt.Errorf("tree %s is damaged", name)
	}
	w.folders[name] = entries
	return entries, nil
}

// CachedFiles names the files right in a tree, if that is cached, and otherwise none. It starts no process.
func (w *Writer) CachedFiles(tree Hash) map[string]bool {
	data := w.used[tree]
	if data == nil {
		data = w.cached[tree]
	}
	files := map[string]bool{}
	eachEntry(data, len(tree)/2, func(mode, name, _ []byte) { files[string(name)] = Mode(mode).IsFile() })
	return files
}

// find returns one entry of a tree, or of the tree of a commit. The first time, it does not parse the others.
func (w *Writer) find(ctx context.Context, tree Hash, name string) (found Entry, err error) {
	if _, again := w.used[tree]; again || tree == "" {
		entries, err := w.read(ctx, tree)
		return entries[name], err
	}
	data, err := w.fetch(ctx, tree)
	if err != nil {
		return Entry{}, err
	}
	if !eachEntry(data, len(tree)/2, func(mode, base, hash []byte) {
		if string(base) == name {
			found = Entry{Mode: Mode(mode), Hash: Hash(hex.EncodeToString(hash))}
		}
	}) {
		return Entry{}, fmt.Errorf("tree %s is damaged", tree)
	}
	w.used[tree] = data
	return found, nil
}

// ListAt visits a commit's files at or below a path, until visit returns false.
func (w *Writer) ListAt(ctx context.Context, commit Hash, path Path, visit func(Path, Entry) bool) error {
	at := Entry{Mode: folderMode, Hash: commit}
	for name := range strings.SplitSeq(string(path), "/") {
		if !at.Mode.isFolder() {
			return nil
		}
		var err error
		if at, err = w.find(ctx, at.Hash, name); err != nil {
			return err
		}
	}
	for queue := []TreeFile{{Path: path, Entry: at}}; at.Exists() && len(queue) > 0; queue = queue[1:] {
		if file := queue[0]; !file.Mode.isFolder() {
			if !visit(file.Path, file.Entry) {
				return nil
			}
			continue
		}
		entries, err := w.read(ctx, queue[0].Hash)
		if err != nil {
			return err
		}
		for name, entry := range entries {
			queue = append(queue, TreeFile{Path: queue[0].Path + "/" + Path(name), Entry: entry})
		}
	}
	return nil
}

// Spellings returns the paths of a commit's files and folders that have the SameName as this one.
func (w *Writer) Spellings(ctx context.Context, commit Hash, path Path) (spellings []Path, err error) {
	matches := []TreeFile{{Entry: Entry{Mode: folderMode, Hash: commit}}}
	for wanted := range strings.SplitSeq(string(path), "/") {
		var below []TreeFile
		for _, parent := range slices.DeleteFunc(matches, func(f TreeFile) bool { return !f.Mode.isFolder() }) {
			entries, err := w.read(ctx, parent.Hash)
			if err != nil {
				return nil, err
			}
			for name, entry := range entries {
				if SameName(name, wanted) {
					below = append(below, TreeFile{Path: parent.Path + "/" + Path(name), Entry: entry})
				}
			}
		}
		matches = below
	}
	for _, match := range matches {
		spellings = append(spellings, match.Path[1:])
	}
	slices.Sort(spellings)
	return spellings, nil
}

// edit applies the edits to a tree, or to a commit's tree. The first prefix bytes of each edit's path name the tree
// itself. It reads only the folders on the way to an edit, so its cost does not grow with the tree.
func (w *Writer) edit(ctx context.Context, tree Hash, edits []Difference, prefix int) ([]byte, error) {
	if tree != "" && len(edits) == 1 && edits[0].New.Exists() {
		if data, err := w.replaceHash(ctx, tree, edits[0], prefix); data != nil || err != nil {
			return data, err
		}
	}
	old, err := w.read(ctx, tree)
	if err != nil {
		return nil, err
	}
	entries, below := folder{}, map[string][]Difference{}
	maps.Copy(entries, old)
	for i := 0; i < len(edits); i++ {
		edit := edits[i]
		switch name, _, deeper := strings.Cut(string(edit.Path[prefix:]), "/"); {
		case deeper:
			run := leadingWithin(edits[i:], edit.Path[:prefix+len(name)+1])
			i += len(run) - 1
			if below[name] != nil { // The edits are not sorted.
				run = append(below[name], run...)
			}
			below[name] = run
		case edit.New.Exists():
			entries[name] = edit.New
		case !entries[name].Mode.isFolder():
			delete(entries, name)
		}
	}
	for name, edits := range below {
		var subtree Hash
		if old[name].Mode.isFolder() {
			subtree = old[name].Hash
		}
		inside, err := w.edit(ctx, subtree, edits, prefix+len(name)+1)
		if err != nil {
			return nil, err
		}
		if len(inside) > 0 {
			entries[name] = Entry{Mode: folderMode, Hash: w.store(inside)}
		} else if entries[name].Mode.isFolder() { // Otherwise a file has taken the folder's name.
			delete(entries, name)
		}
	}
	return entries.encode(), nil
}

// replaceHash is edit for the usual case, in which one entry changes its hash and nothing else, so that the tree need
// not be parsed and sorted. In any other case it returns nil.
func (w *Writer) replaceHash(ctx context.Context, tree Hash, edit Difference, prefix int) ([]byte, error) {
	old, err := w.fetch(ctx, tree)
	if err != nil {
		return nil, err
	}
	w.used[tree] = old
	name, _, deeper := strings.Cut(string(edit.Path[prefix:]), "/")
	replacement := edit.New
	if deeper {
		replacement.Mode = folderMode
	}
	data, hashInData := slices.Clone(old), []byte(nil)
	wellFormed := eachEntry(data, len(tree)/2, func(mode, base, hash []byte) {
		if string(base) == name && Mode(mode) == replacement.Mode {
			hashInData = hash
		}
	})
	if !wellFormed || hashInData == nil {
		return nil, nil
	}
	if deeper {
		inside, err := w.edit(ctx, Hash(hex.EncodeToString(hashInData)), []Difference{edit}, prefix+len(name)+1)
		if err != nil {
			return nil, err
		}
		replacement.Hash = w.store(inside)
	}
	if len(replacement.Hash) != len(tree) {
		return nil, fmt.Errorf("%s is no object name of this repository", replacement.Hash)
	}
	_, err = hex.Decode(hashInData, []byte(replacement.Hash))
	return data, err
}

func (f folder) encode() (data []byte) {
	// Git sorts a folder as if its name ended in a slash.
	keys := make([]string, 0, len(f))
	for name, entry := range f {
		if entry.Mode.isFolder() {
			name += "/"
		}
		keys = append(keys, name)
	}
	slices.Sort(keys)
	for _, key := range keys {
		name := strings.TrimSuffix(key, "/")
		data = append(data, f[name].Mode...)
		data = append(data, ' ')
		data = append(data, name...)
		data = append(data, 0)
		data, _ = hex.AppendDecode(data, []byte(f[name].Hash))
	}
	return data
}

// leadingWithin returns the first edits, as long as their paths have the prefix. It copies none, as there may be many.
func leadingWithin(edits []Difference, prefix Path) []Difference {
	n := 0
	for n < len(edits) && strings.HasPrefix(string(edits[n].Path), string(prefix)) {
		n++
	}
	return edits[:n:n]
}
