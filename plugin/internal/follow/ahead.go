package follow

import (
	"slices"
	"sync"
	"time"

	"timemachine/gitexec"
)

// ListAhead starts to list the ignored files for the next Look, so that this is done while the snapshot is taken.
func (f *Follower) ListAhead(deadline time.Time) {
	ignored := slices.DeleteFunc(slices.Clone(f.table.Ignored), func(path gitexec.Path) bool {
		_, crowded := f.table.Crowded[path]
		return crowded || f.mayBeQuiet(path)
	})
	if len(ignored) == 0 {
		return
	}
	ahead := sync.OnceValue(func() *walker {
		w, room := newWalker(f.reader, deadline), mostFollowed
		w.listed = make(map[area]listing, len(ignored))
		for _, path := range ignored {
			a := ignoredArea(path)
			if found := w.list(a, false, min(mostInOneArea, room)); found.whole {
				w.listed[a], room = found, room-len(found.files)
			}
		}
		return w
	})
	f.ahead = ahead
	go func() {
		defer func() { _ = recover() }() // It comes again in Look, where the hook can report it.
		ahead()
	}()
}

// takeWalker returns the walker of ListAhead, once, and otherwise a new one.
func (f *Follower) takeWalker(deadline time.Time) *walker {
	ahead := f.ahead
	if f.ahead = nil; ahead != nil {
		return ahead()
	}
	return newWalker(f.reader, deadline)
}
