package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

// ErrAltered reports a ref that no longer holds the files that it was made for.
var ErrAltered = errors.New("no longer holds the files")

// SavePoint is a pin that has a name, and stays until it is deleted.
type SavePoint struct {
	Name     string       `json:"name"`
	Snapshot ID           `json:"snapshot"`
	Tree     gitexec.Hash `json:"tree"`
	Note     string       `json:"note"`
	Time     time.Time    `json:"time"`
	Worktree string       `json:"worktree"`
}

func savePointNumber(name string) (int, bool) {
	digits, ok := strings.CutPrefix(strings.ToLower(name), "cp-")
	n, err := strconv.ParseUint(digits, 10, 31)
	return int(n), ok && err == nil
}

func savePointName(n int) string { return fmt.Sprintf("cp-%04d", n) }

// savesPath lists every save point ever made, so that no name is used twice. The refs say which still exist.
func (s *shared) savesPath() string { return s.Store.Path("saves.json") }

func (r Reader) readSaves() []SavePoint {
	saves, _ := store.ReadJSON[[]SavePoint](r.savesPath())
	return saves
}

// SavePoints are the repository's, oldest first. One whose record is lost has only its name.
func (c *Catalog) SavePoints() []SavePoint {
	return slices.SortedFunc(maps.Values(c.savePoints), func(a, b SavePoint) int {
		return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
}

// addSavePoints adds the save points that have these refs, by name. Each keeps its snapshot as any pin does.
func (c *Catalog) addSavePoints(refs map[string]gitexec.Hash) {
	c.savePoints, c.saveRefs, c.saved = map[string]SavePoint{}, refs, map[ID]string{}
	for name := range refs {
		c.savePoints[name] = SavePoint{Name: name}
	}
	for _, point := range c.reader.readSaves() {
		if refs[point.Name] != "" {
			c.savePoints[point.Name], c.saved[point.Snapshot] = point, point.Name
		}
	}
}

// SavePoint finds a save point by its name, with or without the zeros and its ref's prefix.
func (c *Catalog) SavePoint(name string) (SavePoint, bool) {
	shortPrefix := strings.TrimPrefix(pinPrefix, "refs/")
	n, isName := savePointNumber(strings.TrimPrefix(strings.TrimPrefix(name, "refs/"), shortPrefix))
	point, ok := c.savePoints[savePointName(n)]
	return point, ok && isName
}

// SavePointByNote finds the save point that has this note, in any letter case, and refuses a note that several have.
func (c *Catalog) SavePointByNote(note string) (_ SavePoint, found bool, err error) {
	points := slices.DeleteFunc(c.SavePoints(), func(p SavePoint) bool {
		return p.Note == "" || !strings.EqualFold(p.Note, text.Line(note))
	})
	switch len(points) {
	case 0:
		return SavePoint{}, false, nil
	case 1:
		return points[0], true, nil
	}
	newest := points[len(points)-1].Name
	return SavePoint{}, true, advice.Ambiguous.Errorf(
		"Give a name, such as "+newest+" for the newest. See them with: tm save --list",
		"%s is ambiguous: it is the note of %d save points", text.Name(note), len(points))
}

// SavedAs names the newest save point that holds the snapshot, or is "".
func (c *Catalog) SavedAs(id ID) string { return c.saved[id] }

// Open reads a save point's snapshot, and refuses one whose ref was moved.
func (c *Catalog) Open(ctx context.Context, point SavePoint) (found *Snapshot, err error) {
	hashes := []gitexec.Hash{c.saveRefs[point.Name]}
	err = c.reader.Repo.Objects().ReadCommits(ctx, hashes, func(_ int, commit gitexec.Commit) {
		found = fromCommit(cmp.Or(point.Snapshot, ID(commit.Time.UnixMilli())), pinPrefix+point.Name, commit)
	})
	switch {
	case err != nil:
		return nil, err
	case found.Tree == "":
		return nil, advice.Corrupt.Errorf(advice.Damaged, "save point %s is a %w", point.Name, gitexec.ErrMissingObject)
	case point.Tree != "" && found.Tree != point.Tree:
		return nil, advice.Corrupt.Errorf(advice.Damaged,
			"%s %w that were saved: its ref was moved", point.Name, ErrAltered)
	}
	return found, found.CheckFormat()
}

// Save makes the next save point, of a snapshot that is published.
func (p Pinner) Save(ctx context.Context, s *Snapshot, note string) (SavePoint, error) {
	catalog, err := p.reader().Catalog(ctx)
	if err != nil {
		return SavePoint{}, err
	}
	saves, highest := p.reader().readSaves(), 0
	for _, point := range slices.Concat(saves, catalog.SavePoints()) {
		n, _ := savePointNumber(point.Name)
		highest = max(highest, n)
	}
	point := SavePoint{
		Name: savePointName(highest + 1), Snapshot: s.ID, Tree: s.Tree,
		Note: text.Line(note), Time: time.Now(), Worktree: s.Worktree,
	}
	if err := store.WriteJSONDurably(p.savesPath(), append(saves, point)); err != nil {
		return SavePoint{}, err
	}
	create := gitexec.RefUpdate{Ref: gitexec.Ref{Name: pinPrefix + point.Name, Hash: s.Commit}, Create: true}
	return point, p.Repo.RefStore().Update(ctx, append(s.Pin().keepNested(nil), create)...)
}

// DeleteSavePoint deletes a save point. Its snapshot gets an ordinary pin, so that a mistake loses nothing.
func (c *Catalog) DeleteSavePoint(ctx context.Context, point SavePoint) error {
	unlock, err := c.reader.Store.Lock(ctx, store.SnapshotLock)
	if err != nil {
		return err
	}
	defer unlock()
	if s, err := c.Open(ctx, point); err == nil {
		if err := c.reader.pinner().Pin(ctx, s.Pin()); err != nil {
			return err
		}
	}
	return c.reader.pinner().deleteSavePoints(ctx, point)
}

func (p Pinner) deleteSavePoints(ctx context.Context, points ...SavePoint) error {
	updates := make([]gitexec.RefUpdate, len(points))
	for i, point := range points {
		updates[i].Name = pinPrefix + point.Name
	}
	return p.Repo.RefStore().Update(ctx, updates...)
}
