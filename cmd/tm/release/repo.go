package main

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"timemachine/gitexec/proc"
)

// output is what a program prints, which has to succeed.
func output(ctx context.Context, spec proc.Spec) (string, error) {
	var stdout, stderr strings.Builder
	spec.Stdout, spec.Stderr = &stdout, &stderr
	code, err := proc.Run(ctx, spec)
	if err == nil && code != 0 {
		err = errors.New(strings.TrimSpace(stderr.String()))
	}
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", spec.Name, spec.Args[0], err)
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}

// repo is the clone that is released. Unlike tm's own calls, these keep the user's identity.
type repo struct {
	root string
	env  []string
}

func openRepo(ctx context.Context) (r repo, err error) {
	r.env = append(os.Environ(), "GIT_OPTIONAL_LOCKS=0",
		"GIT_CONFIG_PARAMETERS='core.autocrlf=false' 'core.splitIndex=false' 'core.sparseCheckout=false'")
	r.root, err = r.git(ctx, nil, "rev-parse", "--show-toplevel")
	return r, err
}

func (r repo) git(ctx context.Context, stdin []byte, args ...string) (string, error) {
	return output(ctx, proc.Spec{Name: "git", Args: args, Dir: r.root, Env: r.env, Stdin: bytes.NewReader(stdin)})
}

func (r repo) withIndex(path string) repo {
	r.env = append(slices.Clone(r.env), "GIT_INDEX_FILE="+path)
	return r
}

// export reads HEAD's files, and notes its hash and time in the release.
func (r repo) export(ctx context.Context, into *release) (files []file, err error) {
	packed, err := r.git(ctx, nil, "archive", "--format=tar", "HEAD")
	if err != nil {
		return nil, err
	}
	for archive := tar.NewReader(strings.NewReader(packed)); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return files, nil
		case err != nil:
			return nil, err
		case header.Typeflag == tar.TypeXGlobalHeader:
			into.commit = header.PAXRecords["comment"]
		case header.Typeflag == tar.TypeReg:
			content, err := io.ReadAll(archive)
			if err != nil {
				return nil, err
			}
			files, into.time = append(files, file{
				name: header.Name, content: content, executable: header.Mode&0o100 != 0,
			}), header.ModTime
		}
	}
}
