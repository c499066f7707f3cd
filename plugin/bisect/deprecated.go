package bisect

// Deprecated: use Searcher.
type Record = Searcher
