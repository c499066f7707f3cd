#!/bin/sh
# Fails if a Go name of the release is gone or has changed. Run it in the module's root; $1 is apidiff.
#
# released.zip is the API of commit 8f187e79c853a77f7f31817254c35f64655a4b96, written there by:
#
#   GOFLAGS=-trimpath apidiff -m -w released.zip timemachine
set -eu
# apidiff exits 0 whatever it finds.
changes=$("$1" -m -incompatible "$(dirname "$0")/released.zip" timemachine)
[ -n "$changes" ] || exit 0
printf '%s\n' "$changes" "Keep each released name, as an alias or a forwarder in its package's deprecated.go." >&2
exit 1
