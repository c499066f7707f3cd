// Command release builds the commit at HEAD into plugins that need no Go: an archive for each system, with
// checksums, and a commit on a branch that holds them all. It leaves HEAD, the index and the files alone, and pushes
// nothing.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"timemachine/plugin/advice"
)

const allTargets = "linux-amd64,linux-arm64,darwin-amd64,darwin-arm64,windows-amd64,windows-arm64"

type options struct {
	Out     string   `default:"dist" placeholder:"DIR" help:"The folder for the archives; by default ${default}."`
	Branch  string   `default:"release" placeholder:"NAME" help:"The branch to commit to; by default ${default}, and none if empty."`
	Targets []string `default:"${targets}" enum:"${targets}" placeholder:"SYSTEM" help:"Only some of ${targets}."`
}

// release is what is being made.
type release struct {
	version, commit string
	// time is the commit's, so that the same commit gives the same bytes.
	time time.Time
	// common are the files that every system gets.
	common   []file
	binaries map[string]file
}

func main() {
	var o options
	kong.Parse(&o, kong.Name("go run ./cmd/tm/release"), kong.Vars{"targets": allTargets})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := o.run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, strings.TrimSpace("release: "+err.Error()+"\n"+advice.Next(err)))
		os.Exit(1)
	}
}

func (o options) run(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "timemachine-release-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	repo, err := openRepo(ctx)
	if err != nil {
		return err
	}
	var onto *branch
	if o.Branch != "" {
		if onto, err = repo.openBranch(ctx, o.Branch); err != nil {
			return err
		}
	}
	r, err := o.build(ctx, repo, scratch+"/source")
	if err != nil {
		return err
	}
	// The branch can still refuse, so it goes first and moves last.
	var commit string
	if onto != nil {
		if commit, err = onto.commit(ctx, r, scratch+"/index"); err != nil {
			return err
		}
	}
	if err := r.writeArchives(o.Out); err != nil || onto == nil {
		return err
	}
	if err := onto.advance(ctx, commit); err != nil {
		return err
	}
	fmt.Printf("The branch %s holds version %s. Publish it with: git push origin %[1]s\n", o.Branch, r.version)
	return nil
}

func (o options) build(ctx context.Context, repo repo, dir string) (*release, error) {
	r := &release{binaries: map[string]file{}}
	source, err := repo.export(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.version, err = versionOf(source); err != nil {
		return nil, err
	}
	fmt.Printf("Version %s, from commit %.12s.\n", r.version, r.commit)
	if changes, _ := repo.git(ctx, nil, "status", "--porcelain", "--untracked-files=no"); changes != "" {
		fmt.Println("Your uncommitted changes are not in it.")
	}
	if err := writeFiles(dir, source); err != nil {
		return nil, err
	}
	for _, target := range o.Targets {
		fmt.Println("Building", target)
		if r.binaries[target], err = compile(ctx, dir, target); err != nil {
			return nil, err
		}
	}
	notices, err := licences(ctx, dir, o.Targets)
	r.common = append(slices.DeleteFunc(source, func(f file) bool { return !f.shipped() }), notices)
	r.dateManPages()
	return r, err
}

func versionOf(files []file) (string, error) {
	var plugin struct{ Version string }
	if i := slices.IndexFunc(files, func(f file) bool { return f.name == manifestFile }); i >= 0 {
		if err := json.Unmarshal(files[i].content, &plugin); err != nil {
			return "", fmt.Errorf("read %s: %w", manifestFile, err)
		}
	}
	if plugin.Version == "" || strings.ContainsAny(plugin.Version, "/\\ \n") {
		return "", advice.Errorf(`Commit one such as "1.2.0".`, "%s at HEAD has no usable version", manifestFile)
	}
	return plugin.Version, nil
}
