package gitexec

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// scratchRepo is a new repository with a home folder of its own. Its sh runs a script there, and returns the output.
func scratchRepo(t *testing.T) (repo *Repo, sh func(string) string) {
	dir := t.TempDir()
	for name, value := range map[string]string{
		"HOME": t.TempDir(), "XDG_CONFIG_HOME": "", "GIT_CONFIG_NOSYSTEM": "1", "GIT_DEFAULT_REF_FORMAT": "files",
		"GIT_DEFAULT_HASH": "sha1",
	} {
		t.Setenv(name, value)
	}
	sh = func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	sh("git init -q; mkdir .git/timemachine")
	repo, err := Find(dir, nil)
	must(t, err)
	return repo, sh
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startCommit(t *testing.T, repo *Repo) (*Writer, Hash) {
	w := repo.Private(t.TempDir()).NewWriter("sha1")
	t.Cleanup(w.Close)
	commit, _, err := w.StartCommit(t.Context(), CommitRequest{Message: t.Name() + "\n", Time: time.Now()})
	must(t, err)
	return w, commit
}

func TestOnlyTheWantedTransactionIsCommitted(t *testing.T) {
	const guessed, other = "refs/timemachine/guessed", "refs/timemachine/other"
	for name, c := range map[string]struct {
		late   bool
		wanted []string
	}{
		"as guessed":      {wanted: []string{guessed}},
		"one more":        {wanted: []string{guessed, other}},
		"another":         {wanted: []string{other}},
		"none":            {},
		"late as guessed": {late: true, wanted: []string{guessed}},
	} {
		t.Run(name, func(t *testing.T) {
			repo, sh := scratchRepo(t)
			tx, err := repo.RefStore().Begin(t.Context())
			must(t, err)
			w, commit := startCommit(t, repo)
			must(t, w.FlushInBackground())
			tx.PrepareAhead(w, RefUpdate{Ref: Ref{Name: guessed, Hash: commit}, Create: true})
			if c.late { // Git lets go of its lock unasked.
				<-tx.ahead.done
				if refs := sh("find .git/refs -type f"); refs != "" {
					t.Errorf("before it was wanted, there was %s", refs)
				}
			}
			var updates []RefUpdate
			for _, ref := range c.wanted {
				updates = append(updates, RefUpdate{Ref: Ref{Name: ref, Hash: commit}, Create: true})
			}
			if len(updates) > 0 {
				must(t, tx.CommitAfter(w, updates...))
			}
			tx.Abandon()
			must(t, w.Flush())
			got := sh("git fsck --no-dangling 2>/dev/null; cd .git; find refs timemachine/incoming -type f | sort")
			if want := strings.Join(c.wanted, "\n"); got != want {
				t.Errorf("the refs, locks and links are %q, want %q", got, want)
			}
		})
	}
}

func TestTheNextTransactionRemovesALinkThatAKillHasLeft(t *testing.T) {
	repo, sh := scratchRepo(t)
	sh("mkdir -p .git/timemachine/incoming/ab; touch .git/timemachine/incoming/ab/cdef")
	tx, err := repo.RefStore().Begin(t.Context())
	must(t, err)
	tx.Abandon()
	if left := sh("find .git/timemachine/incoming -type f"); left != "" {
		t.Errorf("%s is still there", left)
	}
}

func TestClearingIncomingFollowsNoSymlink(t *testing.T) {
	for _, link := range []string{"mkdir incoming; ln -s ../../../mine/sub incoming/ab", "ln -s ../../mine incoming"} {
		repo, sh := scratchRepo(t)
		sh("mkdir -p mine/sub; echo kept >mine/sub/file; cd .git/timemachine; " + link)
		repo.RefStore().clearIncoming()
		if left := sh("find mine -type f"); left != "mine/sub/file" {
			t.Errorf("after %s, the user's files are %q", link, left)
		}
	}
}

func TestSpareFilesAreSeenOnlyAsObjects(t *testing.T) {
	repo, sh := scratchRepo(t)
	sh("chmod 750 .git/objects")
	t.Cleanup(DropSpareFiles)
	repo.Objects().MakeSpareFiles()
	if len(spareFiles.files) == 0 {
		t.Skip("this file system has no files without a name")
	} else if seen := sh("find .git/objects -type f"); seen != "" {
		t.Errorf("a spare file is seen as %s", seen)
	}
	spare, err := spareFiles.files[1].Stat() // The first is for the tree.
	must(t, err)
	w, commit := startCommit(t, repo)
	must(t, w.Flush())
	stored, err := os.Stat(filepath.Join(repo.GitDir, "objects", string(commit[:2]), string(commit[2:])))
	must(t, err)
	if !os.SameFile(spare, stored) || stored.Mode() != 0o440 {
		t.Errorf("the commit has mode %v; in a spare file: %v", stored.Mode(), os.SameFile(spare, stored))
	}

	// Another repository at the same path gets files of its own.
	left := len(spareFiles.files)
	sh("git cat-file commit " + string(commit) + "; mv .git old; git init -q")
	w, commit = startCommit(t, repo)
	must(t, w.Flush())
	if sh("git cat-file commit " + string(commit)); len(spareFiles.files) != left {
		t.Error("the files of the earlier repository were used")
	}
}
