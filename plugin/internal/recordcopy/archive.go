package recordcopy

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/gitexec/regular"
	"timemachine/plugin/dropped"
	"timemachine/plugin/store"
)

// archivePrefix is tm's folder, in an archive as in a git directory.
const archivePrefix = "timemachine/"

// rebuilt are the files and folders of tm's that are no use in another store.
var rebuilt = []string{
	"git", "cache", "settings.json", "failure.json", "packs", "packing-due", "left-loose", "scan-due", "off", "incoming",
	markerFile,
}

// listFiles stamps the files of tm's folder that cannot be rebuilt.
func listFiles(s *store.Store) map[gitexec.Path]store.Stamp {
	files := map[gitexec.Path]store.Stamp{}
	_ = fs.WalkDir(os.DirFS(s.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // It has just been deleted.
		case slices.Contains(rebuilt, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case slices.Contains(rebuilt, entry.Name()) || path.Ext(name) == ".lock" || path.Ext(name) == ".tmp":
		case entry.Type().IsRegular():
			files[gitexec.Path(name)] = store.StampOf(s.Path(name))
		}
		return nil
	})
	return files
}

type archive struct{ *tar.Writer }

func (a archive) add(name string, size int64, content io.Reader) error {
	if err := a.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: time.Now()}); err != nil {
		return err
	}
	_, err := io.CopyN(a, content, size)
	return err
}

// writeArchive writes the part's files, and those that git needs to read the packs.
func writeArchive(w io.Writer, s *store.Store, m *manifest, p *part) (err error) {
	a := archive{tar.NewWriter(w)}
	for _, name := range []string{"objects/", "refs/"} {
		header := &tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o700, ModTime: time.Now()}
		err = errors.Join(err, a.WriteHeader(header))
	}
	for name, content := range m.gitFiles() {
		err = errors.Join(err, a.add(name, int64(len(content)), strings.NewReader(content)))
	}
	// Backwards, a session's state comes before its journal. A state that is ahead would mean a journal cut short.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(p.Files))) {
		if err == nil {
			err = a.addFile(s, name, p)
		}
	}
	return errors.Join(err, a.Close())
}

func (a archive) addFile(s *store.Store, name gitexec.Path, p *part) error {
	file, err := regular.Open(s.Path(string(name)))
	if errors.Is(err, fs.ErrNotExist) {
		delete(p.Files, name)
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return a.add(archivePrefix+string(name), info.Size(), file)
}

// gitFiles are the files that make a bare repository of the packs, for recovery without tm.
func (m *manifest) gitFiles() map[string]string {
	refs := maps.Clone(m.Refs)
	for i, it := range m.Items {
		commits, blobs := dropped.Objects([]dropped.Item{it})
		name := fmt.Sprintf("refs/%s/%d", it.Kind, i)
		if it.Kind == dropped.Branch {
			name = "refs/heads/" + string(it.Branch)
		}
		refs[name] = append(commits, blobs...)[0]
	}
	var packed, shallow bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		fmt.Fprintln(&packed, refs[name], name)
	}
	for _, commit := range m.Shallow {
		fmt.Fprintln(&shallow, commit)
	}
	const config = "[core]\nrepositoryFormatVersion = 1\nbare = true\n[extensions]\nobjectFormat = %s\n"
	return map[string]string{
		"HEAD": "ref: refs/heads/main\n", "config": fmt.Sprintf(config, m.ObjectFormat),
		"packed-refs": packed.String(), "shallow": shallow.String(),
	}
}

// extract writes those files of tm's folder that are wanted into dir.
func extract(r io.Reader, dir string, wanted func(gitexec.Path) bool) error {
	for a := tar.NewReader(r); ; {
		header, err := a.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name, ours := strings.CutPrefix(header.Name, archivePrefix)
		if !ours || !filepath.IsLocal(name) || !wanted(gitexec.Path(name)) {
			continue
		}
		err = store.WriteDurably(filepath.Join(dir, name), func(w io.Writer) error {
			_, err := io.Copy(w, a)
			return err
		})
		if err != nil {
			return err
		}
	}
}
