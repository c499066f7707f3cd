package store

// Deprecated: use LinkedRoots.
func (s *Store) Standing() map[string]string { return s.LinkedRoots() }
