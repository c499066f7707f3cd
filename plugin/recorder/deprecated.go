package recorder

import (
	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
)

// Deprecated: use Transaction.
type Workbench = Transaction

// Deprecated: use HowToSave.
func Cover(path gitexec.Path, reason snapshot.Reason) string { return HowToSave(path, reason) }
