package app

import (
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// collectSeldom slows the garbage collector while a whole session is read, since most of it is kept.
func collectSeldom() (restore func()) {
	before := debug.SetGCPercent(300)
	return func() { debug.SetGCPercent(before) }
}

// collectBySize lets a small heap grow to a fixed size between collections, and a large one by a small share. With a
// small heap, collecting by that share would cost as much as the planning. A limit, unlike a percentage, also has Go
// give back the pages that it has freed.
func collectBySize() (restore func()) {
	const small, overhead, every = 31 << 20, 8 << 20, 3 * time.Millisecond
	percent, limit, restored := debug.SetGCPercent(400), debug.SetMemoryLimit(-1), make(chan struct{})
	var adjusting sync.WaitGroup
	adjusting.Go(func() {
		// Go tells of a collection's end only through a cleanup, which can miss one.
		live, ticker := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, time.NewTicker(every)
		for set := limit; ; {
			metrics.Read(live)
			if fitting := min(limit, max(small, int64(live[0].Value.Uint64())*5/4+overhead)); fitting != set {
				set = fitting
				debug.SetMemoryLimit(set)
			}
			select {
			case <-ticker.C:
			case <-restored:
				return
			}
		}
	})
	return func() {
		close(restored)
		adjusting.Wait()
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
