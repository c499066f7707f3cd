package hooks

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"timemachine/plugin/recorder"
	"timemachine/plugin/store"
)

// newNotices is the text of the notices that the session has not had yet.
// Without a session, a folder gets each once a day.
func newNotices(session, dir string, notices []recorder.Notice) string {
	if session == "" {
		session = dir + time.Now().Format(time.DateOnly)
	}
	var lines []string
	for _, notice := range notices {
		if firstTime(session, notice.Cause) {
			lines = append(lines, "timemachine: "+notice.Text)
		}
	}
	return strings.Join(lines, "\n")
}

// firstTime reports whether the session has not been told of this cause yet, and notes that it now has. The note is
// in the user's state folder, since there may be no repository. If it cannot be written, the user is told again.
func firstTime(session, cause string) bool {
	dir, err := store.UserDir("told")
	if err != nil {
		return true
	}
	name := fmt.Sprintf("%.16x", sha256.Sum256([]byte(session+"\x00"+cause)))
	marker, err := store.OpenFile(filepath.Join(dir, name), os.O_EXCL)
	if err != nil {
		return !errors.Is(err, fs.ErrExist)
	}
	_ = marker.Close()
	const keepFor = 30 * 24 * time.Hour
	markers, _ := os.ReadDir(dir)
	for _, old := range markers {
		if info, err := old.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
			_ = os.Remove(filepath.Join(dir, old.Name()))
		}
	}
	return true
}
