package verdict

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/check"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/secrets"
)

// line is a record as it is stored.
type line struct {
	// Signer names a user's key together with one repository, and Signature is an HMAC of Record under both.
	Signer    string          `json:"signer"`
	Signature string          `json:"signature"`
	Record    json.RawMessage `json:"record"`
}

// Path is the file that holds the verdicts, one a line.
func Path(s *store.Store) string { return s.Path("verdicts.jsonl") }

// LogDir holds the checks' output.
func LogDir(s *store.Store) string { return s.Path("logs") }

// LogPath is the file that holds a record's output, or "".
func (r *Record) LogPath(s *store.Store) string {
	if r.Log == "" {
		return ""
	}
	return filepath.Join(LogDir(s), filepath.Base(r.Log))
}

// secretAt reads a random value from a file. With create, it makes the file if there is none.
func secretAt(path string, create bool) ([]byte, error) {
	value, err := os.ReadFile(path)
	if !create || !errors.Is(err, fs.ErrNotExist) {
		return value, err
	}
	// Of two processes that make one at once, the first link wins.
	temporary := path + "." + rand.Text() + ".tmp"
	defer func() { _ = os.Remove(temporary) }()
	if err := store.WriteBytesDurably(temporary, []byte(rand.Text()+rand.Text()+"\n")); err != nil {
		return nil, err
	}
	if err := os.Link(temporary, path); err != nil && !errors.Is(err, fs.ErrExist) {
		_ = os.Rename(temporary, path) // This file system has no links.
	}
	return os.ReadFile(path)
}

// signingKey is the user's key, bound to this repository so that a verdict cannot be carried to another.
type signingKey []byte

func keyOf(s *store.Store, create bool) (signingKey, error) {
	path, err := store.UserDir("signing-key")
	if err != nil {
		return nil, err
	}
	user, userErr := secretAt(path, create)
	repository, err := secretAt(s.Path("identity"), create)
	if err = errors.Join(userErr, err); err == nil && len(user) == 0 {
		err = fmt.Errorf("%s is empty", path)
	}
	return signingKey(signingKey(user).sign(repository)), err
}

func (k signingKey) sign(content []byte) string {
	mac := hmac.New(sha256.New, k)
	mac.Write(content)
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func (k signingKey) name() string { return k.sign([]byte("name"))[:16] }

func (k signingKey) append(s *store.Store, r *Record) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	signed, err := json.Marshal(line{Signer: k.name(), Signature: k.sign(content), Record: content})
	if err != nil {
		return err
	}
	return appendLine(s, signed)
}

// appendLine appends a signed line. It puts a newline first, in case a crash tore the line before.
func appendLine(s *store.Store, signed []byte) error {
	return store.AppendFile(Path(s), fmt.Appendf(nil, "\n%s\n", signed))
}

// Ledger holds the stored verdicts of one check. A nil Ledger has none.
type Ledger struct {
	Check check.Check
	// Edited are the lines that claim this user's signature and do not have it.
	Edited []int

	newest    map[gitexec.Hash]*Record
	elsewhere map[gitexec.Hash]bool
	// trees are those that each snapshot had when any check ran on it.
	trees map[snapshot.ID]gitexec.Hash
}

// Present reads the verdicts of the check that timemachine.yml has now. It starts no process.
func Present(s *store.Store) *Ledger {
	c, _, _ := check.Read(s.Repo.Root) // Under broken settings, nothing counts as checked.
	return Load(s, c)
}

// Load reads the verdicts of a check.
func Load(s *store.Store, c check.Check) *Ledger {
	l := &Ledger{
		Check: c, newest: map[gitexec.Hash]*Record{}, elsewhere: map[gitexec.Hash]bool{},
		trees: map[snapshot.ID]gitexec.Hash{},
	}
	key, keyErr := keyOf(s, false)
	sum := c.Sum()
	eachLine(readLines(s), func(number int, stored *line, r *Record) {
		switch {
		case keyErr != nil || stored.Signer != key.name():
			l.elsewhere[r.Tree] = true
		case !hmac.Equal([]byte(stored.Signature), []byte(key.sign(stored.Record))):
			l.Edited = append(l.Edited, number)
		default:
			l.trees[r.Snapshot] = r.Tree
			if r.Check.Sum() == sum {
				l.add(r)
			}
		}
	})
	return l
}

func readLines(s *store.Store) []byte {
	content, _ := os.ReadFile(Path(s)) // There is no file before the first verdict.
	return content
}

func eachLine(content []byte, visit func(number int, stored *line, r *Record)) {
	for i, raw := range bytes.Split(content, []byte("\n")) {
		var stored line
		var r Record
		if json.Unmarshal(raw, &stored) == nil && json.Unmarshal(stored.Record, &r) == nil {
			visit(i+1, &stored, &r)
		}
	}
}

// Export returns the verdicts on the trees in copies, rewritten to name each tree's copy. It drops their
// signatures, which are valid only in this repository.
func Export(s *store.Store, copies map[gitexec.Hash]gitexec.Hash) (lines []string) {
	edited := Present(s).Edited
	eachLine(readLines(s), func(number int, stored *line, r *Record) {
		if tree, copied := copies[r.Tree]; copied && !slices.Contains(edited, number) {
			r.Tree, r.Log = tree, ""
			r.Check.Command, r.Check.Setup = secrets.Redact(r.Check.Command), secrets.Redact(r.Check.Setup)
			stored.Record, _ = json.Marshal(r)
			encoded, _ := json.Marshal(line{Signer: stored.Signer, Record: stored.Record})
			lines = append(lines, string(encoded))
		}
	})
	return lines
}

// Import adds the lines that Export gave. They get a signer that matches no key, so they show as signed elsewhere.
func Import(s *store.Store, lines []byte) (err error) {
	eachLine(lines, func(_ int, stored *line, _ *Record) {
		encoded, _ := json.Marshal(line{Signer: "imported", Record: stored.Record})
		err = errors.Join(err, appendLine(s, encoded))
	})
	return err
}

// add keeps the newest record of each tree. It goes by the signed time, so that repeating an old line changes
// nothing.
func (l *Ledger) add(r *Record) {
	if old := l.newest[r.Tree]; old == nil || r.Time.After(old.Time) {
		l.newest[r.Tree] = r
	}
}

// Record is the newest run on these files, or nil.
func (l *Ledger) Record(tree gitexec.Hash) *Record {
	if l == nil {
		return nil
	}
	return l.newest[tree]
}

// Of is what a view shows for a snapshot.
func (l *Ledger) Of(id snapshot.ID, tree gitexec.Hash) Verdict {
	switch r := l.Record(tree); {
	case l == nil || l.altered(id, tree):
	case r != nil:
		return r.Verdict
	case l.elsewhere[tree]:
		return Elsewhere
	}
	return NotChecked
}

func (l *Ledger) altered(id snapshot.ID, tree gitexec.Hash) bool {
	return id != 0 && l.trees[id] != "" && l.trees[id] != tree
}

// Latest is the time of the newest verdict.
func (l *Ledger) Latest() (latest time.Time) {
	for _, r := range l.newest {
		if r.Time.After(latest) {
			latest = r.Time
		}
	}
	return latest
}
