package gitexec

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// loose writes loose objects as git does: a file is whole on disk before it gets its name. A snapshot has about
// five. They take under 2 ms, while any git command takes over 6.
type loose struct {
	dir    string
	format ObjectFormat
	// background is the Repo's. The fields below may be used only after waiting for it.
	background *latestStore

	deflater *zlib.Writer
	// added lists the objects that add was given, in order.
	added []Hash
	known map[Hash]bool
	// unnamed are those that are written, and not yet synced. failed is why one could not be stored.
	unnamed []unnamedObject
	failed  error
}

// unnamedObject is an open temporary file, and the object that it holds.
type unnamedObject struct {
	*os.File
	hash     Hash
	isCommit bool
}

func newLoose(r *Repo, format ObjectFormat) *loose {
	dir := filepath.Join(r.StoreGitDir, "objects")
	return &loose{dir: dir, format: format, background: r.git.background, known: map[Hash]bool{}}
}

func (l *loose) path(hash Hash) string {
	return filepath.Join(l.dir, string(hash[:2]), string(hash[2:]))
}

// add starts to store an object, and returns its hash. Objects appear on disk in the order that they were added,
// and none appears after one that failed. A git gc can die on an object that refers to a missing one.
func (l *loose) add(kind string, data []byte) Hash {
	const mostUnnamed = 32
	if err := l.background.wait(); err != nil {
		l.failed = err
	}
	object := append(fmt.Appendf(nil, "%s %d\x00", kind, len(data)), data...)
	sum := l.format.newHash()
	sum.Write(object)
	hash := Hash(hex.EncodeToString(sum.Sum(nil)))
	if l.known[hash] {
		return hash
	}
	l.added, l.known[hash] = append(l.added, hash), true
	// If the object is there already, renew its time as git does, so that it is not pruned just now.
	path := l.path(hash)
	if l.failed != nil || readsBackAs(path, object) && os.Chtimes(path, time.Now(), time.Now()) == nil {
		return hash
	}
	var file *os.File
	if file, l.failed = l.create(); l.failed == nil {
		l.unnamed = append(l.unnamed, unnamedObject{File: file, hash: hash, isCommit: kind == "commit"})
		_, l.failed = file.Write(l.deflate(object))
	}
	if len(l.unnamed) >= mostUnnamed {
		_ = l.wait() // The next wait has the error too.
	}
	return hash
}

// wait returns once every object that was added so far is stored, or has failed.
func (l *loose) wait() error {
	_ = l.background.wait() // If those were this one's objects, it has the error too.
	return l.syncAndName()
}

// syncAndName comes only after all files are written: a sync that is under way holds up the making of the next file.
func (l *loose) syncAndName() error {
	var files []*os.File
	for _, object := range l.unnamed {
		files = append(files, object.File)
	}
	await := startSyncs(files)
	for _, object := range l.unnamed { // This is time that would be spent waiting.
		if dir := filepath.Dir(l.path(object.hash)); !exists(dir) {
			l.makeFolder(dir)
		}
	}
	failures := await()
	for i, object := range l.unnamed {
		if l.failed = cmp.Or(l.failed, failures[i]); l.failed == nil {
			l.failed = l.inFolder(filepath.Dir(l.path(object.hash)), func() error {
				return Replace(object.Name(), l.path(object.hash))
			})
		}
		if l.failed != nil {
			_ = os.Remove(object.Name())
		}
	}
	l.unnamed = nil
	return l.failed
}

// startSyncs syncs and closes the files all at once, so that the disk can serve them with one flush.
func startSyncs(files []*os.File) (await func() (failures []error)) {
	failures := make([]error, len(files))
	for _, file := range files {
		startWriting(file)
	}
	var syncing sync.WaitGroup
	for i, file := range files {
		syncing.Go(func() { failures[i] = errors.Join(Flush(file), file.Close()) })
	}
	return func() []error {
		syncing.Wait()
		return failures
	}
}

// readsBackAs reports whether the file at the path is an undamaged copy of the object.
func readsBackAs(path string, object []byte) bool {
	deflated, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	inflater, err := zlib.NewReader(bytes.NewReader(deflated))
	if err != nil {
		return false
	}
	found, err := io.ReadAll(io.LimitReader(inflater, int64(len(object))+1))
	return err == nil && bytes.Equal(found, object)
}

// deflate wraps the object in zlib, as git expects. A small object is left uncompressed until git packs it, because
// just making a compressor takes a millisecond.
func (l *loose) deflate(object []byte) []byte {
	if size := len(object); size <= math.MaxUint16 {
		// A zlib header, then one final uncompressed block (RFC 1951, 3.2.4).
		stored := []byte{0x78, 0x01, 1, byte(size), byte(size >> 8), ^byte(size), ^byte(size >> 8)}
		return binary.BigEndian.AppendUint32(append(stored, object...), adler32.Checksum(object))
	}
	if l.deflater == nil {
		l.deflater, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	}
	var deflated bytes.Buffer
	l.deflater.Reset(&deflated)
	_, _ = l.deflater.Write(object) // A buffer takes everything.
	_ = l.deflater.Close()
	return deflated.Bytes()
}

const temporaryPrefix = "tmp_obj_"

// create makes a temporary file for an object. Git's gc knows its name, and clears away what a kill leaves. All are in
// one folder, since a sync of a new file can have to write its folder too.
func (l *loose) create() (*os.File, error) {
	store, err := os.Stat(l.dir)
	if err != nil {
		return nil, err
	}
	file := takeSpareFile(l.dir, store)
	if file == nil {
		if file, err = os.CreateTemp(l.dir, temporaryPrefix); err != nil {
			return nil, err
		}
	}
	// Permissions follow those of the objects folder, as a shared repository needs. Some file systems have none.
	_ = file.Chmod(store.Mode() & 0o444)
	return file, nil
}

// inFolder does something that needs a folder of objects, and makes that if need be. A gc removes those that are empty.
func (l *loose) inFolder(dir string, do func() error) error {
	err := do()
	for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 3; tries++ {
		l.makeFolder(dir)
		err = do()
	}
	return err
}

// makeFolder leaves a failure to show where the folder is needed.
func (l *loose) makeFolder(dir string) {
	if store, err := os.Stat(l.dir); err == nil && os.Mkdir(dir, 0o700) == nil {
		_ = os.Chmod(dir, store.Mode())
	}
}
