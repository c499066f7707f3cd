package proc

import (
	"os"
	"syscall"
)

// OwnSession is the Attr of a child that this console's Ctrl-C does not reach.
func OwnSession() *syscall.SysProcAttr { return ownGroup(true) }

func ownGroup(wanted bool) *syscall.SysProcAttr {
	if !wanted {
		return &syscall.SysProcAttr{}
	}
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// killGroupOf reaches only the child itself.
func killGroupOf(pid int) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Kill()
	}
}
