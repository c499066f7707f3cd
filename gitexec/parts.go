package gitexec

// A Repo's work is split by job among the types below. Each is one pointer, so it costs nothing to make or to pass.

// Objects reads and checks the objects in the store's git directory.
type Objects struct{ repo *Repo }

// Objects returns the part of the repository that reads objects.
func (r *Repo) Objects() Objects { return Objects{r} }

// Packs packs tm's objects, and moves objects between repositories as packs and bundles.
type Packs struct{ repo *Repo }

// Packs returns the part of the repository that writes packs.
func (r *Repo) Packs() Packs { return Packs{r} }

// RefStore reads and updates the refs in the store's git directory.
type RefStore struct{ repo *Repo }

// RefStore returns the part of the repository that holds refs.
func (r *Repo) RefStore() RefStore { return RefStore{r} }

// Index reads the user's index. It never writes it.
type Index struct{ repo *Repo }

// Index returns the user's index.
func (r *Repo) Index() Index { return Index{r} }

// History reads the user's own commits, branches, stash and reflog.
type History struct{ repo *Repo }

// History returns the user's history.
func (r *Repo) History() History { return History{r} }

// Differ compares trees and merges files.
type Differ struct{ repo *Repo }

// Differ returns the part of the repository that compares and merges.
func (r *Repo) Differ() Differ { return Differ{r} }

// Filters applies the user's attributes and filters, which convert between a working file and its blob.
type Filters struct{ repo *Repo }

// Filters returns the user's attributes and filters.
func (r *Repo) Filters() Filters { return Filters{r} }

// IgnoreRules tells which paths git ignores.
type IgnoreRules struct{ repo *Repo }

// IgnoreRules returns the user's ignore rules.
func (r *Repo) IgnoreRules() IgnoreRules { return IgnoreRules{r} }

// Worktrees adds, finds and removes linked working trees.
type Worktrees struct{ repo *Repo }

// Worktrees returns the repository's linked working trees.
func (r *Repo) Worktrees() Worktrees { return Worktrees{r} }
