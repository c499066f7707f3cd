package restore

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

// Operation is a command that changed files, kept so that `tm redo` can take it back.
// Its file holds it on the first line, and then one change a line.
type Operation struct {
	Command string `json:"command"`
	// Before is the snapshot of the state that it replaced.
	Before snapshot.ID `json:"before"`
	// Session is the one that has it as a step, if any.
	Session string `json:"session,omitempty"`
	// Origins are where a restore without an id found each path.
	Origins []origin `json:"origins,omitempty"`
	// OnlyOutside says that a redo has taken back its changes in the project, and left those outside it.
	OnlyOutside bool `json:"onlyOutside,omitempty"`

	number  int
	changes []snapshot.Change
}

const (
	historyDir = "restores"
	// unfinishedFile names the command that is changing files, for as long as it does.
	unfinishedFile = "unfinished"
)

func operationPath(s *store.Store, number int) string {
	return s.WorktreePath(historyDir, strconv.Itoa(number)+".jsonl")
}

func operationNumbers(s *store.Store) (numbers []int) {
	files, _ := os.ReadDir(s.WorktreePath(historyDir)) // There is no folder before the first.
	for _, file := range files {
		if number, err := strconv.Atoi(strings.TrimSuffix(file.Name(), ".jsonl")); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Apply carries out a plan, all of it or none. The caller holds store.SnapshotLock, and has
// published and pinned the snapshot that the plan was made from. If the plan takes back an
// earlier operation, both leave the history, so that the next redo reaches the one before.
func Apply(ctx context.Context, m *snapshot.Manager, plan *Plan, op Operation, takesBack *Operation) error {
	s := m.Store
	if store.Exists(s.WorktreePath(unfinishedFile)) {
		if last, err := Last(s); err == nil {
			sweepTemporaries(m.Repo, last.changes)
		}
	}
	if len(plan.Changes) == 0 {
		return finish(s, takesBack)
	}
	op.number, op.changes = slices.Max(append(operationNumbers(s), 0))+1, plan.Changes
	op.Origins = plan.origins
	checked := sync.OnceValue(func() error { return checkObjects(ctx, m.Reader(), plan.Changes) })
	go func() { _ = checked() }() // Git works while the operation is written, which counts only if all is there.
	written := store.WriteDurably(operationPath(s, op.number), func(w io.Writer) error {
		return cmp.Or(op.write(w), checked())
	})
	if err := cmp.Or(checked(), written); err != nil {
		return err
	}
	err := store.WriteBytesDurably(s.WorktreePath(unfinishedFile), []byte(op.Command))
	if err == nil {
		err = apply(ctx, m, plan)
	}
	if errors.Is(err, errRollback) {
		return advice.Errorf("Put back the state from before with: tm redo", "%w", err)
	}
	if err != nil {
		return errors.Join(explainFailure(ctx, m.Taker(), plan, err), finish(s, &op))
	}
	if takesBack != nil && len(plan.withheld) > 0 {
		return errors.Join(takesBack.keepOnly(s, plan.withheld), finish(s, &op))
	} else if takesBack != nil {
		return finish(s, &op, takesBack)
	}
	return finish(s)
}

// keepOnly leaves of an operation just the paths that a redo has withheld.
func (op *Operation) keepOnly(s *store.Store, withheld []snapshot.Change) error {
	within := gitexec.Within(snapshot.Paths(withheld, nil))
	op.changes = slices.DeleteFunc(op.changes, func(c snapshot.Change) bool { return !within(c.Path) })
	op.OnlyOutside = true
	return store.WriteDurably(operationPath(s, op.number), op.write)
}

// explainFailure words an error of apply that left every file as it was.
func explainFailure(ctx context.Context, taker snapshot.Taker, plan *Plan, err error) error {
	const format = "cannot write %w; nothing was changed"
	switch {
	case errors.Is(err, ErrChanged):
		stale := advice.StalePlan.Errorf("Run this again.", format, err)
		return errors.Join(stale, taker.RereadStale(ctx, plan.Changes))
	case advice.Next(err) != "":
		return fmt.Errorf(format, err)
	case errors.Is(err, errDamagedCopy),
		errors.Is(err, gitexec.ErrDamagedObject), errors.Is(err, gitexec.ErrMissingObject):
		return advice.Corrupt.Errorf(advice.Damaged, format, err)
	}
	return advice.Errorf("Put that right, then run this again.", format, err)
}

// finish notes that no command is half done, and drops operations that are no longer in effect.
func finish(s *store.Store, void ...*Operation) error {
	err := store.Remove(s.WorktreePath(unfinishedFile))
	for _, op := range void {
		if op != nil {
			err = errors.Join(err, store.Remove(operationPath(s, op.number)))
		}
	}
	return err
}

// checkObjects makes sure that git has what is to be written.
func checkObjects(ctx context.Context, reader snapshot.Reader, changes []snapshot.Change) error {
	missing, err := reader.Missing(ctx, changes)
	paths := snapshot.Paths(changes, func(c snapshot.Change) bool { return missing(snapshot.Change{New: c.New}) })
	if err != nil || len(paths) == 0 {
		return err
	}
	return advice.Corrupt.Errorf("Look for another version with: tm list "+text.Shell(paths[0]),
		"git's objects are missing a version of %s; nothing was changed", text.Names(paths))
}

func (op *Operation) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	err := encoder.Encode(op)
	for i := 0; err == nil && i < len(op.changes); i++ {
		err = encoder.Encode(&op.changes[i])
	}
	return err
}

// Last returns the operation that `tm redo` would take back.
func Last(s *store.Store) (*Operation, error) {
	numbers := operationNumbers(s)
	if len(numbers) == 0 {
		return nil, advice.NothingToDo.Errorf("To take back the agent's work, use: tm undo",
			"there is nothing to redo: no change that tm made here is left to take back")
	}
	return readOperation(s, numbers[len(numbers)-1])
}

func readOperation(s *store.Store, number int) (*Operation, error) {
	op := &Operation{number: number}
	file, err := os.Open(operationPath(s, op.number))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	decoder := json.NewDecoder(bufio.NewReader(file))
	for err = decoder.Decode(op); err == nil && decoder.More(); {
		op.changes = append(op.changes, snapshot.Change{})
		err = decoder.Decode(&op.changes[len(op.changes)-1])
	}
	if err != nil {
		return nil, advice.Corrupt.Errorf("Find the state from before it with: tm list",
			"%s is damaged: %w", text.Name(file.Name()), err)
	}
	return op, nil
}

// Unfinished warns of a command that was killed while it changed files, or returns "".
func Unfinished(s *store.Store) string {
	if !store.Exists(s.WorktreePath(unfinishedFile)) {
		return ""
	}
	unlock, _ := s.TryLock(store.SnapshotLock)
	if unlock == nil { // It may still be at work.
		return ""
	}
	defer unlock()
	command, err := os.ReadFile(s.WorktreePath(unfinishedFile))
	if err != nil {
		return ""
	}
	return fmt.Sprintf("`tm %s` was interrupted and may have changed only some files. "+
		"Put back the state from before it with: tm redo", text.Line(string(command)))
}

// OperationFiles are the files that hold the working tree's operations.
func OperationFiles(s *store.Store) (paths []string) {
	for _, number := range operationNumbers(s) {
		paths = append(paths, operationPath(s, number))
	}
	return paths
}

// Forget empties the history, so that `tm redo` has nothing to take back.
func Forget(s *store.Store) error { return os.RemoveAll(s.WorktreePath(historyDir)) }
