package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/text"
)

// budget counts the new bytes of one calendar day, before compression.
type budget struct {
	Day   string
	Bytes int64
}

func (b budget) on(t time.Time) budget {
	if day := t.Format(time.DateOnly); day != b.Day {
		return budget{Day: day}
	}
	return b
}

const mebibyte = 1 << 20

// largeFile is the size above which a file waits for tomorrow once the daily limit is reached.
func (k *Keeper) largeFile() int64 { return min(mebibyte, k.Settings.DailyLimit/16) }

// overBudget holds only for the hook: a command must be able to save what it replaces.
func (s *survey) overBudget(size int64) bool {
	return s.forHook && size > s.largeFile() && s.budget.Bytes+size > s.Settings.DailyLimit
}

// Waste is something that fills the disk, and what to do about it.
type Waste struct {
	// Cause is equal for the same news.
	Cause      string
	Text, Next string
}

// Waste is what the user should hear of, if the draft is a new snapshot.
func (d *Draft) Waste() []Waste {
	if d.Now == d.Before {
		return nil
	}
	return d.survey.wasteIn(d.survey.items)
}

// Waste is what the user should hear of in the last snapshot.
func (k *Keeper) Waste() []Waste { return k.wasteIn(loadCache(k.Store).Overlay) }

func (k *Keeper) wasteIn(items overlay) (found []Waste) {
	const growths, most = 3, 3
	var logs, overBudget []gitexec.Path
	installed := map[gitexec.Path]int{}
	for path, it := range items {
		if it.Left == OverBudget {
			overBudget = append(overBudget, path)
		} else if _, included := k.Settings.Include.Match(string(path)); included || it.Left != "" || !it.File.Exists() {
			continue
		} else if dir := installedIn(path); dir != "" && !it.Base.Exists() {
			installed[dir]++
		} else if it.Growths >= growths && (it.Stamp.Size > mebibyte || strings.HasSuffix(string(path), ".log") || path.Base() == "nohup.out") {
			logs = append(logs, path)
		}
	}
	exclude := func(path gitexec.Path, what string) Waste {
		return Waste{Cause: "waste " + string(path), Text: text.Name(path) + " " + what, Next: fmt.Sprintf(
			"To leave it out, add the line %s to .gitignore, or: git config --add timemachine.exclude %s", text.Name(path.Glob()), text.Shell(path.Glob()))}
	}
	for _, dir := range slices.Sorted(maps.Keys(installed))[:min(most, len(installed))] {
		found = append(found, exclude(dir, "is not ignored, so every change to its "+text.Count(installed[dir], "file")+" is saved"))
	}
	for _, path := range slices.Sorted(slices.Values(logs))[:min(most, len(logs))] {
		found = append(found, exclude(path, "keeps growing, and each version is saved whole ("+text.Size(items[path].Stamp.Size)+" now)"))
	}
	if slices.Sort(overBudget); len(overBudget) > 0 {
		found = append(found, Waste{Cause: "daily limit", Next: "To save them, raise timemachine.dailyLimit with git config.", Text: fmt.Sprintf(
			"today's limit of %s is reached, so new versions of files over %s are not saved until tomorrow (%s); smaller ones still are",
			text.Size(k.Settings.DailyLimit), text.Size(k.largeFile()), text.Names(overBudget))})
	}
	return found
}

// installedIn is the outermost folder of installed packages that holds the path, or "".
func installedIn(path gitexec.Path) (found gitexec.Path) {
	for dir := path.Dir(); dir != ""; dir = dir.Dir() {
		if name := dir.Base(); name == "node_modules" || name == ".venv" || name == "venv" {
			found = dir
		}
	}
	return found
}
