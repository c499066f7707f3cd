package gitexec

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Ref is a full ref name and the object that it names.
type Ref struct {
	Name string
	Hash Hash
}

// Refs lists the refs below the prefixes, without reading their objects.
func (r *Repo) Refs(ctx context.Context, prefixes ...string) ([]Ref, error) {
	out, err := r.vault.output(ctx, nil, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, prefixes...)...)
	var refs []Ref
	for line := range strings.Lines(out) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs = append(refs, Ref{Name: name, Hash: Hash(hash)})
	}
	return refs, err
}

// Resolve returns the object that each name stands for, or "" where there is none.
func (r *Repo) Resolve(ctx context.Context, names ...string) ([]Hash, error) {
	out, err := r.vault.output(ctx, strings.NewReader(terminated(names, "\n")), "cat-file", "--batch-check=%(objectname)", "--buffer")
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
}

// UpdateRefs makes all of the updates or none.
func (r *Repo) UpdateRefs(ctx context.Context, updates ...RefUpdate) error {
	if len(updates) == 0 {
		return nil
	}
	transaction, err := r.BeginRefs(ctx)
	if err != nil {
		return err
	}
	return transaction.Commit(updates...)
}

// RefTransaction is a waiting git process, started early to keep its start-up off the hook's path.
type RefTransaction struct {
	repo   *Repo
	stream *stream
}

// BeginRefs starts a transaction, which the caller must Commit or Abandon.
func (r *Repo) BeginRefs(ctx context.Context) (*RefTransaction, error) {
	// Newer git also runs hooks that its configuration declares, whatever core.hooksPath says.
	// A deletion needs the lock on packed refs, which is not worth a long wait.
	s, err := r.vault.withConfig("hook.reference-transaction.enabled=false", "core.packedRefsTimeout=100").
		start(ctx, "update-ref", "--no-deref", "--stdin")
	if err != nil {
		return nil, err
	}
	return &RefTransaction{repo: r, stream: s}, nil
}

// Abandon changes nothing.
func (t *RefTransaction) Abandon() { t.stream.abandon() }

// Commit makes all of the updates or none.
func (t *RefTransaction) Commit(updates ...RefUpdate) error {
	var script strings.Builder
	// Between start and commit, input that a kill cut short changes nothing.
	script.WriteString("start\n")
	for _, update := range updates {
		switch {
		case update.Hash == "":
			fmt.Fprintf(&script, "delete %s\n", update.Name)
		case update.Create:
			fmt.Fprintf(&script, "create %s %s\n", update.Name, update.Hash)
		default:
			fmt.Fprintf(&script, "update %s %s\n", update.Name, update.Hash)
		}
	}
	script.WriteString("commit\n")
	end := t.repo.noteTransaction()
	_, _ = io.WriteString(t.stream.session.In, script.String()) // A failed write shows in wait.
	_ = t.stream.session.In.Close()
	for line, ok := t.stream.field('\n'); ok; line, ok = t.stream.field('\n') {
		if line == "commit: ok" { // The refs are on disk, so git's exit is not waited for.
			t.stream.abandon()
			end()
			return nil
		}
	}
	err := t.stream.wait()
	if err == nil || exitCode(err) > 0 { // Otherwise a signal ended git.
		end()
	}
	return err
}

// SweepRefs removes what a crash leaves among the loose refs below prefix: lock files,
// and files that hold no hash, which break git fetch. The caller must be their only writer.
func (r *Repo) SweepRefs(prefix string) (removed int, err error) {
	dir := filepath.Join(r.Vault, prefix)
	files, _ := os.ReadDir(dir) // There is no such folder before the first ref, or with reftable.
	for _, file := range files {
		const shortestRef = 40
		info, err := file.Info()
		if err != nil || !info.Mode().IsRegular() || info.Size() >= shortestRef && !strings.HasSuffix(file.Name(), ".lock") {
			continue
		}
		if err := os.Remove(filepath.Join(dir, file.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return removed, err
		}
		removed++
	}
	return removed, nil
}

// UnlockRef removes the lock that a killed git left on a ref. The caller must be its only writer.
func (r *Repo) UnlockRef(name string) error {
	if path := filepath.Join(r.Vault, name+".lock"); isThere(path) {
		return removeIfThere(path)
	}
	return nil
}

func isThere(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// RefFiles sums up the files that git would read for these refs, or folders of refs.
// While it stays the same, so do they. It starts no process.
func (r *Repo) RefFiles(names ...string) string {
	sum := sha256.New()
	for _, dir := range []string{r.GitDir, r.Vault} {
		tables, _ := os.ReadFile(filepath.Join(dir, "reftable", "tables.list"))
		sum.Write(tables)
	}
	const mostLinks = 5
	for _, name := range append(names, "packed-refs") {
		for range mostLinks {
			path := filepath.Join(r.Vault, name)
			if name == "HEAD" {
				path = filepath.Join(r.GitDir, name)
			}
			var content []byte
			if info, err := os.Stat(path); err == nil && (info.IsDir() || name == "packed-refs") {
				content = fmt.Append(nil, info.Size(), info.ModTime().UnixNano())
			} else if err == nil {
				content, _ = os.ReadFile(path)
			}
			sum.Write(append(content, 0))
			target, isLink := strings.CutPrefix(strings.TrimSpace(string(content)), "ref: ")
			if name = target; !isLink {
				break
			}
		}
	}
	return string(sum.Sum(nil))
}
