package snapshot

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"io"
	"os"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/store"
	"timemachine/plugin/watch"
)

// cacheVersion changes whenever the meaning of the cache does; one of another version is dropped.
const cacheVersion = 3

// cache is what one scan leaves for the next. Lost, stale or damaged, it is rebuilt.
type cache struct {
	Version int
	Seed    seed

	// Last is this working tree's newest snapshot, and Kept are all of its ids, oldest first.
	Last *Snapshot
	Kept []ID
	// LastTime is the time in Last's commit, and Recent are the latest objects that were stored loose.
	LastTime time.Time
	Recent   []gitexec.LooseObject
	// Latest is where refs/timemachine/latest was. If it has moved, someone else wrote refs.
	Latest  gitexec.Hash
	Highest ID
	// LastNested is the newest snapshot that has a ref for nested files.
	LastNested ID
	// Taken counts the snapshots since the cache was made, and Budget their bytes today.
	Taken  int
	Budget budget
	// Head is where HEAD was. It and the above hold while the files of those refs are the same.
	Head                gitexec.Hash
	HeadFiles, OwnFiles string

	// Listing is what a scan would have listed at the cursor. Both are kept only while a watcher answers.
	Cursor  watch.Cursor
	Listing *gitexec.Status

	// Overlay is every path at which Last may differ from its HEAD. It is nil when that is not known.
	Overlay overlay
	// Trees are those around the latest edits.
	Trees gitexec.Trees
	// Policy sums up the settings under which Overlay was judged.
	Policy string
}

// CachePath is the file that Count reads.
func CachePath(s *store.Store) string { return s.WorktreePath("cache") }

// Count is how many snapshots the working tree had after its last one. It starts no process.
func Count(s *store.Store) int { return len(loadCache(s).Kept) }

func loadCache(s *store.Store) *cache {
	content, _ := os.ReadFile(CachePath(s))
	if end := len(content) - crc32.Size; end > 0 && binary.BigEndian.Uint32(content[end:]) == crc32.ChecksumIEEE(content[:end]) {
		var c cache
		if gob.NewDecoder(bytes.NewReader(content[:end])).Decode(&c) == nil && c.Version == cacheVersion {
			return &c
		}
	}
	return &cache{Version: cacheVersion}
}

func (k *Keeper) saveCache(c *cache) error {
	return store.WriteCache(CachePath(k.Store), func(w io.Writer) error {
		sum := crc32.NewIEEE()
		if err := gob.NewEncoder(io.MultiWriter(w, sum)).Encode(c); err != nil {
			return err
		}
		return binary.Write(w, binary.BigEndian, sum.Sum32())
	})
}
