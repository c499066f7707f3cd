package hooks

import (
	"bytes"
	"encoding/json"
)

// maxListed bounds the calls and the tasks that one payload lists.
const maxListed = 1000

// list is a JSON array that is read as nil if it has more than maxListed items.
type list[T any] []T

// UnmarshalJSON stops at the limit, so that millions of empty items cost no memory.
func (l *list[T]) UnmarshalJSON(content []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(content))
	if opening, _ := decoder.Token(); opening != json.Delim('[') {
		return nil
	}
	items := list[T]{}
	for decoder.More() {
		if len(items) == maxListed {
			return nil
		}
		var item T
		_ = decoder.Decode(&item) // A field of an unexpected type is skipped.
		items = append(items, item)
	}
	*l = items
	return nil
}
