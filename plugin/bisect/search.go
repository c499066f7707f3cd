package bisect

import "slices"

// outcome is what a probe finds.
type outcome int

const (
	unknown outcome = iota
	works
	broken
)

// search finds where a row of states goes from working to broken. It assumes that the first works and the last is
// broken. It tries the states marked in rests first, so that a state in the middle of a turn is blamed only if that
// turn ends broken. Any states between the two that it returns could not be checked.
func search(rests []bool, probe func(i int) (outcome, error)) (good, bad int, err error) {
	good, bad = 0, len(rests)-1
	skipped := map[int]bool{}
	candidates := func(keep func(i int) bool) (found []int) {
		for i := good + 1; i < bad; i++ {
			if !skipped[i] && keep(i) {
				found = append(found, i)
			}
		}
		return found
	}
	try := func(i int) {
		var found outcome
		switch found, err = probe(i); found {
		case works:
			good = i
		case broken:
			bad = i
		default:
			skipped[i] = true
		}
	}
	// Halve the steps, not the turns. That reaches a long turn early, and leaves runs for the search within it.
	// This is Gilbert and Moore's code, which finds a turn of m steps among n in log2(n/m) + 2 probes.
	low, high := 0.0, float64(bad)
	for err == nil {
		ends := candidates(func(i int) bool { return rests[i] })
		if len(ends) == 0 {
			break
		}
		bounds := slices.Concat([]int{good}, ends, []int{bad})
		middle, before := (low+high)/2, 0
		for before+1 < len(bounds) && float64(bounds[before]+bounds[before+1])/2 < middle {
			before++
		}
		split := bounds[before]
		if split != good && split != bad {
			try(split)
		}
		switch {
		case skipped[split]:
			low, high = float64(good), float64(bad)
		case split == good:
			low = middle
		default:
			high = middle
		}
	}
	for err == nil {
		steps := candidates(func(int) bool { return true })
		if len(steps) == 0 {
			break
		}
		try(steps[(len(steps)-1)/2])
	}
	return good, bad, err
}

// minimise returns a broken subset of the items, from which no item can be left out. It assumes that all of them
// together are broken.
func minimise[T any](items []T, isBroken func([]T) (bool, error)) ([]T, error) {
	const fewEnoughToTryEach = 6
	parts := 2
	if len(items) <= fewEnoughToTryEach {
		parts = len(items)
	}
	for len(items) > 1 {
		size := (len(items) + parts - 1) / parts
		tries := slices.Collect(slices.Chunk(items, size))
		for start := 0; start < len(items) && parts > 2; start += size {
			tries = append(tries, slices.Concat(items[:start], items[min(len(items), start+size):]))
		}
		found := false
		for _, try := range tries {
			var err error
			if found, err = isBroken(try); err != nil {
				return nil, err
			} else if found {
				items, parts = try, 2
				break
			}
		}
		if !found && size == 1 {
			break
		} else if !found {
			parts = min(len(items), 2*parts)
		}
	}
	return items, nil
}
