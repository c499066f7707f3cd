package main

import (
	"os"

	"timemachine/hooks/launcher"
)

// runLauncher serves the calls that hooks/prepare makes. It reports whether the arguments are one.
func runLauncher(args []string) (exitCode int, ok bool) {
	if len(args) == 0 || args[0] != launcher.Flag {
		return 0, false
	}
	return launcher.Run(args[1:], os.Stderr), true
}
