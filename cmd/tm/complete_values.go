package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"timemachine/gitexec"
	"timemachine/hooks"
	"timemachine/plugin/chat"
	"timemachine/plugin/fork"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

// flagValues goes by a flag's name, or else by what its help calls the value.
func (l *halfLine) flagValues(flag *kong.Flag, word string) []offer {
	switch {
	case flag.Enum != "":
		return plainOffers(flag.EnumSlice()...)
	case flag.Name == "session":
		return l.sessions(word, "")
	case flag.Name == "agent":
		var found []offer
		for _, agent := range hooks.Agents() {
			found = append(found, offer{agent.Name, agent.Title})
		}
		return found
	case flag.Name == "store":
		return plainOffers(flag.PlaceHolder)
	case flag.Name == "delete":
		return l.savePoints()
	case flag.Name == "remove":
		return l.forks()
	case flag.PlaceHolder == "ID":
		return l.ids(word)
	case flag.PlaceHolder == "PATH":
		return l.projectPaths(word, "")
	case flag.PlaceHolder == "FILE":
		return l.files(word)
	case flag.PlaceHolder == "DIR":
		return slices.DeleteFunc(l.files(word), func(o offer) bool { return !strings.HasSuffix(o.word, "/") })
	}
	return nil
}

// argumentValues goes by the argument's name.
func (l *halfLine) argumentValues(word string) []offer {
	command, wanted := l.command.Name, l.command.Positional
	switch {
	case l.dashes && command == "fork" || len(wanted) == 0:
		return nil
	case l.dashes && command == "diff" || command == "restore" && l.dashes && len(l.args) == 0:
		return l.projectPaths(word, "")
	case command == "restore" && len(l.args) == 0:
		return append(l.ids(word), l.projectPaths(word, "")...)
	case len(l.args) >= len(wanted) && !wanted[len(wanted)-1].IsCumulative():
		return nil
	}
	switch arg := wanted[min(len(l.args), len(wanted)-1)]; arg.Name {
	case "id":
		return l.ids(word)
	case "from", "to":
		if ids := l.ids(word); slices.ContainsFunc(ids, func(o offer) bool { return strings.HasPrefix(o.word, word) }) {
			return ids
		}
		return l.projectPaths(word, "")
	case "step":
		return l.steps(word)
	case "run":
		return append(l.sessions(word, ""), l.ids(word)...)
	case "path", "glob":
		if command == "undo" || command == "timeline" {
			return l.projectPaths(word, "")
		}
		return l.projectPaths(word, append(l.args, "")[0])
	case "file":
		return l.files(word)
	case "session", "backup":
		return l.conversations(word)
	default:
		return plainOffers(arg.EnumSlice()...)
	}
}

func plainOffers(words ...string) (found []offer) {
	for _, word := range words {
		if word != "" {
			found = append(found, offer{word: word})
		}
	}
	return found
}

// look opens the repository for the app. Opening it as a command does would write the hook's cache of settings.
func (l *halfLine) look() (*snapshot.Catalog, bool) {
	if l.keeper == nil {
		s, err := store.Open(l.Dir)
		if err == nil {
			l.Dir, err = gitexec.RealPath(l.Dir)
		}
		if err != nil {
			return nil, false
		}
		s = snapshot.Covering(s)
		l.keeper = &snapshot.Keeper{Store: s, Repo: s.Repo}
	}
	catalog, err := l.snapshots()
	return catalog, err == nil
}

// sessionName is an id as tm prints it, unless more than that has been typed.
func sessionName(id, word string) string {
	if short := timeline.Short(id); len(word) <= len(short) {
		return short
	}
	return id
}

func (l *halfLine) sessions(word, suffix string) (found []offer) {
	if _, ok := l.look(); ok {
		sessions, _ := timeline.List(l.keeper.Store)
		for _, info := range sessions {
			found = append(found, offer{sessionName(info.ID, word) + suffix, text.Age(info.Active) + ": " + info.Prompt})
		}
	}
	return found
}

func (l *halfLine) conversations(word string) (found []offer) {
	root, _ := l.project()
	for _, s := range chat.List(root) {
		found = append(found, offer{sessionName(s.ID, word), text.Age(s.Modified) + ": " + s.Title})
	}
	return found
}

// steps are those of the current session, or of the one that the word names before a colon; the latest first.
func (l *halfLine) steps(word string) (found []offer) {
	catalog, ok := l.look()
	prefix := word[:strings.LastIndexByte(word, ':')+1]
	if prefix != "" {
		l.Session = prefix[:len(prefix)-1]
	}
	if !ok {
		return nil
	}
	session, err := l.session()
	if err != nil {
		return nil
	}
	for _, step := range slices.Backward(session.Steps) {
		if !step.Pruned(catalog) {
			found = append(found, offer{prefix + strconv.Itoa(step.N), view.Actor(step) + " " + view.Target(step)})
		}
		if step.Action != nil && step.Action.Branch != "" {
			found = append(found, offer{prefix + step.Action.Branch, "branch"})
		}
	}
	// Turns are offered once their letter is typed, so that they do not double the list.
	for i, turn := range slices.Backward(session.Turns) {
		if strings.HasPrefix(word, prefix+"t") {
			found = append(found, offer{prefix + "t" + strconv.Itoa(i+1), turn.Prompt})
		}
	}
	return found
}

func (l *halfLine) savePoints() (found []offer) {
	if catalog, ok := l.look(); ok {
		for _, point := range slices.Backward(catalog.SavePoints()) {
			found = append(found, offer{point.Name, point.Note})
		}
	}
	return found
}

func (l *halfLine) forks() (found []offer) {
	if _, ok := l.look(); ok {
		for _, f := range fork.List(l.keeper.Store) {
			found = append(found, offer{f.Name, "fork"})
		}
	}
	return found
}

// ids has only the newest snapshots while the word could still be a step, which hundreds would bury.
func (l *halfLine) ids(word string) []offer {
	const few = 10
	catalog, ok := l.look()
	if !ok || len(catalog.All()) == 0 {
		return nil
	}
	found := slices.Concat(l.steps(word), l.savePoints(), l.forks(), []offer{{"latest", "the newest snapshot"}})
	all := catalog.All()
	if slices.ContainsFunc(found, func(o offer) bool { return strings.HasPrefix(o.word, word) }) {
		all = all[max(0, len(all)-few):]
	}
	prefix := ""
	if strings.HasPrefix(word, "timemachine/") {
		prefix = "timemachine/"
	}
	for _, id := range slices.Backward(all) {
		found = append(found, offer{prefix + id.String(), "snapshot, " + text.Age(id.Time())})
	}
	return found
}
