package snapshot

// A Manager's work is split by job among the types below. Each is one pointer, so it costs nothing to make or to pass,
// and each has the Manager's Store, Repo, Git and Settings.

// shared is a Manager's fields without its methods, so that one part does not lead to the others.
type shared Manager

// Taker takes snapshots, and owns the watcher and the caches that make that fast.
type Taker struct{ *shared }

// Reader lists, compares and reads snapshots.
type Reader struct{ *shared }

// Builder is a Reader that also makes new files and commits from saved ones. No ref names what it makes.
type Builder struct{ Reader }

// Pinner keeps snapshots from being pruned, with pins and save points.
type Pinner struct{ *shared }

// Pruner deletes the snapshots and pins that have expired, or all of them.
type Pruner struct{ *shared }

// Maintainer repairs, packs and copies tm's refs and objects.
type Maintainer struct{ *shared }

// Taker returns the part that takes snapshots.
func (m *Manager) Taker() Taker { return Taker{(*shared)(m)} }

// Reader returns the part that reads snapshots.
func (m *Manager) Reader() Reader { return Reader{(*shared)(m)} }

// Builder returns the part that merges and composes snapshots.
func (m *Manager) Builder() Builder { return Builder{m.Reader()} }

// Pinner returns the part that pins snapshots.
func (m *Manager) Pinner() Pinner { return Pinner{(*shared)(m)} }

// Pruner returns the part that deletes snapshots.
func (m *Manager) Pruner() Pruner { return Pruner{(*shared)(m)} }

// Maintainer returns the part that repairs and packs.
func (m *Manager) Maintainer() Maintainer { return Maintainer{(*shared)(m)} }

// Within this package, the parts reach each other through these.

func (s *shared) reader() Reader         { return Reader{s} }
func (s *shared) builder() Builder       { return Builder{Reader{s}} }
func (s *shared) pinner() Pinner         { return Pinner{s} }
func (s *shared) pruner() Pruner         { return Pruner{s} }
func (s *shared) maintainer() Maintainer { return Maintainer{s} }
