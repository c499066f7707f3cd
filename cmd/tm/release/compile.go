package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"timemachine/gitexec/proc"
)

// goFor runs go in the source for one system, whatever the user's Go settings say.
func goFor(ctx context.Context, dir, target string, args ...string) (string, error) {
	system, cpu, _ := strings.Cut(target, "-")
	env := append(os.Environ(), "GOOS="+system, "GOARCH="+cpu, "GOAMD64=v1", "GOARM64=v8.0",
		"CGO_ENABLED=0", "GOFLAGS=-buildvcs=false", "GOWORK=off", "GO111MODULE=on")
	return output(ctx, proc.Spec{Name: "go", Args: args, Dir: dir, Env: env})
}

func isWindows(target string) bool { return strings.HasPrefix(target, "windows-") }

func compile(ctx context.Context, dir, target string) (binary file, err error) {
	binary = file{name: binariesDir + "/" + target + "/tm", executable: true}
	if isWindows(target) {
		binary.name += ".exe"
	}
	// Where the relay has an entry point, a hook reaches its server without starting Go's runtime.
	entry, err := goFor(ctx, dir, target, "list", "-e", "-f", "{{if .SFiles}}-E={{.ImportPath}}.entry{{end}}",
		"./cmd/tm/internal/relay")
	if err != nil {
		return binary, err
	}
	if _, err = goFor(ctx, dir, target, "build", "-trimpath", "-ldflags=-s -w "+strings.TrimSpace(entry),
		"-o", binary.name, "./cmd/tm"); err == nil {
		binary.content, err = os.ReadFile(filepath.Join(dir, binary.name))
	}
	return binary, err
}

// licences gathers those of the code that is linked in, which have to go with a binary.
func licences(ctx context.Context, dir string, targets []string) (file, error) {
	const format = `{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{else}}go {{.Root}}{{end}}`
	var modules []string
	for _, target := range targets {
		list, err := goFor(ctx, dir, target, "list", "-deps", "-f", format, "./cmd/tm")
		if err != nil {
			return file{}, err
		}
		modules = slices.AppendSeq(modules, strings.FieldsFuncSeq(list, func(r rune) bool { return r == '\n' }))
	}
	slices.Sort(modules)
	notices := file{name: "THIRD_PARTY_LICENSES"}
	for _, module := range slices.Compact(modules) {
		name, folder, _ := strings.Cut(module, " ")
		texts, err := licenceTexts(folder)
		if name == "go" && len(texts) == 0 { // Homebrew keeps it one folder up.
			texts, err = licenceTexts(filepath.Dir(folder))
		}
		if err != nil {
			return file{}, err
		} else if len(texts) == 0 {
			return file{}, fmt.Errorf("%s is linked in, and %s holds no licence for it", name, folder)
		}
		notices.content = fmt.Appendf(notices.content, "== %s ==\n\n%s\n", name, strings.Join(texts, "\n"))
	}
	return notices, nil
}

func licenceTexts(dir string) (texts []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() && doublestar.MatchUnvalidated("{LICEN[SC]E,COPYING,NOTICE}*", entry.Name()) {
			text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			texts = append(texts, string(text))
		}
	}
	return texts, err
}
