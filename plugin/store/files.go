package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"timemachine/gitexec"
	"timemachine/gitexec/regular"
)

// WriteFile replaces a file in one step, making its folder if need be.
// A crash of the machine may leave it empty, so readers must be able to rebuild it.
func WriteFile(path string, content []byte) error { return write(path, atomic, bytesOf(content)) }

// WriteCache is a faster WriteFile for the hook, which leaves the file absent for a moment. Renaming over a file
// makes ext4 write the new one to disk, which takes ten times as long.
func WriteCache(path string, fill func(io.Writer) error) error { return write(path, quick, fill) }

func bytesOf(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// WriteDurably is WriteFile for a file that cannot be rebuilt.
func WriteDurably(path string, fill func(io.Writer) error) error { return write(path, durable, fill) }

// WriteBytesDurably is WriteDurably for content that is in memory.
func WriteBytesDurably(path string, content []byte) error {
	return write(path, durable, bytesOf(content))
}

type writeMode int

const (
	quick writeMode = iota
	atomic
	durable
)

func write(path string, how writeMode, fill func(io.Writer) error) error {
	temporary := Temporary(path)
	file, err := OpenFile(temporary, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil && how == durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		if how == quick {
			_ = os.Remove(path)
		}
		err = gitexec.Replace(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

// Temporary is the name under which this process prepares a file's next content.
func Temporary(path string) string { return fmt.Sprintf("%s.%d.tmp", path, os.Getpid()) }

// Spare is where RewriteCache may keep a file's previous content. Whoever removes the file removes this too.
func Spare(path string) string { return path + ".spare.tmp" }

// SweepTemporaries removes what killed processes had prepared for a file.
func SweepTemporaries(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), name+".")
		number, _, _ := strings.Cut(rest, ".")
		pid, err := strconv.Atoi(number)
		if ours && err == nil && pid > 0 && strings.HasSuffix(rest, ".tmp") && hasEnded(pid) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func hasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// OpenFile opens a file that only its owner can read, making it and its folder if need be.
func OpenFile(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, flags|os.O_CREATE, 0o600)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flags|os.O_CREATE, 0o600)
}

// AppendFile adds content to the end of a file in one write.
func AppendFile(path string, content []byte) error {
	file, err := OpenFile(path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// WriteJSON is WriteFile for a value.
func WriteJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return WriteFile(path, content)
}

// WriteJSONDurably is WriteDurably for a value.
func WriteJSONDurably(path string, value any) error {
	return WriteDurably(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

// ReadJSON reads what WriteJSON wrote; ok is false for a file that is absent or damaged.
func ReadJSON[T any](path string) (value T, ok bool) {
	content, err := os.ReadFile(path) // In one read, since RewriteCache may use the file again meanwhile.
	if err != nil || json.Unmarshal(content, &value) != nil {
		var zero T
		return zero, false
	}
	return value, true
}

// Remove deletes a file that may not be there.
func Remove(path string) error {
	if err := gitexec.WhileHeld(func() error { return os.Remove(path) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Copy makes a durable copy of a file, which only its owner can read.
func Copy(from, to string) error {
	source, err := regular.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	return WriteDurably(to, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}

// Rewrite replaces another program's file in one step, or makes it. It writes through a link, and keeps the mode.
func Rewrite(path string, content io.Reader) error {
	path, err := gitexec.RealPath(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	SweepTemporaries(path)
	temporary := Temporary(path)
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temporary) }()
	if old, statErr := os.Stat(path); statErr == nil {
		err = file.Chmod(old.Mode())
	}
	if err == nil {
		_, err = io.Copy(file, content)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return gitexec.Replace(temporary, path)
}
