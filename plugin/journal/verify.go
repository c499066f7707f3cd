package journal

import (
	"encoding/json"
	"fmt"

	"timemachine/plugin/store"
)

// Finding is something wrong with a journal.
type Finding struct {
	Text string
	// Harmless marks a line that a crash tore. Only that line is lost.
	Harmless bool
}

// link is a line's place in the chain. A line that is not a record has no seq.
type link struct {
	line, seq int
	hash      string
	// follows says that the hash matches the body and the record on the line before.
	follows bool
	label   string
}

// Verify checks a session's hash chain and its end.
func Verify(s *store.Store, key Key) (records int, findings []Finding, err error) {
	// The state is read first: a hook that appends meanwhile only makes the journal longer.
	state, _ := store.ReadJSON[State](statePath(s, key))
	var links []link
	previous, present := "", map[int]bool{}
	err = eachLine(Path(s, key), 0, func(line []byte, _ int64, _ bool) {
		l := link{line: len(links) + 1, hash: statedHash(line)}
		var r Record
		if json.Unmarshal(line, &r) == nil && l.hash != "" && r.Seq > 0 {
			l.seq, l.follows, l.label = r.Seq, chain(previous, line[bodyStart:]) == l.hash, describe(&r)
			previous, present[r.Seq] = l.hash, true
		}
		links = append(links, l)
	})
	if err != nil {
		return 0, nil, err
	}
	report := func(harmless bool, format string, args ...any) {
		findings = append(findings, Finding{Text: fmt.Sprintf(format, args...), Harmless: harmless})
	}
	highest, before, torn := 0, link{}, 0
	for _, l := range links {
		switch gap := l.seq - highest - 1; {
		case l.seq == 0:
			report(true, "line %d is not a whole record: torn by a crash, or edited; it is passed over", l.line)
			torn++
			continue
		case gap < 0:
			report(false, "line %d: %s is out of order or repeated", l.line, l.label)
		case gap > torn && !present[highest+1]:
			report(false, "line %d: %s removed before %s", l.line, span(highest+1, l.seq-1), l.label)
		case gap > 0 && gap <= torn && links[l.line-2].hash == "":
			report(false, "line %d: %s replaced by something else", l.line-1, span(highest+1, l.seq-1))
		case l.seq == before.seq+1 && !l.follows:
			report(false, "line %d: %s was edited: it does not match its hash", l.line, l.label)
		}
		if l.seq == state.Records && l.hash != state.Hash {
			report(false, "line %d: %s is not the record that was written there", l.line, l.label)
		}
		highest, before, torn = max(highest, l.seq), l, 0
	}
	if state.Records > highest+torn {
		report(false, "the end is cut off: %s lost", span(highest+1, state.Records))
	}
	return len(present), findings, nil
}

func describe(r *Record) string {
	if r.Step > 0 {
		return fmt.Sprintf("record %d (step %d)", r.Seq, r.Step)
	}
	return fmt.Sprintf("record %d", r.Seq)
}

func span(first, last int) string {
	if first == last {
		return fmt.Sprintf("record %d was", first)
	}
	return fmt.Sprintf("records %d to %d were", first, last)
}
