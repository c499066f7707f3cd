package timeline

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// Patches returns the hunks of each change, through one git process. A patch is "" for a binary file, and where a
// version is gone.
func Patches(ctx context.Context, m *snapshot.Manager, changes []snapshot.Change) ([]string, error) {
	missing, err := m.Reader().Missing(ctx, changes)
	if err != nil {
		return nil, err
	}
	// Numbers stand in for the paths, which may repeat and are quoted in a patch.
	var numbered []snapshot.Change
	for i, change := range changes {
		change.Path = gitexec.Path(strconv.Itoa(i))
		if !missing(change) {
			numbered = append(numbered, change)
		}
	}
	all := bytes.NewBufferString("\n")
	err = m.Reader().Patch(ctx, numbered, all)
	patches := make([]string, len(changes))
	for part := range strings.SplitSeq(all.String(), "\ndiff --git a/") {
		var i int
		if _, scanErr := fmt.Sscan(part[:min(len(part), 20)], &i); scanErr == nil && strings.Contains(part, "\n@@") {
			patches[i] += strings.TrimSuffix(part[strings.Index(part, "\n@@")+1:], "\n") + "\n"
		}
	}
	return patches, err
}
