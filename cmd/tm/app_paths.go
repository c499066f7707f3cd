package main

import (
	"os"
	"path/filepath"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

// abs is where an argument points to, from the command's folder.
func (a *app) abs(arg string) string {
	if filepath.IsAbs(arg) {
		return filepath.Clean(arg)
	}
	return filepath.Join(a.Dir, arg)
}

// paths turns arguments into paths from the root. They are literal, and no link inside the tree is followed.
func (a *app) paths(args []string) (paths []gitexec.Path, err error) {
	k, err := a.open()
	if err != nil {
		return nil, err
	}
	for _, arg := range args {
		abs := a.abs(arg)
		rel, inside := k.Repo.Relative(abs)
		if dir, err := gitexec.RealPath(filepath.Dir(abs)); !inside && err == nil {
			rel, inside = k.Repo.Relative(filepath.Join(dir, filepath.Base(abs)))
		}
		switch next := "Give a path inside " + text.Name(k.Repo.Root) + "."; {
		case arg == "":
			return nil, usageError{advice.Errorf(next, "a path is empty")}
		case !inside:
			return nil, advice.Errorf(next, "%s is outside the working tree", text.Name(arg))
		case rel != "" && !gitexec.Path(rel).Storable(gitexec.Regular):
			return nil, advice.Errorf("Give a path outside .git.", "%s is git's own, and in no snapshot", text.Name(arg))
		}
		paths = append(paths, gitexec.Path(rel))
	}
	return paths, nil
}

// shown is a path as the user would type it here.
func (a *app) shown(path gitexec.Path) string {
	rel, err := filepath.Rel(a.Dir, a.keeper.Repo.Abs(string(path)))
	if err != nil {
		return a.keeper.Repo.Abs(string(path))
	}
	if strings.HasPrefix(rel, "-") || timeline.LooksLikeID(rel) || timeline.LooksLikeSpan(rel) {
		return "./" + rel
	}
	return rel
}

// expanded is abs for a word that no shell has read: one typed after /tm, or being completed.
func (a *app) expanded(word string) string {
	if rest, ok := strings.CutPrefix(word+"/", "~/"); ok {
		word = filepath.Join(os.Getenv("HOME"), rest)
	}
	return a.abs(word)
}

// project is the root of the working tree or, where there is none, the command's folder.
func (a *app) project() (string, error) {
	if s, err := store.Open(a.Dir); err == nil {
		return s.Repo.Root, nil
	}
	return gitexec.RealPath(a.Dir)
}
