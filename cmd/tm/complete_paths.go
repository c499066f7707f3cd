package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/timeline"
)

// files are what the word's folder holds on disk.
func (l *halfLine) files(word string) []offer { return pathOffers(word, l.onDisk(word)) }

// onDisk has a key for each name in the word's folder, with a slash after a folder's.
func (l *halfLine) onDisk(word string) map[string]string {
	folder, _ := filepath.Split(word)
	names := map[string]string{}
	entries, _ := os.ReadDir(l.expanded(folder))
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(l.expanded(folder), entry.Name())); err == nil && info.IsDir() {
			names[entry.Name()+"/"] = ""
		} else {
			names[entry.Name()] = ""
		}
	}
	return names
}

// projectPaths are what the word's folder holds in the state of that id or, if it is none, on disk and in any snapshot.
func (l *halfLine) projectPaths(word, id string) []offer {
	catalog, ok := l.look()
	if !ok {
		return nil
	}
	folder, _ := filepath.Split(word)
	within, err := l.paths([]string{l.expanded(folder)})
	if err != nil {
		return l.files(word)
	}
	present := l.onDisk(word)
	delete(present, ".git/")
	names := maps.Clone(present)
	var snapshots []*snapshot.Snapshot
	if state := l.stateOf(id); state != nil {
		snapshots, names = append(snapshots, state), map[string]string{}
	} else {
		snapshots, _ = catalog.Own(l.ctx, catalog.All())
	}
	_ = l.keeper.History(l.ctx, snapshots, within, func(_ int, c snapshot.Change) {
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

// stateOf passes over a fork's name, whose state would take a snapshot.
func (l *halfLine) stateOf(id string) (state *snapshot.Snapshot) {
	if resolver, err := l.resolver(); err == nil && id != "" {
		if point, err := resolver.Resolve(l.ctx, id); err == nil {
			state, _ = point.Snapshot(l.ctx)
		}
	}
	return state
}

// pathOffers hides dot files until a dot is typed, and keeps a name from being read as a flag or an id.
func pathOffers(word string, names map[string]string) (found []offer) {
	folder, start := filepath.Split(word)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		switch {
		case name[0] == '.' && start == "":
		case word == "" && (name[0] == '-' || name[0] == '~' || timeline.LooksLikeID(name)):
			found = append(found, offer{"./" + name, names[name]})
		default:
			found = append(found, offer{folder + name, names[name]})
		}
	}
	return found
}
