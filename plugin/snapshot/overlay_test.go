package snapshot

import (
	"testing"

	"timemachine/gitexec"
	"timemachine/plugin/store"
)

func TestOnlyTheSettlingOfSmallFilesWaitsToBeCached(t *testing.T) {
	settled, rewritten := item{Settled: true}, item{Settled: true, Stamp: store.Stamp{Size: 1}}
	for name, c := range map[string]struct {
		cached, now item
		afterCall   bool
		read        int64
		want        bool
	}{
		"settled":              {now: settled},
		"settled after a call": {now: settled, afterCall: true, want: true},
		"settled and large":    {now: settled, read: 1 << 20, want: true},
		"no longer settled":    {cached: settled, want: true},
		"settled and changed":  {now: rewritten, want: true},
	} {
		m := &shared{}
		m.Served, m.ExpectChange = true, c.afterCall
		s := &scanner{Taker: Taker{m}, unread: []gitexec.Path{"a"}, unreadBytes: c.read}
		if got := s.worthCaching(overlay{"a": c.now}, overlay{"a": c.cached}); got != c.want {
			t.Errorf("%s: worth caching: %v, want %v", name, got, c.want)
		}
	}
}
