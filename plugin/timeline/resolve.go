package timeline

import (
	"context"
	"strconv"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

// Point is what an id stands for: a snapshot, or a step of a session.
type Point struct {
	Session *Session
	Step    *Step

	snapshot *snapshot.Snapshot
	catalog  *snapshot.Catalog
}

// PointAt is the point of a snapshot that is at hand.
func PointAt(s *snapshot.Snapshot) *Point { return &Point{snapshot: s} }

// Resolver reads the ids that commands take.
type Resolver struct {
	Store   *store.Store
	Catalog *snapshot.Catalog
	// Current returns the session that a bare step number belongs to.
	Current func() (*Session, error)
}

func stepNumber(name string) (int, bool) {
	const mostDigits = 7
	n, err := strconv.Atoi(name)
	return n, err == nil && len(name) <= mostDigits && strings.Trim(name, "0123456789") == ""
}

// LooksLikeID reports whether a word has the form of an id, whether or not there is one.
func LooksLikeID(name string) bool {
	const shortestHash = 8
	_, isStep := stepNumber(name[strings.LastIndexByte(name, ':')+1:])
	_, isSavePoint := stepNumber(strings.TrimPrefix(strings.ToLower(name), "cp-"))
	folder, rest, _ := strings.Cut(strings.TrimPrefix(name, "refs/"), "/")
	return isStep || isSavePoint || name == "latest" ||
		len(name) >= shortestHash && strings.Trim(name, "0123456789abcdefABCDEF") == "" ||
		(folder == "timemachine" || folder == "timemachine-pins") && LooksLikeID(rest)
}

// Resolve returns what an id stands for.
func (r *Resolver) Resolve(ctx context.Context, name string) (*Point, error) {
	colon := strings.LastIndexByte(name, ':')
	if n, ok := stepNumber(name[colon+1:]); ok {
		session, err := r.session(name[:max(0, colon)])
		if err != nil {
			return nil, err
		}
		step, err := session.Step(n)
		return &Point{Session: session, Step: step, catalog: r.Catalog}, err
	}
	if found, err := r.Catalog.Find(ctx, name); found != nil || err != nil {
		return &Point{snapshot: found}, err
	}
	if point, err := r.Branch(name); point != nil || err != nil {
		return point, err
	}
	if name == "latest" {
		return nil, advice.NotFound.Errorf("See whether recording works with: tm status", "there is no snapshot of this working tree yet")
	}
	if strings.HasPrefix(name, "cp-") {
		return nil, advice.NotFound.Errorf("See them with: tm save --list", "there is no save point called %s", text.Name(name))
	}
	return nil, advice.NotFound.Errorf("See the snapshots with: tm list", "there is no snapshot or step called %s", text.Name(name))
}

// Branch returns the last step of the line with that name in the newest session that has one, or nil.
func (r *Resolver) Branch(name string) (*Point, error) {
	colon := strings.LastIndexByte(name, ':')
	if LooksLikeID(name) || strings.ContainsAny(name[colon+1:], "/. ") {
		return nil, nil
	}
	sessions, err := List(r.Store)
	if err != nil {
		return nil, err
	}
	for _, info := range sessions {
		if !strings.HasPrefix(info.ID, name[:max(0, colon)]) || !info.Branches {
			continue
		}
		session, err := Load(r.Store, info.ID)
		if err != nil {
			return nil, err
		}
		if tip := session.Branch(name[colon+1:]); tip != nil {
			return &Point{Session: session, Step: tip, catalog: r.Catalog}, nil
		}
	}
	return nil, nil
}

func (r *Resolver) session(name string) (*Session, error) {
	if name == "" {
		return r.Current()
	}
	id, err := Find(r.Store, name)
	if err != nil {
		return nil, err
	}
	return Load(r.Store, id)
}

// Snapshot returns the state at the point, and refuses a step whose snapshot is gone.
func (p *Point) Snapshot(ctx context.Context) (*snapshot.Snapshot, error) {
	if p.Step == nil {
		return p.snapshot, nil
	}
	return p.Session.StateAfter(ctx, p.catalog, p.Step)
}

// Pruned reports whether the step had a snapshot that is gone.
func (s *Step) Pruned(catalog *snapshot.Catalog) bool {
	return s.After.ID != 0 && catalog != nil && !catalog.Has(s.After.ID)
}

// StateAfter returns a step's snapshot.
func (s *Session) StateAfter(ctx context.Context, catalog *snapshot.Catalog, step *Step) (*snapshot.Snapshot, error) {
	if step.After.ID == 0 {
		return nil, advice.NotFound.Errorf("Pick another step from: tm timeline", "no snapshot was taken for step %d", step.N)
	}
	return catalog.GetMarked(ctx, step.After.ID, step.After.Tree, strconv.Itoa(step.N))
}
