package rehearsal

// Deprecated: use Session.
type Stage = Session
