//go:build unix

package proc

import "syscall"

// OwnSession is the Attr of a child that no terminal and no signal to this process's group reaches.
func OwnSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func ownGroup(wanted bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: wanted} }

func killGroupOf(pid int) { _ = syscall.Kill(-pid, syscall.SIGKILL) }
