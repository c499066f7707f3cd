package fork

// Deprecated: use Exists.
func (f *Fork) Stands() bool { return f.Exists() }
