package app

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// collectSeldom slows the garbage collector while a whole session is read, since most of it is kept.
func collectSeldom() (restore func()) {
	before := debug.SetGCPercent(300)
	return func() { debug.SetGCPercent(before) }
}

// collectBySize lets a small heap grow to a fixed size between collections, and a large one by the usual share. A
// transaction keeps that share small, and with a small heap the collections would then cost as much as the planning.
func collectBySize() (restore func()) {
	const smallHeap, mostPercent = 18 << 20, 400
	var (
		lock     sync.Mutex
		restored bool
		adjust   func(struct{})
	)
	usual := debug.SetGCPercent(100)
	adjust = func(struct{}) {
		lock.Lock()
		defer lock.Unlock()
		if restored {
			return
		}
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		percent := int(smallHeap*100/max(1, live[0].Value.Uint64())) - 100
		debug.SetGCPercent(max(usual, min(percent, mostPercent)))
		runtime.AddCleanup(new(*byte), adjust, struct{}{}) // It runs after the next collection.
	}
	adjust(struct{}{})
	return func() {
		lock.Lock()
		defer lock.Unlock()
		restored = true
		debug.SetGCPercent(usual)
	}
}
