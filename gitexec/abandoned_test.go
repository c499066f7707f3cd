package gitexec

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestRefLocksAreRemovedOnlyOnceAbandoned(t *testing.T) {
	const own, never = "refs/timemachine-dropped/guard", time.Hour
	for name, c := range map[string]struct {
		ref                string
		age, heldFor, wait time.Duration
		stolen             bool
	}{
		"a git gc's":              {ref: own, heldFor: time.Second, wait: time.Second},
		"an old one":              {ref: own, age: time.Minute, heldFor: never, stolen: true},
		"a killed git's":          {ref: own, heldFor: never, wait: maxRefLockAge, stolen: true},
		"from before a time jump": {ref: own, age: -time.Hour, heldFor: never, wait: maxRefLockAge, stolen: true},
		"on the user's branch":    {ref: "refs/heads/main", age: time.Minute, heldFor: never},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				repo, began := &Repo{StoreGitDir: t.TempDir()}, time.Now()
				lock := filepath.Join(repo.StoreGitDir, c.ref+".lock")
				if err := errors.Join(os.MkdirAll(filepath.Dir(lock), 0o700), os.WriteFile(lock, nil, 0o600), os.Chtimes(lock, began, began.Add(-c.age))); err != nil {
					t.Fatal(err)
				}
				released := make(chan error)
				time.AfterFunc(c.heldFor, func() { released <- os.Remove(lock) })
				repo.RefStore().awaitRefLocks([]string{c.ref})
				if waited := time.Since(began).Round(100 * time.Millisecond); waited != c.wait {
					t.Errorf("waited %v on the test's clock, want %v", waited, c.wait)
				}
				if stolen := <-released != nil; stolen != c.stolen {
					t.Errorf("removed: %v, want %v", stolen, c.stolen)
				}
			})
		})
	}
}
