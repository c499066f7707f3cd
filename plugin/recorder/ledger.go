package recorder

import (
	"context"
	"errors"
	"slices"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
)

const (
	// attention is how long after its last event a session is kept informed of others' changes,
	// and how long its open calls are taken to be running.
	attention    = 15 * time.Minute
	mostWatchers = 8
	rosterFile   = "roster.json"
)

// roster is who is at work in a working tree.
type roster struct {
	// Watchers are the sessions whose journals hear of every change as it is seen.
	// Any other learns of them all at once when it comes back.
	Watchers []journal.Key `json:"watchers"`
	// Owner is the session that made the last changes, if one alone did.
	Owner journal.Key `json:"owner,omitempty"`
	// Hidden are files and folders that were saved until git began to ignore them, the latest first.
	Hidden []gitexec.Path `json:"hidden,omitempty"`
}

// ledger is the journals that one snapshot bears on. It needs store.JournalLock.
type ledger struct {
	store *store.Store
	// own is the journal of the session whose event this is, if it has one.
	own      *journal.Log
	subagent string
	// afterOnly says that own's calls come with no snapshot from just before them.
	afterOnly bool
	// starting says that the event starts a call that can write.
	starting bool
	// ending are the End records of own's calls that the event closes.
	ending []*journal.Record
	// restored, if set, is tm's own step that made some of the changes.
	restored *journal.Record
	// byCommand says that one of tm's commands looks, and foreseeing that it publishes and flushes nothing.
	byCommand, foreseeing bool
	// pins are made with the snapshot.
	pins []snapshot.Pin
	// dropsErr is why git's branches could not be watched. The snapshot does not depend on that.
	dropsErr error

	roster        *roster
	rosterChanged bool
	// logs are own and the watchers', once observe has run; now is its snapshot.
	logs []*journal.Log
	now  journal.Mark
}

func openLedger(s *store.Store, session string) (l *ledger, err error) {
	l = &ledger{store: s}
	if session != "" {
		l.own, err = journal.Open(s, journal.KeyOf(session))
	}
	return l, err
}

func (l *ledger) readRoster() *roster {
	if l.roster == nil {
		r, _ := store.ReadJSON[roster](l.store.WorktreePath(rosterFile))
		l.roster = &r
	}
	return l.roster
}

// join makes the session a watcher.
func (l *ledger) join() {
	if r := l.readRoster(); !slices.Contains(r.Watchers, l.own.Key) {
		r.Watchers, l.rosterChanged = append(r.Watchers, l.own.Key), true
	}
}

func (l *ledger) drop(key journal.Key) {
	r := l.readRoster()
	r.Watchers, l.rosterChanged = slices.DeleteFunc(r.Watchers, func(k journal.Key) bool { return k == key }), true
}

// leave ends the session's watch, and pins its last state.
func (l *ledger) leave(ctx context.Context, m *snapshot.Manager) error {
	last, seen := l.own.Seen[l.store.Worktree]
	if !seen {
		return nil
	}
	l.drop(l.own.Key)
	return m.Pinner().PinID(ctx, last.ID)
}

// gather opens the watchers' journals, and lets go of sessions that have gone quiet.
func (l *ledger) gather(before *snapshot.Snapshot) {
	if l.own != nil {
		l.logs = append(l.logs, l.own)
	}
	for _, key := range slices.Backward(slices.Clone(l.readRoster().Watchers)) {
		if l.own != nil && key == l.own.Key {
			continue
		}
		log, err := journal.Open(l.store, key)
		if err == nil && log.Exists() && len(l.logs) < mostWatchers && recent(log.Active[l.store.Worktree]) {
			l.logs = append(l.logs, log)
			continue
		}
		if l.drop(key); before != nil {
			l.pins = append(l.pins, before.Pin())
		}
	}
}

func recent(unixMilli int64) bool { return time.Since(time.UnixMilli(unixMilli)) < attention }

func (l *ledger) flush() (err error) {
	for _, log := range l.logs {
		if log != l.own {
			err = errors.Join(err, log.Flush())
		}
	}
	if l.own != nil {
		err = errors.Join(err, l.own.Flush())
	}
	if l.rosterChanged {
		err = errors.Join(err, store.WriteJSON(l.store.WorktreePath(rosterFile), l.roster))
	}
	return err
}
