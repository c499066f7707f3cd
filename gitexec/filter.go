package gitexec

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"timemachine/gitexec/regular"
)

// Attribute returns the value of an attribute for each of the paths that has one.
func (f Filters) Attribute(ctx context.Context, name string, paths []Path) (map[Path]string, error) {
	values := map[Path]string{}
	if len(paths) == 0 {
		return values, nil
	}
	var row []string // path, name, value
	_, err := f.repo.git.each(ctx, terminated(paths, "\x00"), func(field string) {
		if row = append(row, field); len(row) < 3 {
			return
		}
		if field != "unspecified" && field != "unset" {
			values[Path(row[0])] = field
		}
		row = row[:0]
	}, "check-attr", "--stdin", "-z", name)
	return values, err
}

// AttributesMention reports whether the word is in one of these attribute files
// of the working tree, or in the repository's or the user's own.
func (f Filters) AttributesMention(config Config, files []Path, word string) bool {
	paths := []string{
		filepath.Join(f.repo.CommonDir, "info", "attributes"),
		f.repo.userFile(config, "core.attributesfile", "attributes"),
	}
	for _, file := range files {
		paths = append(paths, f.repo.Abs(string(file)))
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		content, _ := regular.Read(path, maxRulesKiB)
		return bytes.Contains(content, []byte(word))
	})
}

// Filters returns the command of each filter that can change a file on its way into git.
func (c Config) Filters() map[string]string {
	commands := map[string]string{}
	for _, kind := range []string{"clean", "process"} {
		for _, name := range c.Subsections("filter", kind) {
			if command, _ := c.Get("filter." + name + "." + kind); command != "" {
				commands[name] = command
			}
		}
	}
	return commands
}

// ErrFilter reports a filter that failed or is not set up.
var ErrFilter = errors.New("filter failed")

func filterError(err error) error {
	if exitCode(err) > 0 {
		return errors.Join(ErrFilter, err)
	}
	return err
}

// Clean stores content as `git add` would at the path, through the filter that the path has.
func (f Filters) Clean(ctx context.Context, path Path, filter string, content io.Reader) (Hash, error) {
	// Unless a filter is required, git stores the clear text when it fails.
	out, err := f.repo.userGitOnStore().withConfig("filter."+filter+".required=true", "core.safecrlf=false").
		output(ctx, content, "hash-object", "-w", "--stdin", "--path="+string(path))
	return Hash(strings.TrimSpace(out)), filterError(err)
}

// Smudge writes a blob as a checkout would at the path. If a filter is named, it applies even when the attributes
// that chose it are gone.
func (f Filters) Smudge(ctx context.Context, path Path, filter string, blob Hash, w io.Writer) error {
	g := f.repo.userGitOnStore()
	if filter != "" {
		attributes, err := os.CreateTemp("", "timemachine-")
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(attributes.Name()) }()
		_, err = attributes.WriteString("* filter=" + filter + "\n")
		if err = errors.Join(err, attributes.Close()); err != nil {
			return err
		}
		g = g.withConfig("core.attributesFile="+attributes.Name(), "filter."+filter+".required=true")
	}
	return filterError(g.run(ctx, nil, w, "cat-file", "--filters", "--path="+string(path), string(blob)))
}

// WriteBlob stores content exactly as it is.
func (o Objects) WriteBlob(ctx context.Context, content io.Reader) (Hash, error) {
	out, err := o.repo.storeGit.output(ctx, content, "hash-object", "-w", "--stdin", "--no-filters")
	return Hash(strings.TrimSpace(out)), err
}

// HashFiles returns the blob that `git add` would make of each working file. It stores none.
func (f Filters) HashFiles(ctx context.Context, paths []Path) ([]Hash, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var input strings.Builder
	for _, path := range paths {
		input.WriteString(Quote(string(path)) + "\n")
	}
	out, err := f.repo.git.withConfig("core.safecrlf=false").
		output(ctx, strings.NewReader(input.String()), "hash-object", "--stdin-paths")
	return hashesIn(out), err
}
