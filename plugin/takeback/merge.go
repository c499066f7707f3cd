package takeback

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// merge applies to ours the change from base to theirs. Only text files can be merged.
func merge(ctx context.Context, k *snapshot.Keeper, path gitexec.Path, ours, base, theirs snapshot.File) (merged snapshot.File, clean bool, err error) {
	if !ours.Mode.IsFile() || !base.Mode.IsFile() || !theirs.Mode.IsFile() {
		return ours, false, nil
	}
	switch merged = ours; {
	case base.Hash == theirs.Hash || ours.Hash == theirs.Hash:
	case base.Hash == ours.Hash:
		merged.Hash, merged.Filter = theirs.Hash, theirs.Filter
	default:
		if merged.Hash, clean, err = mergeContents(ctx, k, path, ours, base, theirs); !clean {
			return ours, false, err
		}
	}
	if base.Mode != theirs.Mode {
		merged.Mode = theirs.Mode
	}
	return merged, true, nil
}

func mergeContents(ctx context.Context, k *snapshot.Keeper, path gitexec.Path, versions ...snapshot.File) (blob gitexec.Hash, clean bool, err error) {
	dir, err := os.MkdirTemp("", "timemachine-")
	if err != nil {
		return "", false, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	name := func(i int) string { return filepath.Join(dir, strconv.Itoa(i)) }
	for i, version := range versions {
		file, err := os.Create(name(i))
		if err != nil {
			return "", false, err
		}
		if err := errors.Join(k.Copy(ctx, path, version, file), file.Close()); err != nil {
			return "", false, err
		}
	}
	result, err := os.Create(name(len(versions)))
	if err != nil {
		return "", false, err
	}
	defer func() { _ = result.Close() }()
	if clean, err := k.Repo.MergeFiles(ctx, name(0), name(1), name(2), result); !clean {
		return "", false, err
	}
	if _, err := result.Seek(0, io.SeekStart); err != nil {
		return "", false, err
	}
	// The result is stored as ours is, so that an encrypted file stays encrypted.
	if filter := versions[0].Filter; filter != "" {
		blob, err = k.Repo.Clean(ctx, path, filter, result)
	} else {
		blob, err = k.Repo.WriteBlob(ctx, result)
	}
	return blob, err == nil, err
}
