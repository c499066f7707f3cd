package recorder

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"timemachine/gitexec"
)

// fuseRemembers is how long Linux trusts a name that it has looked up on a FUSE mount, by default, and a little more.
const fuseRemembers = 1050 * time.Millisecond

// awaitForgotten waits if the hook has looked at a file under another spelling than the disk's, on a FUSE mount. Linux
// would go on finding the file under that spelling after its deletion, so that `rm a.TXT; echo >A.txt` would fail.
func awaitForgotten(ctx context.Context, paths []string) {
	onFUSE, speller := map[string]bool{}, gitexec.Speller{}
	if slices.ContainsFunc(paths, func(path string) bool {
		dir := filepath.Dir(path)
		if _, known := onFUSE[dir]; !known {
			onFUSE[dir] = isOnFUSE(dir)
		}
		return onFUSE[dir] && speller.Path(path) != path
	}) {
		select {
		case <-time.After(fuseRemembers):
		case <-ctx.Done():
		}
	}
}

// isOnFUSE goes by the nearest folder that exists.
func isOnFUSE(dir string) bool {
	var fs unix.Statfs_t
	for unix.Statfs(dir, &fs) != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return fs.Type == unix.FUSE_SUPER_MAGIC
}
