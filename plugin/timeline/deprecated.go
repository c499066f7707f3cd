package timeline

import (
	"timemachine/plugin/journal"
	"timemachine/plugin/store"
)

// Deprecated: use LoadUnflushed.
func Foresee(s *store.Store, log *journal.Log) (*Session, error) { return LoadUnflushed(s, log) }
