package effect

import (
	"path/filepath"
	"testing"

	"timemachine/gitexec"
)

func TestWhatACommandMayWrite(t *testing.T) {
	dir, err := gitexec.RealPath(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		command, path string
		may           bool
	}{
		{"go test ./...", "ideas.md", false},
		{"cd web && npm test | tail", "web/app.js", false},
		{"pytest -q >out.log", "out.log", true},
		{"go test -coverprofile=c.out ./...", "c.out", true},
		{"npx jest -u", "app.snap", true},
		{"UPDATE_GOLDEN=1 go test ./...", "x.golden", true},
		{"grep -r TODO . | head", "a", false},
		{"git status && git diff", "a", false},
		{"git checkout .", "a", true},
		{"rm -rf build", "build/x/y", true},
		{"rm -rf build", "builder", false},
		{"cd src; rm *.o", "src/a.o", true},
		{"rm $FILE", "a", true},
		{"echo $(make)", "a", true},
		{"find . -delete", "a", true},
		{"sed -i.bak s/a/b/ a", "a.bak", true},
		{"make", "a", true},
	} {
		if got := OfCommand(c.command, dir).Includes(filepath.Join(dir, c.path), false); got != c.may {
			t.Errorf("%q may write %s: %v, want %v", c.command, c.path, got, c.may)
		}
	}
}

func TestOnlyReads(t *testing.T) {
	for command, want := range map[string]bool{
		"ls -la": true, "cd src && cat a | wc -l": true, "git log --oneline 2>/dev/null": true,
		"cat a >b": false, "git commit": false, "ls $(make)": false, "go test": false, "": false,
	} {
		if got := OnlyReads(command); got != want {
			t.Errorf("OnlyReads(%q) = %v", command, got)
		}
	}
}
