package snapshot

import (
	"context"
	"os"
	"strings"

	"timemachine/gitexec"
	"timemachine/plugin/internal/side"
)

// IgnoredListing is what a scan has learned of the ignored files and folders, less those that a build makes again.
type IgnoredListing struct {
	// Paths are the topmost ones. Unless Whole, they are only those that may be new.
	Paths []gitexec.Path
	Whole bool
	// Many says that listing them took long.
	Many bool
}

// Ignored is for the side store. Only a hook's scan looks for them.
func (d *Draft) Ignored() IgnoredListing { return d.scanner.ignored }

// EventsSinceSideLook returns the paths that the watcher has reported since NoteSideInStep was called on the hook's
// last draft. Complete says that nothing else has changed in a folder that git does not ignore.
func (d *Draft) EventsSinceSideLook() (paths []gitexec.Path, complete bool) {
	return d.scanner.nested.news.Paths, d.scanner.sideInStep
}

// NoteSideInStep says that the side store has recorded all that had changed when this draft began.
func (d *Draft) NoteSideInStep() { d.cache.SideInStep = true }

// NotGenerated reports whether no part of an ignored path is named as a build's output or a restore's temporary is.
func NotGenerated(path gitexec.Path) bool {
	// A folder above it is not ignored itself, so its name says less.
	for dir := range strings.SplitSeq(string(path.Dir()), "/") {
		if side.IsGenerated(dir, false) {
			return false
		}
	}
	return !side.IsGenerated(path.Base(), true) && !inRestoreTemporary(path)
}

func (t Taker) findsIgnored() bool { return t.forHook && t.Settings.Side && !t.Store.TargetsOnly() }

// scanWithIgnored has the scan list the ignored files too, unless that would make every call slower.
func (s *scanner) scanWithIgnored(
	c *cache, thorough bool, scan func(thorough bool) (*gitexec.Status, error),
) (*gitexec.Status, error) {
	const many = 2000
	seldom := thorough || c.Cursor.Token != ""
	if s.findsIgnored() && (seldom || c.Seed.Files < watchFrom && !s.ManyIgnored) {
		s.private.KeepIgnored = NotGenerated
		defer func() { s.private.KeepIgnored = nil }()
	}
	status, err := scan(thorough)
	if err == nil {
		s.ignored = IgnoredListing{Paths: status.Ignored, Whole: status.ListsIgnored, Many: status.AllIgnored > many}
		status.Ignored = nil
	}
	return status, err
}

// noteIgnored finds what is ignored at changed paths that git does not track.
func (r *listingUpdate) noteIgnored(ctx context.Context, paths []gitexec.Path) {
	if !r.findsIgnored() {
		return
	}
	note := func(path gitexec.Path) {
		if NotGenerated(path) {
			r.ignored.Paths = append(r.ignored.Paths, path)
		}
	}
	var folders []gitexec.Path
	for _, path := range paths {
		if info, err := os.Lstat(r.Repo.Abs(string(path))); err == nil && info.IsDir() {
			if !side.IsGenerated(path.Base(), false) {
				folders = append(folders, path)
			}
		} else if _, listed := r.status.Dirty[path]; err == nil && !listed {
			note(path)
		}
	}
	if len(folders) > 0 {
		_ = r.Repo.IgnoreRules().ListIgnored(ctx, folders, note) // The next scan finds them too.
	}
}
