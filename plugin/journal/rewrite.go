package journal

import (
	"bytes"
	"encoding/json"
	"fmt"

	"timemachine/plugin/store"
)

// Rewrite gives a journal a new chain, with each record as edit leaves it. A line that a crash tore is dropped;
// one that breaks the old chain is an error, so that no edit is passed off as the record.
func Rewrite(content []byte, edit func(*Record) error) ([]byte, error) {
	var rewritten bytes.Buffer
	oldHash, newHash, oldSeq, seq, torn := "", "", 0, 0, 0
	for line := range bytes.SplitSeq(bytes.TrimSuffix(content, []byte("\n")), []byte("\n")) {
		var r Record
		if json.Unmarshal(line, &r) != nil || statedHash(line) == "" {
			torn++
			continue
		}
		if lost := r.Seq - oldSeq - 1; lost < 0 || lost > torn || lost == 0 && chain(oldHash, line[bodyStart:]) != statedHash(line) {
			return nil, fmt.Errorf("record %d of its journal was altered", r.Seq)
		}
		oldHash, oldSeq, torn, seq = statedHash(line), r.Seq, 0, seq+1
		r.Seq = seq
		err := edit(&r)
		if err == nil {
			newHash, err = r.encode(&rewritten, newHash)
		}
		if err != nil {
			return nil, err
		}
	}
	return rewritten.Bytes(), nil
}

// Install makes a whole journal a session's. It needs store.JournalLock.
func Install(s *store.Store, key Key, content []byte) error {
	if err := store.Remove(statePath(s, key)); err != nil {
		return err
	}
	if err := store.WriteBytesDurably(Path(s, key), content); err != nil {
		return err
	}
	log, err := Open(s, key)
	if err != nil {
		return err
	}
	log.Touched = true
	return log.Flush()
}
