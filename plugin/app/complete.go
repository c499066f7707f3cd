package app

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"timemachine/gitexec"
	"timemachine/hooks"
	"timemachine/plugin/chat"
	"timemachine/plugin/fork"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

// Offer is one way to end a word that is being typed. The methods that return offers give at least all that start
// with the word. They only read: they take no snapshot, and offer nothing where they cannot read.
type Offer struct{ Word, About string }

// peek opens the repository for reading alone. Opening it as usual would write the hook's cache of settings.
func (a *App) peek(ctx context.Context) (*snapshot.Catalog, bool) {
	if a.manager == nil {
		s, err := a.findStore()
		if err != nil {
			return nil, false
		}
		a.manager = &snapshot.Manager{Store: s, Repo: s.Repo}
	}
	catalog, err := a.snapshots(ctx)
	return catalog, err == nil
}

// OfferAgents offers the agents that tm can record.
func OfferAgents() (found []Offer) {
	for _, agent := range hooks.Agents() {
		found = append(found, Offer{agent.Name, agent.Title})
	}
	return found
}

// sessionName is an id as tm prints it, unless more than that has been typed.
func sessionName(id, word string) string {
	if short := timeline.Short(id); len(word) <= len(short) {
		return short
	}
	return id
}

// OfferSessions offers the recorded sessions.
func (a *App) OfferSessions(ctx context.Context, word string) (found []Offer) {
	if _, ok := a.peek(ctx); ok {
		sessions, _ := timeline.List(a.manager.Store)
		for _, info := range sessions {
			found = append(found, Offer{sessionName(info.ID, word), text.Age(info.Active) + ": " + info.Prompt})
		}
	}
	return found
}

// OfferConversations offers the project's conversations.
func (a *App) OfferConversations(word string) (found []Offer) {
	root, _ := a.projectRoot()
	for _, s := range chat.List(root) {
		found = append(found, Offer{sessionName(s.ID, word), text.Age(s.Modified) + ": " + s.Title})
	}
	return found
}

// OfferSteps offers the steps, lines and turns of the session, or of the one that the word names before a colon.
func (a *App) OfferSteps(ctx context.Context, word string) (found []Offer) {
	catalog, ok := a.peek(ctx)
	if !ok {
		return nil
	}
	prefix := word[:strings.LastIndexByte(word, ':')+1]
	if prefix != "" {
		a.options.Session = strings.TrimSuffix(prefix, ":")
	}
	session, err := a.session(ctx)
	if err != nil {
		return nil
	}
	for _, step := range slices.Backward(session.Steps) {
		if !step.Pruned(catalog) {
			found = append(found, Offer{prefix + strconv.Itoa(step.N), step.Actor() + " " + step.Target()})
		}
		if step.Action != nil && step.Action.Branch != "" {
			found = append(found, Offer{prefix + step.Action.Branch, "branch"})
		}
	}
	// Turns are offered once their letter is typed, so that they do not double the list.
	if strings.HasPrefix(word, prefix+"t") {
		for i, turn := range slices.Backward(session.Turns) {
			found = append(found, Offer{prefix + "t" + strconv.Itoa(i+1), turn.Prompt})
		}
	}
	return found
}

// OfferSavePoints offers the save points, the newest first.
func (a *App) OfferSavePoints(ctx context.Context) (found []Offer) {
	if catalog, ok := a.peek(ctx); ok {
		for _, point := range slices.Backward(catalog.SavePoints()) {
			found = append(found, Offer{point.Name, point.Note})
		}
	}
	return found
}

// OfferForks offers the forks.
func (a *App) OfferForks(ctx context.Context) (found []Offer) {
	if _, ok := a.peek(ctx); ok {
		for _, f := range fork.List(a.manager.Store) {
			found = append(found, Offer{f.Name, "fork"})
		}
	}
	return found
}

// OfferIDs offers every kind of id. While the word could still be a step, it offers only the newest snapshots, since
// hundreds would bury the steps.
func (a *App) OfferIDs(ctx context.Context, word string) []Offer {
	const few = 10
	catalog, ok := a.peek(ctx)
	if !ok || len(catalog.All()) == 0 {
		return nil
	}
	found := slices.Concat(a.OfferSteps(ctx, word), a.OfferSavePoints(ctx), a.OfferForks(ctx))
	found = append(found, Offer{"latest", "the newest snapshot"})
	all := catalog.All()
	if slices.ContainsFunc(found, func(o Offer) bool { return strings.HasPrefix(o.Word, word) }) {
		all = all[max(0, len(all)-few):]
	}
	prefix := ""
	if strings.HasPrefix(word, "timemachine/") {
		prefix = "timemachine/"
	}
	for _, id := range slices.Backward(all) {
		found = append(found, Offer{prefix + id.String(), "snapshot, " + text.Age(id.Time())})
	}
	return found
}

// OfferFiles offers what the word's folder holds on disk.
func (a *App) OfferFiles(word string) []Offer { return pathOffers(word, a.namesOnDisk(word)) }

// namesOnDisk has a key for each name in the word's folder, with a slash after a folder's.
func (a *App) namesOnDisk(word string) map[string]string {
	folder, _ := filepath.Split(word)
	names := map[string]string{}
	entries, _ := os.ReadDir(a.Expand(folder))
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(a.Expand(folder), entry.Name())); err == nil && info.IsDir() {
			names[entry.Name()+"/"] = ""
		} else {
			names[entry.Name()] = ""
		}
	}
	return names
}

// OfferPaths offers what the word's folder holds in the state with that id or, if it is none, on disk and in any
// snapshot.
func (a *App) OfferPaths(ctx context.Context, word, id string) []Offer {
	catalog, ok := a.peek(ctx)
	if !ok {
		return nil
	}
	folder, _ := filepath.Split(word)
	within, err := a.paths(ctx, []string{a.Expand(folder)})
	if err != nil {
		return a.OfferFiles(word)
	}
	present := a.namesOnDisk(word)
	delete(present, ".git/")
	names := maps.Clone(present)
	var snapshots []*snapshot.Snapshot
	if state := a.peekAtState(ctx, id); state != nil {
		snapshots, names = append(snapshots, state), map[string]string{}
	} else {
		snapshots, _ = catalog.Own(ctx, catalog.All())
	}
	_ = a.manager.Reader().History(ctx, snapshots, within, func(_ int, c snapshot.Change) {
		rest, below := strings.CutPrefix(string(c.Path), strings.TrimPrefix(string(within[0])+"/", "/"))
		name := strings.SplitAfterN(rest, "/", 2)[0]
		if _, there := present[name]; there {
			names[name] = ""
		} else if below && c.New.Exists() && c.New.Mode != gitexec.Gitlink {
			names[name] = "deleted"
		}
	})
	return pathOffers(word, names)
}

// peekAtState passes over a fork's name, whose state would take a snapshot.
func (a *App) peekAtState(ctx context.Context, id string) (state *snapshot.Snapshot) {
	if resolver, err := a.resolver(ctx); err == nil && id != "" {
		if point, err := resolver.Resolve(ctx, id); err == nil {
			state, _ = point.Snapshot(ctx)
		}
	}
	return state
}

// pathOffers hides dot files until a dot is typed, and keeps a name from being read as a flag or an id.
func pathOffers(word string, names map[string]string) (found []Offer) {
	folder, start := filepath.Split(word)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		switch {
		case name[0] == '.' && start == "":
		case word == "" && (name[0] == '-' || name[0] == '~' || timeline.LooksLikeID(name)):
			found = append(found, Offer{"./" + name, names[name]})
		default:
			found = append(found, Offer{folder + name, names[name]})
		}
	}
	return found
}
