package verdict

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/check"
	"timemachine/plugin/scratch"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/testrun"
	"timemachine/plugin/text"
)

// Judge runs one check on one snapshot after another. The caller must Close.
type Judge struct {
	*Ledger
	// Again has files checked that already have a verdict.
	Again bool
	// Progress hears what is being done, and "" once that is over.
	Progress func(doing string)
	// Runs counts the states that were rebuilt.
	Runs int

	manager   *snapshot.Manager
	checkout *scratch.Checkout
	ran      map[gitexec.Hash]bool
	canRun   bool
}

// NewJudge reads the check's earlier verdicts.
func NewJudge(m *snapshot.Manager, c check.Check) *Judge {
	return &Judge{Ledger: Load(m.Store, c), manager: m, Progress: func(string) {}, ran: map[gitexec.Hash]bool{}}
}

// Close removes the checkout.
func (j *Judge) Close() {
	if j.checkout != nil {
		j.checkout.Close()
		j.checkout = nil
	}
}

// Unable is the record of a check that did not run, for the reason given. It is not stored.
func Unable(c check.Check, name string, err error) *Record {
	r := &Record{Verdict: Blocked, Name: name, Check: c, Time: time.Now(), Isolation: "host", Network: "on", LeftOut: []snapshot.LeftOut{}}
	if c.Offline {
		r.Network = "off"
	}
	if err == nil {
		return r
	}
	if r.Reason, r.Next = text.Line(err.Error()), advice.Next(err); errors.Is(err, snapshot.ErrAltered) {
		r.Verdict = Error
	} else if errors.Is(err, gitexec.ErrMissingObject) || errors.Is(err, snapshot.ErrPruned) {
		r.Verdict = Incomplete
	}
	return r
}

// Ready returns why the check cannot run yet, if it cannot.
func (j *Judge) Ready(ctx context.Context) error {
	if j.Check.Command == "" {
		return advice.Errorf("Fill in its command (tm init writes the file if there is none), or give one with --check.", "no check is set in %s", check.File)
	}
	if j.canRun {
		return nil
	}
	err := scratch.CanRun(ctx, j.Check)
	j.canRun = err == nil
	return err
}

// Settle returns the verdict on a snapshot: an earlier one for the same files where there is one, or else a new one.
func (j *Judge) Settle(ctx context.Context, s *snapshot.Snapshot, name string) (r *Record, reused bool, err error) {
	r = j.Record(s.Tree)
	if r != nil && !j.altered(s.ID, s.Tree) && (j.ran[s.Tree] || !j.Again && r.Verdict.Decides() && slices.Equal(r.Copy, j.manager.Settings.VerifyCopy)) {
		return r, true, nil
	}
	r, err = j.Run(ctx, s, name)
	return r, false, err
}

// Run checks a snapshot now. It fails only if it is interrupted, or cannot keep the verdict.
func (j *Judge) Run(ctx context.Context, s *snapshot.Snapshot, name string) (*Record, error) {
	defer j.Progress("")
	err := j.Ready(ctx)
	if err == nil && j.altered(s.ID, s.Tree) {
		err = advice.Errorf(advice.Damaged, "snapshot %s %w that were checked before: its ref was moved", s.ID, snapshot.ErrAltered)
	}
	r := Unable(j.Check, name, err)
	r.Snapshot, r.Tree, r.LeftOut, r.Copy = s.ID, s.Tree, s.LeftOutList(), j.manager.Settings.VerifyCopy
	if err != nil {
		return r, context.Cause(ctx)
	}
	j.Runs++
	j.Progress(name + ": rebuilding it")
	if err := j.rebuild(ctx, s, r); err != nil {
		j.Close()
		r.Verdict, r.Reason, r.Next = Error, text.Line(err.Error()), advice.Damaged
		if errors.Is(err, gitexec.ErrMissingObject) || errors.Is(err, gitexec.ErrFilter) {
			r.Verdict = Incomplete
		}
	} else if err := j.run(ctx, r); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	r.Seconds = math.Round(time.Since(r.Time).Seconds()*1000) / 1000
	return r, j.keep(ctx, s, r)
}

func (j *Judge) rebuild(ctx context.Context, s *snapshot.Snapshot, r *Record) (err error) {
	if err := j.manager.Reader().CheckIntact(ctx, s); err != nil {
		return err
	}
	if s, err = j.manager.Builder().Fetched(ctx, s); err != nil {
		return err
	}
	r.LeftOut = s.LeftOutList()
	if j.checkout == nil {
		if j.checkout, err = scratch.New(ctx, j.manager); err != nil {
			return err
		}
	}
	if err = j.checkout.Hold(ctx, s); err != nil && ctx.Err() == nil {
		if lacking := j.manager.Reader().CheckWhole(ctx, s); lacking != nil {
			return lacking
		}
	}
	return err
}

// A shell's exit codes.
const cannotRun, notFound, firstSignal, lastSignal = 126, 127, 129, 159

// cleanRoom is the usual reason why a command that works in the user's folder does not in the checkout.
const cleanRoom = "It runs with no ignored files and few variables. Add what it needs to setup or env in " + check.File + ", or to git config timemachine.verifyCopy."

// run runs the setup and the check, and keeps their output.
func (j *Judge) run(ctx context.Context, r *Record) error {
	c := j.Check
	var log strings.Builder
	logged := func(command string, run func(context.Context, check.Check) (int, string, error)) (code int, printed string, err error) {
		j.Progress(r.Name + ": " + text.Line(command))
		code, printed, err = run(ctx, c)
		_, _ = io.WriteString(&log, "$ "+command+"\n"+printed)
		return code, printed, err
	}
	r.Verdict = Pass
	if c.Setup != "" {
		code, _, err := logged(c.Setup, j.checkout.RunSetup)
		if r.Verdict, r.Reason = j.read("the setup", code, err); r.Verdict != Pass && !errors.Is(err, scratch.ErrTimeout) {
			r.Verdict, r.Next = Incomplete, cleanRoom
		}
	}
	if r.Verdict == Pass {
		code, printed, err := logged(c.Command, j.checkout.RunCommand)
		if r.Verdict, r.Reason = j.read("the check", code, err); c.ByOutput && r.Verdict == Pass {
			if tests, understood := testrun.Parse(c.Command, printed); understood && tests.Red() {
				r.Verdict, r.Reason = Fail, text.Count(tests.Failed, "test")+" failed"
			} else if !understood || !tests.Green() {
				r.Verdict, r.Reason = Error, "its output does not show that the tests passed"
			}
		}
		if code == notFound {
			r.Next = cleanRoom
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.Log = fmt.Sprintf("%d-%.8s.log", r.Time.UnixMilli(), r.Tree)
	return store.WriteFile(r.LogPath(j.manager.Store), []byte(j.checkout.Redact(log.String(), c.Env)))
}

// read tells a command that said no from one that broke down.
func (j *Judge) read(what string, code int, err error) (Verdict, string) {
	switch {
	case errors.Is(err, scratch.ErrTimeout):
		return Error, fmt.Sprintf("%s timed out after %s", what, text.Count(j.Check.Timeout, "second"))
	case err != nil:
		return Error, what + " could not start: " + text.Line(err.Error())
	case code == 0:
		return Pass, ""
	case code == cannotRun || code == notFound:
		return Error, fmt.Sprintf("%s could not start (exit %d)", what, code)
	case code >= firstSignal && code <= lastSignal:
		return Error, what + " crashed or was killed"
	}
	return Fail, fmt.Sprintf("%s exited with %d", what, code)
}

// keep signs and stores the record. The newest PASS is pinned.
func (j *Judge) keep(ctx context.Context, s *snapshot.Snapshot, r *Record) error {
	m := j.manager
	unlock, err := m.Store.Lock(ctx, store.SnapshotLock)
	if err != nil {
		return err
	}
	defer unlock()
	key, err := keyOf(m.Store, true)
	if err != nil {
		return advice.Errorf("Make your state folder writable, or set XDG_STATE_HOME.", "cannot sign the verdict: %w", err)
	}
	newest := s.ID != 0
	for _, other := range j.newest {
		newest = newest && (other.Verdict != Pass || other.Snapshot <= s.ID)
	}
	if r.Verdict == Pass && newest {
		if err := m.Pinner().Pin(ctx, s.Pin()); err != nil {
			return err
		}
	}
	j.newest[r.Tree], j.ran[r.Tree] = r, true
	return key.append(m.Store, r)
}
