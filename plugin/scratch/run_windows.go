package scratch

import (
	"errors"

	"timemachine/gitexec/proc"
)

func cutOff(*proc.Spec) {}

// adopt refuses every job, since nothing here would end its processes or deny it the network.
func adopt(bool) (endAll func(), err error) { return nil, errors.ErrUnsupported }
