package gitexec

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// No object or ref gets its name before its bytes are on disk, or a loss of power could leave it empty. Git syncs one
// ref after another, and only once their objects are there, so a snapshot would wait for the disk three times or more.
//
// Here those waits overlap. While the objects are being synced, git prepares the transaction, which writes each ref's
// lock file. Those are synced together. Once the objects have their names, git commits, which renames the lock files.

// errNeedsGitsSync reports a transaction that has changed no ref, and may work if git syncs for itself.
var errNeedsGitsSync = errors.New("git update-ref: the transaction was not prepared as expected")

// withoutRefSync returns a git for commitOverlapped, if there can be one. A reftable is written only at the commit.
func (rs RefStore) withoutRefSync(g git) (_ git, ok bool) {
	if runtime.GOOS != "linux" || exists(filepath.Join(rs.repo.StoreGitDir, "reftable")) {
		return g, false
	}
	if err := os.Mkdir(rs.incomingDir(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return g, false
	}
	rs.clearIncoming()
	return g.withConfig("core.fsync=none").withEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + Quote(rs.incomingDir())), true
}

// commitOverlapped is commitInTurn for a git that syncs nothing.
func (rs RefStore) commitOverlapped(w *refWriter, objects *Writer, updates []RefUpdate) (mayHoldLocks bool, err error) {
	var storing *backgroundStore
	if objects != nil {
		storing = objects.storing
	}
	defer rs.askToPrepare(w, storing, updates)()
	release, err := rs.awaitPrepared(w, updates)
	defer release()
	if objects != nil {
		err = cmp.Or(objects.Flush(), err)
	}
	if err == nil && w.send("", "commit") {
		return false, nil
	}
	gitErr := w.wait() // At the end of its input, git takes back what it has prepared.
	if gitErr != nil && exitCode(gitErr) <= 0 {
		return true, gitErr
	}
	return false, cmp.Or(err, gitErr, errNoAnswer)
}

// askToPrepare does not wait for git. Storing may be nil. The caller calls unlink once the transaction is over.
func (rs RefStore) askToPrepare(w *refWriter, storing *backgroundStore, updates []RefUpdate) (unlink func()) {
	unlink, linked := rs.linkIncoming(storing)
	if !linked { // The commits have their names by now, or the file system has no hard links.
		<-storing.done
	}
	w.ask(commands(updates), "prepare")
	return unlink
}

// awaitPrepared leaves a transaction that needs only its objects and its commit. The caller calls release once it is
// over.
func (rs RefStore) awaitPrepared(w *refWriter, updates []RefUpdate) (release func(), err error) {
	release = rs.holdReplaced(updates)
	if !w.await("prepare") {
		return release, errNeedsGitsSync
	}
	return release, rs.syncPrepared(updates)
}

// syncPrepared syncs the files that git has written for a transaction that is prepared.
func (rs RefStore) syncPrepared(updates []RefUpdate) error {
	paths, known := rs.preparedFiles(updates)
	var files []*os.File
	for _, path := range paths {
		if file, err := OpenPlain(path); err == nil {
			files = append(files, file)
		}
	}
	if err := errors.Join(startSyncs(files)()...); err != nil || known && len(files) == len(paths) {
		return err
	}
	return errNeedsGitsSync
}

// preparedFiles lists those files. Known is false if git may have written another.
func (rs RefStore) preparedFiles(updates []RefUpdate) (paths []string, known bool) {
	var deleted []string
	for _, update := range updates {
		if update.Hash == "" {
			deleted = append(deleted, update.Name)
		} else {
			paths = append(paths, filepath.Join(rs.repo.StoreGitDir, update.Name+".lock"))
		}
	}
	if len(deleted) == 0 {
		return paths, true
	}
	// Deleting a packed ref rewrites the file that has the user's refs too. Git follows a link to that file.
	packedPath, err := filepath.EvalSymlinks(filepath.Join(rs.repo.StoreGitDir, "packed-refs"))
	if err != nil {
		return paths, errors.Is(err, fs.ErrNotExist)
	} else if exists(packedPath + ".new") {
		return append(paths, packedPath+".new"), true
	}
	packed := readPackedRefs(rs.repo.StoreGitDir)
	isPacked := func(name string) bool { return packed.under(name) != nil }
	return paths, packed.stamp != nil || !slices.ContainsFunc(deleted, isPacked)
}

// holdReplaced keeps the refs' old files open until release, which does not wait. Freeing a file's space can take as
// long as a sync, and falls to whoever lets go of it last.
func (rs RefStore) holdReplaced(updates []RefUpdate) (release func()) {
	const most = 8
	var files []*os.File
	for _, update := range updates[:min(most, len(updates))] {
		if file, err := OpenPlain(filepath.Join(rs.repo.StoreGitDir, update.Name)); err == nil {
			files = append(files, file)
		}
	}
	return func() {
		for _, file := range files {
			go func() { _ = file.Close() }()
		}
	}
}
