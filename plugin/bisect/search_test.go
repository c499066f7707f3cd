package bisect

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Besides the search, a bisection checks the bad end, the good end if nothing else passed, and both borders again.
func TestSearchFindsTheBreakWithinItsBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 600 {
		n := 1 + random.IntN(200)
		rests := make([]bool, n+1)
		// Many short turns beside a long one are the hard case.
		density, start := random.Float64(), random.IntN(n)
		end := start + random.IntN(n-start+1)
		for i := range rests {
			rests[i] = random.Float64() < density && (i <= start || i >= end)
		}
		for culprit := 1; culprit <= n; culprit++ {
			turnStart := culprit - 1
			for turnStart > 0 && !rests[turnStart] {
				turnStart--
			}
			runs := 3
			good, bad, _ := search(rests, func(i int) (outcome, error) {
				// Earlier turns are broken until they end.
				if runs++; i >= culprit || i < turnStart && !rests[i] {
					return broken, nil
				}
				return works, nil
			})
			if good == 0 {
				runs++
			}
			if good != culprit-1 || bad != culprit || float64(runs) > math.Log2(float64(n))+6 {
				t.Fatalf("step %d of %d: found %d to %d in %d runs; rests %v", culprit, n, good, bad, runs, rests)
			}
		}
	}
}

func TestSearchPassesOverStatesThatCannotBeChecked(t *testing.T) {
	rests := []bool{true, false, true, false, true, true, false, true, true}
	good, bad, _ := search(rests, func(i int) (outcome, error) {
		return []outcome{works, works, unknown, works, unknown, unknown, broken, unknown, broken}[i], nil
	})
	if good != 3 || bad != 6 {
		t.Errorf("found %d to %d, want 3 to 6", good, bad)
	}
}

func TestMinimiseKeepsJustWhatIsNeeded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		items := random.Perm(1 + random.IntN(30))
		needed := min(len(items), 1+random.IntN(3))
		found, _ := minimise(items, func(try []int) (bool, error) {
			return len(slices.DeleteFunc(slices.Clone(try), func(i int) bool { return i >= needed })) == needed, nil
		})
		if len(found) != needed || slices.Max(found) != needed-1 {
			t.Fatalf("of %v, found %v; want those below %d", items, found, needed)
		}
	}
}
