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
