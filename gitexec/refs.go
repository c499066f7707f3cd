package gitexec

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Ref is a full ref name and the object that it names.
type Ref struct {
	Name string
	Hash Hash
}

// List lists the refs below the prefixes, without reading their objects.
func (rs RefStore) List(ctx context.Context, prefixes ...string) ([]Ref, error) {
	args := append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, prefixes...)
	out, err := rs.repo.storeGit.output(ctx, nil, args...)
	var refs []Ref
	for line := range strings.Lines(out) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs = append(refs, Ref{Name: name, Hash: Hash(hash)})
	}
	return refs, err
}

// Resolve returns the object that each name stands for, or "" where there is none.
func (rs RefStore) Resolve(ctx context.Context, names ...string) ([]Hash, error) {
	input := strings.NewReader(terminated(names, "\n"))
	out, err := rs.repo.storeGit.output(ctx, input, "cat-file", "--batch-check=%(objectname)", "--buffer")
	if err != nil {
		return nil, err
	}
	hashes := make([]Hash, 0, len(names))
	for line := range strings.Lines(out) {
		if strings.Contains(line, " ") { // "<name> missing"
			line = ""
		}
		hashes = append(hashes, Hash(strings.TrimSpace(line)))
	}
	if len(hashes) != len(names) {
		return nil, fmt.Errorf("git cat-file: %d answers for %d names", len(hashes), len(names))
	}
	return hashes, nil
}

// RefUpdate points a ref at Hash, or deletes it when Hash is empty.
type RefUpdate struct {
	Ref
	// Create requires that the ref does not exist yet.
	Create bool
	// Old, if set, makes a deletion fail unless the ref still has this value.
	Old Hash
}

// Update makes all of the updates or none.
func (rs RefStore) Update(ctx context.Context, updates ...RefUpdate) error {
	if len(updates) == 0 {
		return nil
	}
	return rs.updateThrough(ctx, rs.writerGit(), updates)
}

func (rs RefStore) updateThrough(ctx context.Context, g git, updates []RefUpdate) error {
	writer, err := startWriter(g)
	if err != nil {
		return err
	}
	return (&RefTransaction{ctx: ctx, repo: rs.repo, writer: writer}).Commit(updates...)
}

// RefTransaction is a waiting git process, started early to keep its start-up off the hook's path.
type RefTransaction struct {
	ctx    context.Context
	repo   *Repo
	writer *refWriter
	// ahead is set by PrepareAhead, which then has the writer.
	ahead *preparedAhead
}

// Begin starts a transaction, which the caller must Commit or Abandon. It waits only briefly for the lock on packed
// refs, which deletions need. So use it only for deletions that can be tried again later.
func (rs RefStore) Begin(ctx context.Context) (*RefTransaction, error) {
	writer, err := rs.keepableWriter()
	if err != nil {
		return nil, err
	}
	return &RefTransaction{ctx: ctx, repo: rs.repo, writer: writer}, nil
}

// Abandon ends the transaction without changing any ref.
func (t *RefTransaction) Abandon() {
	t.settleAhead(nil, nil)
	if t.writer != nil {
		t.writer.release()
		t.writer = nil
	}
}

// Commit makes all of the updates or none.
func (t *RefTransaction) Commit(updates ...RefUpdate) error {
	defer t.Abandon()
	return t.CommitAfter(nil, updates...)
}

// CommitAfter is Commit for refs that name the commits of a writer, which may be nil. It first stores that writer's
// objects, and makes no update if it cannot. It may be called again for a further transaction, and the caller must
// Abandon at the end.
//
// Give deletions a transaction of their own. For those, git holds a lock that the user's git needs too, and would hold
// it while the rest is synced.
func (t *RefTransaction) CommitAfter(objects *Writer, updates ...RefUpdate) (err error) {
	if t.settleAhead(objects, updates) {
		return nil
	}
	rs := t.repo.RefStore()
	if t.writer == nil {
		if t.writer, err = rs.keepableWriter(); err != nil {
			return err
		}
	}
	rs.awaitRefLocks(namesOf(updates))
	if t.ctx.Err() != nil {
		t.Abandon()
		return context.Cause(t.ctx)
	}
	w, end := t.writer, rs.markTransaction()
	t.writer = nil
	leaveRunning := context.AfterFunc(t.ctx, func() { w.stop(context.Cause(t.ctx)) })
	commit := rs.commitInTurn
	if w.unsynced {
		commit = rs.commitOverlapped
	}
	mayHoldLocks, err := commit(w, objects, updates)
	if !mayHoldLocks {
		end()
	}
	if leaveRunning() && err == nil {
		t.writer = w
	} else {
		w.end()
	}
	if errors.Is(err, errNeedsGitsSync) && t.ctx.Err() == nil {
		return rs.updateThrough(t.ctx, rs.hastyGit(), updates)
	}
	return err
}

func namesOf(updates []RefUpdate) (names []string) {
	for _, update := range updates {
		names = append(names, update.Name)
	}
	return names
}

// commitInTurn stores the objects, and then has git write and sync the refs.
func (rs RefStore) commitInTurn(w *refWriter, objects *Writer, updates []RefUpdate) (mayHoldLocks bool, err error) {
	if objects != nil {
		if err := objects.Flush(); err != nil {
			return false, err
		}
	}
	if w.send(commands(updates), "commit") {
		return false, nil
	}
	err = w.failure()
	return exitCode(err) <= 0, err // Only a git that a signal has ended leaves its locks.
}

// commands begins with start, so that git applies none of the updates if a kill cuts its input short.
func commands(updates []RefUpdate) string {
	var script strings.Builder
	script.WriteString("start\n")
	for _, update := range updates {
		switch {
		case update.Hash == "":
			fmt.Fprintln(&script, strings.TrimSpace("delete "+update.Name+" "+string(update.Old)))
		case update.Create:
			fmt.Fprintf(&script, "create %s %s\n", update.Name, update.Hash)
		default:
			fmt.Fprintf(&script, "update %s %s\n", update.Name, update.Hash)
		}
	}
	return script.String()
}
