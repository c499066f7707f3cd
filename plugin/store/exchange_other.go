//go:build !linux

package store

import "io"

// RewriteCache is WriteCache for a file that a hook writes at every call, under a lock.
func RewriteCache(path string, fill func(io.Writer) error) error { return WriteCache(path, fill) }
