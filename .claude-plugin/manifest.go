// Package manifest gives the binary the version in plugin.json, the one place that holds it.
// It is here because Go embeds only files that lie beside the source.
package manifest

import (
	_ "embed"
	"encoding/json"
)

//go:embed plugin.json
var content []byte

// Version is that of the plugin and of tm.
func Version() string {
	var plugin struct{ Version string }
	_ = json.Unmarshal(content, &plugin) // Claude Code would not load such a plugin, and the tests say so.
	return plugin.Version
}
