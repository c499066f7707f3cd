package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	syncCall   = regexp.MustCompile(`fsync\(\d+<(.*)>\)`)
	renameCall = regexp.MustCompile(`rename\w*\(.*?"(.*?)", .*?"(.*?)"`)
	objectName = regexp.MustCompile(`/objects/[0-9a-f]{2}/[0-9a-f]+$`)
	refName    = regexp.MustCompile(`/refs/timemachine|/packed-refs$`)
)

// A loss of power must not leave an object or a ref that has a name and no bytes, or a ref without its objects.
func TestNothingIsNamedBeforeItIsSynced(t *testing.T) {
	t.Parallel()
	if out, err := exec.Command("strace", "-z", "-o", os.DevNull, "true").CombinedOutput(); err != nil {
		t.Skipf("this needs strace: %v: %s", err, out)
	} else if os.Getenv("GIT_DEFAULT_REF_FORMAT") == "reftable" {
		t.Skip("git syncs a reftable itself")
	}
	const packed = `git config timemachine.keep 1; git pack-refs --all;`
	for name, c := range map[string]struct {
		setUp string
		refs  int
	}{
		"plain":                 {"", 2},
		"a nested repository":   {"git init -q inner; echo in >inner/f; git -C inner add f; git -C inner commit -qm f", 3},
		"a loose ref pruned":    {"git config timemachine.keep 1", 2},
		"a packed ref pruned":   {packed, 3},
		"linked packed refs":    {packed + "mv .git/packed-refs ..; ln -s ../../packed-refs .git", 3},
		"no room for the links": {"rm -r .git/timemachine/incoming; touch .git/timemachine/incoming", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			work := t.TempDir()
			dir, err := scratchRepo(work, scratchEnv(work))
			orDie(err)
			script := `git config timemachine.server false; echo 1 >b; tm hook </dev/null
				` + c.setUp + `
				mkdir d; echo 2 >d/c
				strace -fzy -s 999 -e trace=fsync,/^rename,/^open,/^unlink -o ../calls tm hook </dev/null; git show timemachine/latest:d/c`
			cmd := exec.Command("sh", "-ec", script)
			cmd.Dir, cmd.Env = dir, scratchEnv(work)
			if out, err := cmd.CombinedOutput(); err != nil || string(out) != "2\n" {
				t.Fatalf("%v: %s", err, out)
			}
			calls, err := os.ReadFile(work + "/calls")
			orDie(err)
			if objects, refs := checkOrderOfSyncs(t, string(calls)); objects < 4 || refs != c.refs {
				t.Errorf("%d objects and %d refs were named, want at least 4, and %d:\n%s", objects, refs, c.refs, calls)
			}
		})
	}
}

// checkOrderOfSyncs reads strace's lines, and counts the files that got their names.
func checkOrderOfSyncs(t *testing.T, calls string) (objects, refs int) {
	synced, packedLocked := map[string]bool{}, false
	// With -z, strace prints a call once it has succeeded, but may break its line after the arguments.
	for call := range strings.Lines(strings.ReplaceAll(calls, " <unfinished ...>\n", "")) {
		if strings.Contains(call, `packed-refs.lock"`) {
			packedLocked = strings.Contains(call, "O_CREAT")
		}
		if file := syncCall.FindStringSubmatch(call); file != nil {
			if packedLocked && filepath.Base(file[1]) != "packed-refs.new" {
				t.Errorf("the user's git could not delete a ref while %s was synced", file[1])
			}
			synced[filepath.Base(filepath.Dir(file[1]))+"/"+filepath.Base(file[1])] = true
		}
		names := renameCall.FindStringSubmatch(call)
		switch {
		case names == nil:
			continue
		case refName.MatchString(names[2]):
			refs++
		case !objectName.MatchString(names[2]):
			continue
		case refs > 0:
			t.Errorf("%s was named after a ref", names[2])
		default:
			objects++
		}
		from, _ := filepath.EvalSymlinks(filepath.Dir(names[1]))
		if !synced[filepath.Base(from)+"/"+filepath.Base(names[1])] {
			t.Errorf("%s was named before it was synced:\n%s", names[2], calls)
		}
	}
	return objects, refs
}
