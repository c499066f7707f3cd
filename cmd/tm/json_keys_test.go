package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

var addKeys = flag.Bool("add-keys", false, "add new JSON keys to testdata/json/*.golden, which releases them")

// Each script in testdata/json plays a story, and runs commands under labels. The golden file beside it holds the
// keys that were released for each label. A key may be added. None may go or change its type.
func TestReleasedJSONKeysStay(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/json/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatal("there are no scripts", err)
	}
	for _, script := range scripts {
		seen := labelledKeys{}
		testscript.Run(t, testscript.Params{
			Files: []string{script},
			Setup: func(env *testscript.Env) (err error) {
				env.Vars = append(env.Vars, scratchEnv(env.WorkDir)...)
				env.Cd, err = scratchRepo(env.WorkDir, env.Vars)
				return err
			},
			Cmds: map[string]func(*testscript.TestScript, bool, []string){
				"sh": scriptShell, "agent": scriptAgent,
				"capture": positive(scriptCapture), "keys": positive(seen.collect),
				"released": func(ts *testscript.TestScript, _ bool, _ []string) {
					seen.compare(ts, strings.TrimSuffix(script, ".txtar")+".golden")
				},
			},
		})
	}
}

// keyTypes is a set of lines such as ".files[].path string". The exit code is one too: "exit 1".
type keyTypes map[string]bool

type labelledKeys map[string]keyTypes

// keys LABEL PROGRAM ARG... runs a command, which must print one JSON value, and adds its keys to the label's.
func (l labelledKeys) collect(ts *testscript.TestScript, _ bool, args []string) {
	label, code := args[0], 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	if l[label] == nil {
		l[label] = keyTypes{}
	}
	l[label][fmt.Sprint("exit ", code)] = true
	l[label].add("", value)
}

func (k keyTypes) add(path string, value any) {
	kind := "null"
	switch value := value.(type) {
	case bool:
		kind = "boolean"
	case float64:
		kind = "number"
	case string:
		kind = "string"
	case []any:
		kind = "array"
		for _, item := range value {
			k.add(path+"[]", item)
		}
	case map[string]any:
		kind = "object"
		for key, item := range value {
			k.add(path+"."+key, item)
		}
	}
	if path != "" {
		k[path+" "+kind] = true
	}
}

// breaks lists the released lines that are gone, and the new types of released keys.
func (k keyTypes) breaks(released keyTypes) (found []string) {
	releasedPaths := map[string]bool{}
	for line := range released {
		releasedPaths[strings.Fields(line)[0]] = true
		if !k[line] {
			found = append(found, "gone: "+line)
		}
	}
	for line := range k {
		if releasedPaths[strings.Fields(line)[0]] && !released[line] {
			found = append(found, "changed: "+line)
		}
	}
	slices.Sort(found)
	return found
}

// released ends a script: it compares all that keys has collected with the golden file.
func (l labelledKeys) compare(ts *testscript.TestScript, golden string) {
	archive, err := txtar.ParseFile(golden)
	if *addKeys && errors.Is(err, os.ErrNotExist) {
		archive, err = &txtar.Archive{}, nil
	}
	ts.Check(err)
	var broken []string
	for _, section := range archive.Files {
		released := keyTypes{}
		for line := range strings.Lines(string(section.Data)) {
			released[strings.TrimSpace(line)] = true
		}
		for _, found := range l[section.Name].breaks(released) {
			broken = append(broken, section.Name+": "+found)
		}
	}
	if len(broken) > 0 {
		ts.Fatalf("the JSON differs from %s:\n%s", golden, strings.Join(broken, "\n"))
	}
	if *addKeys {
		ts.Check(os.WriteFile(golden, l.format(), 0o644))
	}
}

func (l labelledKeys) format() []byte {
	var archive txtar.Archive
	for _, label := range slices.Sorted(maps.Keys(l)) {
		lines := strings.Join(slices.Sorted(maps.Keys(l[label])), "\n")
		archive.Files = append(archive.Files, txtar.File{Name: label, Data: []byte(lines)})
	}
	return txtar.Format(&archive)
}

func TestJSONKeysMayOnlyBeAdded(t *testing.T) {
	keysOf := func(text string) keyTypes {
		var value any
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		keys := keyTypes{}
		keys.add("", value)
		return keys
	}
	released := keysOf(`{"files": [{"n": 1}]}`)
	for text, want := range map[string][]string{
		`{"files": [{"n": 2, "new": true}], "more": {}}`: nil,
		`{"files": [{"m": 1}]}`:                          {"gone: .files[].n number"},
		`{"files": [{"n": "1"}]}`:                        {"changed: .files[].n string", "gone: .files[].n number"},
		`{"files": [{"n": 1}, {"n": null}]}`:             {"changed: .files[].n null"},
	} {
		if got := keysOf(text).breaks(released); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}
