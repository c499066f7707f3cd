package gitexec

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// spareFiles are empty files for the next loose objects in one folder. Making a file can take ten times as long as
// naming one. They have no names until they are taken, so nobody sees them, and a kill leaves nothing.
var spareFiles struct {
	sync.Mutex
	dir    string
	folder os.FileInfo
	files  []*os.File
}

// MakeSpareFiles readies the files for a usual snapshot's objects, in a process that waits for the next one.
func (o Objects) MakeSpareFiles() {
	const usual = 6
	dir := filepath.Join(o.repo.StoreGitDir, "objects")
	folder, err := os.Stat(dir)
	spareFiles.Lock()
	defer spareFiles.Unlock()
	if err != nil || dir != spareFiles.dir || !os.SameFile(folder, spareFiles.folder) {
		closeSpareFiles()
	}
	for spareFiles.dir, spareFiles.folder = dir, folder; len(spareFiles.files) < usual; {
		fd, err := unix.Open(dir, unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
		if err != nil { // Not every file system has such files.
			return
		}
		spareFiles.files = append(spareFiles.files, os.NewFile(uintptr(fd), filepath.Join(dir, temporaryPrefix+rand.Text())))
	}
}

// takeSpareFile returns a new temporary file in the folder, or nil if none is ready.
func takeSpareFile(dir string, folder os.FileInfo) *os.File {
	spareFiles.Lock()
	defer spareFiles.Unlock()
	if len(spareFiles.files) == 0 || dir != spareFiles.dir || !os.SameFile(folder, spareFiles.folder) {
		return nil
	}
	file := spareFiles.files[0]
	// It is named before it is written, since a file system need not sync a file that has no name.
	open := "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))
	if unix.Linkat(unix.AT_FDCWD, open, unix.AT_FDCWD, file.Name(), unix.AT_SYMLINK_FOLLOW) != nil {
		return nil
	}
	spareFiles.files = spareFiles.files[1:]
	return file
}

// DropSpareFiles lets go of the files, which keep their file system busy.
func DropSpareFiles() {
	spareFiles.Lock()
	defer spareFiles.Unlock()
	closeSpareFiles()
}

func closeSpareFiles() {
	for _, file := range spareFiles.files {
		_ = file.Close()
	}
	spareFiles.files = nil
}
