//go:build !linux

package relay

// Pass handles nothing, since only Linux has a hook server.
func Pass(string) (taken []byte, handled bool) { return nil, false }
