package store

import (
	"encoding/json"
	"errors"
	"os"
	"time"
)

// Failure is a hook call that could not do its job.
type Failure struct {
	Time  time.Time `json:"time"`
	Cause string    `json:"cause"`
	Next  string    `json:"next,omitempty"`
}

// ErrorLog is the file that lists failures, one JSON object a line.
func (s *Store) ErrorLog() string { return s.Path("errors.log") }

// FailurePath holds this working tree's last failure, until a snapshot succeeds.
func (s *Store) FailurePath() string { return s.WorktreePath("failure.json") }

// OffMarker is a file that exists while timemachine.enabled is false, for the callers that do not ask git.
func (s *Store) OffMarker() string { return s.WorktreePath("off") }

// LogFailure keeps the failure for `tm status`.
func (s *Store) LogFailure(failure Failure) error {
	const largestLog = 256 << 10
	if err := s.Create(); err != nil {
		return err
	}
	if StampOf(s.ErrorLog()).Size > largestLog {
		_ = os.Rename(s.ErrorLog(), s.ErrorLog()+".old")
	}
	line, err := json.Marshal(failure)
	if err != nil {
		return err
	}
	return errors.Join(AppendFile(s.ErrorLog(), append(line, '\n')), WriteFile(s.FailurePath(), line))
}

// LastFailure returns the last failure, unless a snapshot has succeeded since.
func (s *Store) LastFailure() (Failure, bool) { return ReadJSON[Failure](s.FailurePath()) }
