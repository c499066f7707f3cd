package scratch

import "timemachine/gitexec/proc"

const onlyLoopback = `(version 1) (allow default) (deny network*)
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(allow network* (local unix-socket) (remote unix-socket))`

func denyNetwork(spec *proc.Spec) {
	spec.Name, spec.Args = "/usr/bin/sandbox-exec", append([]string{"-p", onlyLoopback, spec.Name}, spec.Args...)
}

// adoptOrphans does nothing: macOS has no way to reach a process that leaves the job's group.
func adoptOrphans(bool) (endAll func(), err error) { return func() {}, nil }
