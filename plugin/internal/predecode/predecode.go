// Package predecode lets the hook server decode a cache file between events, so that the next event does not wait for
// that.
package predecode

import (
	"bytes"
	"os"
	"slices"
	"sync"
)

// Decoder reads one kind of file.
type Decoder[T any] struct {
	// Decode must depend on the content alone, and not return nil. A file that cannot be read has no content.
	Decode func(content []byte) *T

	mu sync.Mutex
	// prepared are what Decode made of content, one for each Read.
	prepared []*T
	content  []byte
}

// Prepare decodes a file for that many Reads, or for fewer if the results would hold much memory.
func (d *Decoder[T]) Prepare(path string, reads int) {
	const largest = 1 << 20
	if info, err := os.Stat(path); err != nil || info.Size() > largest {
		return
	}
	content, _ := os.ReadFile(path)
	reads = min(reads, largest/max(1, len(content)))
	d.mu.Lock()
	defer d.mu.Unlock()
	if !bytes.Equal(content, d.content) {
		d.prepared, d.content = nil, content
	}
	for len(d.prepared) < reads {
		d.prepared = append(d.prepared, d.Decode(content))
	}
}

// Read returns what the file holds now. The caller may change the result.
func (d *Decoder[T]) Read(path string) *T {
	content, _ := os.ReadFile(path)
	if prepared := d.take(content); prepared != nil {
		return prepared
	}
	return d.Decode(content)
}

func (d *Decoder[T]) take(content []byte) *T {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.prepared) == 0 || !bytes.Equal(content, d.content) {
		return nil
	}
	first := d.prepared[0]
	d.prepared = slices.Delete(d.prepared, 0, 1)
	return first
}
