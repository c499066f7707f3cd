package scratch

import (
	"errors"

	"timemachine/gitexec/proc"
)

func denyNetwork(*proc.Spec) {}

// adoptOrphans refuses every job, since nothing here would end its processes or deny it the network.
func adoptOrphans(bool) (endAll func(), err error) { return nil, errors.ErrUnsupported }
