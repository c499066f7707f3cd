package gitexec

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"math"
	"os"
	"sync"
)

// Incompressible reports whether samples from all over a large content hardly shrink, as with media and archives.
func Incompressible(content io.ReaderAt, size int64) bool {
	const samples, sampleSize = 8, 8 << 10
	var deflated bytes.Buffer
	deflater, _ := flate.NewWriter(&deflated, flate.BestSpeed) // The level is valid.
	for i := range int64(samples) {
		middle := size / samples * i
		if _, err := io.CopyN(deflater, io.NewSectionReader(content, middle, sampleSize), sampleSize); err != nil {
			return false
		}
	}
	return deflater.Close() == nil && deflated.Len() > samples*sampleSize*95/100
}

// ErrReadingContent marks an error of StoredBlob that is the content's fault, and not the store's.
var ErrReadingContent = errors.New("cannot read the file")

// StoredBlob streams the next size bytes of content into a loose object, without compressing them. For content that is
// Incompressible, trying would take nearly all of the time.
func (w *Writer) StoredBlob(ctx context.Context, content io.Reader, size int64) (Hash, error) {
	l := w.loose
	if err := l.background.wait(); err != nil {
		return "", err
	}
	file, err := l.create()
	if err != nil {
		return "", err
	}
	header := fmt.Appendf(nil, "blob %d\x00", size)
	hash, err := l.writeStored(ctx, file, io.MultiReader(bytes.NewReader(header), content), int64(len(header))+size)
	if err != nil {
		_, _ = file.Close(), os.Remove(file.Name())
		return "", err
	}
	l.added, l.unnamed = append(l.added, hash), append(l.unnamed, unnamedObject{File: file, hash: hash})
	return hash, l.wait()
}

// writeStored writes an object as a zlib stream of uncompressed blocks (RFC 1951, 3.2.4), and hashes it meanwhile.
func (l *loose) writeStored(ctx context.Context, to io.Writer, object io.Reader, size int64) (Hash, error) {
	const block, blocks, blockHeader = math.MaxUint16, 4, 5
	sum, check := l.format.newHash(), adler32.New()
	data, out := make([]byte, blocks*block), append(make([]byte, 0, blocks*(block+blockHeader)+8), 0x78, 0x01)
	for ; size > 0; out = out[:0] {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		chunk := data[:min(size, int64(len(data)))]
		if _, err := io.ReadFull(object, chunk); err != nil {
			return "", fmt.Errorf("%w: %w", ErrReadingContent, err)
		}
		var hashing sync.WaitGroup
		hashing.Go(func() { _, _ = sum.Write(chunk) })
		_, _ = check.Write(chunk)
		for rest := chunk; len(rest) > 0; {
			n, final := min(len(rest), block), byte(0)
			if size -= int64(n); size == 0 {
				final = 1
			}
			out = append(append(out, final, byte(n), byte(n>>8), ^byte(n), ^byte(n>>8)), rest[:n]...)
			rest = rest[n:]
		}
		if size == 0 {
			out = binary.BigEndian.AppendUint32(out, check.Sum32())
		}
		_, err := to.Write(out)
		if hashing.Wait(); err != nil {
			return "", err
		}
	}
	return Hash(hex.EncodeToString(sum.Sum(nil))), nil
}
