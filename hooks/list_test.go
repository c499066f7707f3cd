package hooks

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAListPastTheLimitIsPassedOver(t *testing.T) {
	for items, want := range map[int]int{1: 1, maxListed: maxListed, maxListed + 1: 0} {
		var payload struct {
			Calls list[struct{ ID string }]
			After string
		}
		text := `{"Calls": [` + strings.Repeat("{},", items-1) + `{}], "After": "read"}`
		if err := json.Unmarshal([]byte(text), &payload); err != nil ||
			len(payload.Calls) != want || payload.After != "read" {
			t.Errorf("%d items gave %d, then %q: %v", items, len(payload.Calls), payload.After, err)
		}
	}
}
