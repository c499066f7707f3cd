// Package advice carries errors that are meant for the user: a cause, and the next thing to try.
package advice

import (
	"errors"
	"fmt"
)

// Damaged is the next thing to try when part of the record is lost or altered.
const Damaged = "See what else is damaged with: tm fsck"

type advised struct {
	error
	next string
	code Code
}

func (a advised) Unwrap() error { return a.error }

// Errorf is fmt.Errorf with the next thing to try.
func Errorf(next, format string, args ...any) error {
	return advised{error: fmt.Errorf(format, args...), next: next}
}

// Next returns the next thing to try after err, or "" if it carries none.
func Next(err error) string {
	a, _ := errors.AsType[advised](err)
	return a.next
}

// Code names a kind of failure for scripts. The manual lists the codes.
type Code string

// The codes. An error that was given none has Refused if it carries advice, and otherwise Failed.
const (
	Failed       Code = "failed"
	Refused      Code = "refused"
	Usage        Code = "usage"
	Interrupted  Code = "interrupted"
	NoRepository Code = "no-repository"
	NotFound     Code = "not-found"
	Ambiguous    Code = "ambiguous"
	Pruned       Code = "pruned"
	NothingToDo  Code = "nothing-to-do"
	NotSaved     Code = "not-saved"
	Conflict     Code = "conflict"
	NeedsYes     Code = "needs-yes"
	Running      Code = "running"
	StalePlan    Code = "stale-plan"
	Corrupt      Code = "damaged"
)

// Errorf is the package's Errorf for an error with this code.
func (c Code) Errorf(next, format string, args ...any) error {
	return advised{error: fmt.Errorf(format, args...), next: next, code: c}
}

// CodeOf returns the outermost code that err carries.
func CodeOf(err error) Code {
	code := Failed
	for a, ok := errors.AsType[advised](err); ok; a, ok = errors.AsType[advised](a.error) {
		if a.code != "" {
			return a.code
		}
		code = Refused
	}
	return code
}
