//go:build !linux || !(amd64 || arm64)

package relay

const supported = false

// Pass does nothing, since this system has no hook server.
func Pass(_, _ []string) Attempt { return Attempt{} }
