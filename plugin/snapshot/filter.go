package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"timemachine/gitexec"
)

// keptFilters returns the filters whose output may be stored in place of the file, since any filter may encrypt.
// LFS is not one of them: its pointer is of no use without LFS's own store.
func (t Taker) keptFilters() map[string]string {
	filters := t.Git.Filters()
	delete(filters, "lfs")
	return filters
}

func (t Taker) filtersOf(ctx context.Context, paths []gitexec.Path) (map[gitexec.Path]string, error) {
	kept := t.keptFilters()
	if len(kept) == 0 {
		return nil, nil
	}
	filters, err := t.Repo.Filters().Attribute(ctx, "filter", paths)
	maps.DeleteFunc(filters, func(_ gitexec.Path, name string) bool { return kept[name] == "" })
	return filters, err
}

// readFiltered stores a file in its filtered form, if that turns back into the same bytes. If it does not, decided
// is false and the caller stores the raw bytes, unless the filter encrypts. Then the file is left out.
func (s *scanner) readFiltered(
	ctx context.Context, path gitexec.Path, filter string, it item, c *content,
) (_ item, decided bool, err error) {
	filtered := it
	filtered.File.Filter = filter
	restores := func(blob gitexec.Hash) (bool, error) {
		filtered.File.Hash = blob
		same, err := s.reader().smudgesTo(ctx, path, filtered.File, c)
		if errors.Is(err, gitexec.ErrFilter) {
			return false, nil
		}
		return same, err
	}
	// Trying known blobs first keeps an unchanged file from being cleaned again.
	for _, known := range slices.Compact([]gitexec.Entry{s.old[path].File.Entry, it.Base}) {
		if !known.Mode.IsFile() {
			continue
		}
		if same, err := restores(known.Hash); same || err != nil {
			return filtered, true, err
		}
	}
	blob, err := s.Repo.Filters().Clean(ctx, path, filter, io.LimitReader(c, c.size))
	if errors.Is(err, gitexec.ErrFilter) {
		return it.leftOut(Unfiltered), true, nil
	} else if err != nil {
		return it, true, err
	} else if blob == it.File.Hash { // The filter left it as it is.
		return it, true, nil
	}
	if same, err := restores(blob); same || err != nil {
		return filtered, true, err
	}
	if encrypts(filter + " " + s.keptFilters()[filter]) {
		return it.leftOut(Unfiltered), true, nil
	}
	_, err = c.Seek(0, io.SeekStart)
	return it, false, err
}

// encrypts guesses from a filter's name and command whether it is there to hide something.
func encrypts(filter string) bool {
	filter = strings.ToLower(filter)
	words := strings.FieldsFunc(filter, func(r rune) bool { return r < 'a' || r > 'z' })
	return slices.Contains(words, "age") || slices.Contains(words, "enc") || slices.ContainsFunc(
		[]string{"crypt", "cipher", "secret", "vault", "sops", "gpg", "openssl", "strongbox"},
		func(hint string) bool { return strings.Contains(filter, hint) })
}

// smudgesTo reports whether the saved version turns back into the bytes of c. It rewinds c.
func (r Reader) smudgesTo(ctx context.Context, path gitexec.Path, file File, c *content) (bool, error) {
	restored, present := sha256.New(), sha256.New()
	_, before := c.Seek(0, io.SeekStart)
	_, read := io.Copy(present, c)
	_, after := c.Seek(0, io.SeekStart)
	if err := errors.Join(before, read, after, r.Copy(ctx, path, file, restored)); err != nil {
		return false, err
	}
	return slices.Equal(restored.Sum(nil), present.Sum(nil)), nil
}
