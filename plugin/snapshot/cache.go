package snapshot

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"io"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/internal/predecode"
	"timemachine/plugin/store"
	"timemachine/plugin/watch"
)

// cacheVersion changes whenever the meaning of the cache does. A cache of another version is dropped.
const cacheVersion = 4

// cache is what one scan leaves for the next. It is rebuilt if it is lost, stale or damaged. Gob stores its fields
// by name, so renaming one needs a new cacheVersion.
type cache struct {
	Version int
	// Seed describes the private index.
	Seed indexState

	// Last is this working tree's newest snapshot. Kept are the ids of all its snapshots, oldest first.
	Last *Snapshot
	Kept []ID
	// LastTime is the time in Last's commit. Recent are the latest objects that were stored loose.
	LastTime time.Time
	Recent   []gitexec.LooseObject
	// Latest is where refs/timemachine/latest was. If it has moved, someone else wrote refs.
	Latest  gitexec.Hash
	Highest ID
	// LastNested is the newest snapshot that has a ref for nested files.
	LastNested ID
	// Taken counts the snapshots since the cache was made. Budget counts the bytes stored today.
	Taken  int
	Budget budget
	// Head is where HEAD was. HeadFiles and OwnFiles are fingerprints of the files behind HEAD and tm's refs. While
	// they match, what the cache knows of those refs is still true.
	Head                gitexec.Hash
	HeadFiles, OwnFiles string

	// Listing is what a scan would have listed at the watcher's Cursor. Both are kept only while a watcher answers.
	Cursor  watch.Cursor
	Listing *gitexec.Status

	// HasIgnored says that the side store has been told of ignored files.
	HasIgnored bool
	// SideInStep says that it has taken in the watcher's events up to the Cursor.
	SideInStep bool

	// Overlay is every path at which Last may differ from its HEAD. It is nil when that is not known. Most files
	// of nested repositories are not in it, but in their tables.
	Overlay overlay
	Nested  nestedCache
	// Trees caches the tree objects around the latest edits.
	Trees gitexec.Trees
	// Policy sums up the settings under which Overlay was classified.
	Policy string
}

// CachePath is the file that Count reads.
func CachePath(s *store.Store) string { return s.WorktreePath("cache") }

// Count is how many snapshots the working tree had after its last one. It starts no process.
func Count(s *store.Store) int { return len(loadCache(s).Kept) }

var caches = predecode.Decoder[cache]{Decode: decodeCache}

// PrepareCache decodes the cache for this process's next snapshots.
func PrepareCache(s *store.Store, snapshots int) { caches.Prepare(CachePath(s), snapshots) }

func loadCache(s *store.Store) *cache { return caches.Read(CachePath(s)) }

func decodeCache(content []byte) *cache {
	end := len(content) - crc32.Size
	if end > 0 && binary.BigEndian.Uint32(content[end:]) == crc32.ChecksumIEEE(content[:end]) {
		var c cache
		if gob.NewDecoder(bytes.NewReader(content[:end])).Decode(&c) == nil && c.Version == cacheVersion {
			return &c
		}
	}
	return &cache{Version: cacheVersion}
}

func (s *shared) saveCache(c *cache) error {
	return store.RewriteCache(CachePath(s.Store), func(w io.Writer) error {
		sum := crc32.NewIEEE()
		if err := gob.NewEncoder(io.MultiWriter(w, sum)).Encode(c); err != nil {
			return err
		}
		return binary.Write(w, binary.BigEndian, sum.Sum32())
	})
}
