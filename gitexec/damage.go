package gitexec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// ErrDamagedObject reports an object whose content does not match its hash.
var ErrDamagedObject = errors.New("damaged object")

// CheckBlobs reads each blob whole. It returns the bad ones, each with ErrMissingObject or ErrDamagedObject.
func (o Objects) CheckBlobs(ctx context.Context, format ObjectFormat, blobs []Hash) (map[Hash]error, error) {
	unsound := map[Hash]error{}
	// Git stops at an object that it cannot unpack, so the reading starts again after it.
	for len(blobs) > 0 {
		done := 0
		err := o.Read(ctx, blobs, func(i int, content *io.LimitedReader) error {
			if content == nil {
				unsound[blobs[i]] = ErrMissingObject
			} else if hash, err := format.HashBlob(content, content.N); err != nil {
				return errors.Join(io.ErrUnexpectedEOF, err)
			} else if hash != blobs[i] {
				unsound[blobs[i]] = ErrDamagedObject
			}
			done = i + 1
			return nil
		})
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil && done < len(blobs) {
			unsound[blobs[done]] = ErrDamagedObject
			done++
		}
		blobs = blobs[done:]
	}
	return unsound, nil
}

// LooseObject is an object that was stored as a file of its own, and the size of that file.
type LooseObject struct {
	Hash Hash
	Size int64
}

func (o Objects) loosePath(hash Hash) string {
	return filepath.Join(o.repo.StoreGitDir, "objects", string(hash[:2]), string(hash[2:]))
}

// Loose returns the size of an object's loose file, or -1 if it has none. It starts no process.
func (o Objects) Loose(hash Hash) LooseObject {
	info, err := os.Lstat(o.loosePath(hash))
	if err != nil {
		return LooseObject{Hash: hash, Size: -1}
	}
	return LooseObject{Hash: hash, Size: info.Size()}
}

// RemoveEmpty removes the objects that a crash has left as empty files, and returns their hashes. While such a file
// is there, git does not write the object again.
func (o Objects) RemoveEmpty() (removed []Hash) {
	for dir := range fanOut {
		for _, hash := range o.looseIn(fmt.Sprintf("%02x", dir)) {
			if o.Loose(hash).Size == 0 && os.Remove(o.loosePath(hash)) == nil {
				removed = append(removed, hash)
			}
		}
	}
	return removed
}
