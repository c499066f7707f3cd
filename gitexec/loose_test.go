package gitexec

import (
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
)

// A git gc that meets a tree before its blob can die, calling the blob corrupt.
func TestObjectsAppearInTheOrderOfTheirAdding(t *testing.T) {
	repo := &Repo{StoreGitDir: t.TempDir()}
	store := newLoose(repo, "sha1")
	store.dir = repo.StoreGitDir
	path := func(hash Hash) string { return filepath.Join(store.dir, string(hash[:2]), string(hash[2:])) }
	slow := path(store.add("blob", bytes.Repeat([]byte(rand.Text()), 1<<20)))
	quick := path(store.add("tree", nil))
	ended := make(chan error, 1)
	go func() { ended <- store.wait() }()
	for !exists(quick) && len(ended) == 0 {
	}
	if !exists(slow) {
		t.Error("the later object was there before the earlier")
	}
	if err := <-ended; err != nil || !exists(quick) {
		t.Errorf("the later object was not stored: %v", err)
	}
}

func TestNoObjectAppearsAfterOneThatFailed(t *testing.T) {
	store := newLoose(&Repo{}, "sha1")
	store.dir = t.TempDir()
	const emptyBlobsFolder = "e6"
	if err := os.WriteFile(filepath.Join(store.dir, emptyBlobsFolder), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	store.add("blob", nil)
	store.add("tree", nil)
	if err := store.wait(); err == nil {
		t.Error("an object was stored below a file")
	}
	if left, _ := filepath.Glob(filepath.Join(store.dir, "*", "*")); len(left) > 0 {
		t.Errorf("%q came after it", left)
	}
}
