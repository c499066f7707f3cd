package journal

import (
	"bytes"
	"encoding/json"
	"fmt"

	"timemachine/plugin/store"
)

// Rewrite passes each record of a journal to edit, and returns a journal of the results with a new hash chain. It
// drops a line that a crash tore. A line that breaks the old chain is an error, so that tampering gains no valid
// chain.
func Rewrite(content []byte, edit func(*Record) error) ([]byte, error) {
	var rewritten bytes.Buffer
	oldHash, newHash, oldSeq, seq, torn := "", "", 0, 0, 0
	for line := range bytes.SplitSeq(bytes.TrimSuffix(content, []byte("\n")), []byte("\n")) {
		var r Record
		if json.Unmarshal(line, &r) != nil || statedHash(line) == "" {
			torn++
			continue
		}
		lost := r.Seq - oldSeq - 1
		if lost < 0 || lost > torn || lost == 0 && chain(oldHash, line[bodyStart:]) != statedHash(line) {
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

// Install writes content as the whole journal of a session. The caller must hold store.JournalLock.
func Install(s *store.Store, key Key, content []byte) error {
	if err := removeState(s, key); err != nil {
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
