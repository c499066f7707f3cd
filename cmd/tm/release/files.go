package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	manifestFile = ".claude-plugin/plugin.json"
	// binariesDir is where hooks/prepare looks. Claude Code would put bin/ on the PATH of the model's shell.
	binariesDir = "libexec"
	manDir      = "docs/man/"
)

// file is one of the source's or the release's, by its path from the root.
type file struct {
	name       string
	content    []byte
	executable bool
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// shipped reports whether a file of the source is one that the plugin needs, or its manual.
func (f file) shipped() bool {
	const needed = "{README.md,LICENSE,docs/**,.claude-plugin/*.json,hooks/{hooks.json,launch,prepare}," +
		"plugin/claude/{*.js,commands/**}}"
	return doublestar.MatchUnvalidated(needed, f.name) && f.name != "plugin/claude/eslint.config.js"
}

// dateManPages writes the release's date and version into the title line of each man page. The source has neither.
func (r *release) dateManPages() {
	dated := fmt.Sprintf(`"%s" "timemachine %s"`, r.time.UTC().Format(time.DateOnly), r.version)
	for i, f := range r.common {
		if strings.HasPrefix(f.name, manDir) {
			r.common[i].content = bytes.Replace(f.content, []byte(`"" "timemachine"`), []byte(dated), 1)
		}
	}
}

func writeFiles(dir string, files []file) error {
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, f.content, f.mode()); err != nil {
			return err
		}
	}
	return nil
}

// filesFor returns the plugin for some systems. Windows starts launch.exe for the hooks' command, so the first of its
// binaries is that too. The one for amd64 also runs on arm64.
func (r *release) filesFor(targets ...string) []file {
	files := slices.Clone(r.common)
	for _, target := range targets {
		files = append(files, r.binaries[target])
	}
	if i := slices.IndexFunc(targets, isWindows); i >= 0 {
		files = append(files, file{name: "hooks/launch.exe", content: r.binaries[targets[i]].content, executable: true})
	}
	return files
}

// writeArchives writes one for each system, and their checksums as sha256sum reads them.
func (r *release) writeArchives(dir string) error {
	var written []file
	sums := file{name: "SHA256SUMS"}
	for _, target := range slices.Sorted(maps.Keys(r.binaries)) {
		pack, extension := r.pack, "tar.gz"
		if isWindows(target) {
			pack, extension = r.packZip, "zip"
		}
		content, err := pack(r.filesFor(target))
		if err != nil {
			return err
		}
		archive := file{name: fmt.Sprintf("timemachine-%s-%s.%s", r.version, target, extension), content: content}
		written, sums.content = append(written, archive), fmt.Appendf(sums.content,
			"%x  %s\n", sha256.Sum256(content), archive.name)
	}
	written = append(written, sums)
	if err := writeFiles(dir, written); err != nil {
		return fmt.Errorf("write the archives: %w", err)
	}
	for _, f := range written {
		fmt.Println("Wrote", filepath.Join(dir, f.name))
	}
	return nil
}

// pack puts the files in a folder with no version in its name, so that an update unpacks over it.
func (r *release) pack(files []file) ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, f := range files {
		header := &tar.Header{
			Name: "timemachine/" + f.name, Mode: int64(f.mode()), Size: int64(len(f.content)), ModTime: r.time,
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return packed.Bytes(), err
}

// packZip is pack in the format that Windows opens by itself.
func (r *release) packZip(files []file) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, f := range files {
		header := &zip.FileHeader{Name: "timemachine/" + f.name, Method: zip.Deflate, Modified: r.time.UTC()}
		header.SetMode(f.mode())
		member, err := archive.CreateHeader(header)
		if err == nil {
			_, err = member.Write(f.content)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}
