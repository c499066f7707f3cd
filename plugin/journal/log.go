package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"timemachine/plugin/internal/predecode"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

const (
	sessionsDir   = "sessions"
	journalSuffix = ".jsonl"
	stateSuffix   = ".state"
	// A record with a higher number than this is damaged, and counting on from it could overflow.
	maxRecords = 1 << 30
)

// Key names a session's files. It is the session's id, where that is fit to be a file name.
type Key string

// KeyOf is the key of a session id.
func KeyOf(session string) Key {
	const longest = 80
	unfit := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' }
	if len(session) <= longest && !strings.ContainsFunc(session, unfit) {
		return Key(session)
	}
	sum := sha256.Sum256([]byte(session))
	return Key("_" + hex.EncodeToString(sum[:16]))
}

// Path is the session's journal.
func Path(s *store.Store, key Key) string { return s.Path(sessionsDir, string(key)+journalSuffix) }

func statePath(s *store.Store, key Key) string { return s.Path(sessionsDir, string(key)+stateSuffix) }

// Keys lists the repository's sessions, those whose journal has gone missing included.
func Keys(s *store.Store) (keys []Key) {
	files, _ := os.ReadDir(s.Path(sessionsDir)) // There is no folder before the first session.
	for _, file := range files {
		name := strings.TrimSuffix(strings.TrimSuffix(file.Name(), journalSuffix), stateSuffix)
		if key := Key(name); name != file.Name() && (len(keys) == 0 || keys[len(keys)-1] != key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Delete removes a session's files.
func Delete(s *store.Store, key Key) error {
	return errors.Join(store.Remove(Path(s, key)), removeState(s, key))
}

func removeState(s *store.Store, key Key) error {
	return errors.Join(store.Remove(statePath(s, key)), store.Remove(store.Spare(statePath(s, key))))
}

// Log is a session's journal, open for appending. To Flush, the caller must have held store.JournalLock since Open.
// Reading needs no lock.
type Log struct {
	State
	Key Key

	store   *store.Store
	pending bytes.Buffer
	// torn says that the journal does not end in a whole line.
	torn bool
	// Touched makes Flush write the state even if no record was added.
	Touched bool
	err     error
}

var states = predecode.Decoder[State]{Decode: func(content []byte) *State {
	var state State
	if json.Unmarshal(content, &state) != nil || state.Seen == nil || state.Active == nil {
		state = newState()
	}
	return &state
}}

// PrepareState decodes a session's state for this process's next Open.
func PrepareState(s *store.Store, key Key) { states.Prepare(statePath(s, key), 1) }

// Open reads the state of a session, which need not exist yet.
func Open(s *store.Store, key Key) (*Log, error) {
	l := &Log{State: *states.Read(statePath(s, key)), Key: key, store: s}
	if size := store.StampOf(Path(s, key)).Size; size != l.Size {
		if err := l.catchUp(size); err != nil {
			return nil, err
		}
	}
	if l.Format > store.Format {
		return nil, store.NewerFormat("session "+text.Name(l.Session), l.Format)
	}
	return l, nil
}

// catchUp applies the records that the state has not seen. If the journal was cut short, numbering goes on from the
// state, so that no number is used twice and the gap stays visible.
func (l *Log) catchUp(size int64) error {
	from := l.Size
	if size < l.Size {
		from = 0
	}
	l.Size = size
	return eachLine(Path(l.store, l.Key), from, func(line []byte, _ int64, whole bool) {
		var r Record
		l.torn = !whole
		if json.Unmarshal(line, &r) == nil && r.Seq > l.Records && r.Seq < maxRecords {
			l.apply(&r)
			l.Hash = statedHash(line)
		}
	})
}

// Exists reports whether the session has any record.
func (l *Log) Exists() bool { return l.Records > 0 }

// Begin starts the journal of a session that has none.
func (l *Log) Begin(session, agent string) {
	if !l.Exists() {
		l.Add(Record{Type: Header, Format: store.Format, Session: session, Agent: agent})
	}
}

// NextStep is the number that the next step gets.
func (l *Log) NextStep() int { return l.Steps + 1 }

// Add applies a record to the state at once. Flush writes it to the journal.
func (l *Log) Add(r Record) {
	r.Seq, r.Time = l.Records+1, time.Now().UnixMilli()
	if l.torn {
		l.pending.WriteByte('\n')
		l.torn = false
	}
	hash, err := r.encode(&l.pending, l.Hash)
	if err != nil {
		l.err = errors.Join(l.err, err)
		return
	}
	l.Hash = hash
	l.apply(&r)
}

// ReadAll visits the journal's records, and then those that were added and not flushed.
func (l *Log) ReadAll(visit func(*Stored)) error {
	err := ReadAll(l.store, l.Key, visit)
	for line := range bytes.Lines(l.pending.Bytes()) {
		var r Stored
		if json.Unmarshal(line, &r.Record) == nil {
			visit(&r)
		}
	}
	return err
}

// Flush writes the added records, and then the state.
func (l *Log) Flush() error {
	if l.pending.Len() == 0 && !l.Touched {
		return l.err
	}
	if err := store.AppendFile(Path(l.store, l.Key), l.pending.Bytes()); err != nil {
		return err
	}
	l.Size += int64(l.pending.Len())
	l.pending.Reset()
	err := store.RewriteCache(statePath(l.store, l.Key), func(w io.Writer) error {
		return json.NewEncoder(w).Encode(&l.State)
	})
	return errors.Join(l.err, err)
}
