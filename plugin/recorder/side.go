package recorder

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/internal/effect"
	"timemachine/plugin/internal/follow"
	"timemachine/plugin/internal/targets"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
	"timemachine/plugin/upkeep"
)

// sideDeadline is when the hook stops saving files in the side store, so that it has time left to journal the call.
func (r *recording) sideDeadline() time.Time {
	if r.finishing {
		return time.Time{}
	}
	return r.event.Received.Add(r.manager.Settings.Timeout * 3 / 5)
}

// findTargets works out what a call is about to destroy.
func (r *recording) findTargets(ctx context.Context) {
	e := r.event
	if e.Kind != BeforeTool {
		return
	}
	if e.Tool.Class == journal.Edit {
		for _, path := range e.Tool.Paths {
			r.found.Targets = append(r.found.Targets, targets.Target{Path: path, InPlace: true})
		}
	} else if dir, err := gitexec.RealPath(e.Dir); err == nil && e.Tool.Command != "" {
		limited, cancel := context.WithDeadline(ctx, e.Received.Add(r.manager.Settings.Timeout/5))
		defer cancel()
		r.found = targets.Of(limited, e.Tool.Command, dir, os.Environ(), e.Tool.Dialects...)
		r.outcome.named = append(r.outcome.named, r.manager.Named...)
		for _, target := range r.found.Targets[:min(len(r.found.Targets), mostWatched)] {
			r.outcome.named = append(r.outcome.named, target.Path)
		}
	}
}

// openFollower reads the side store's table, and starts on the look that lookAside finishes.
func (r *recording) openFollower() {
	if r.follower = follow.Open(r.manager); !r.looksOnlyAtTargets() {
		r.follower.ListAhead(r.sideDeadline())
	}
}

// looksOnlyAtTargets reports whether the event can have changed no followed file but those that its call names.
func (r *recording) looksOnlyAtTargets() bool {
	switch e := r.event; {
	case r.finishing:
		return true
	case e.Kind != BeforeTool && e.Kind != AfterTool:
		return false
	case !r.follower.Idle() && e.Tool.Command != "":
		return effect.OnlyReads(e.Tool.Command)
	default:
		return e.Tool.Class == journal.Edit && len(e.Tool.Paths) > 0
	}
}

// lookAside brings the side store up to date. What has changed there is entered in the journals with the draft.
func (r *recording) lookAside(ctx context.Context, f *follow.Follower, d *snapshot.Draft) {
	e := r.event
	f.NoteIgnored(d)
	if len(r.found.Targets) > 0 {
		call := follow.Call{Session: e.Session, ID: e.Tool.ID, Sign: journal.SignOf(e.Tool.Name, r.target(&e.Tool))}
		f.Watch(ctx, d, call, r.ownTargets(d.Now), e.Tool.Class == journal.Edit)
	}
	request := follow.Request{
		Draft: d, Session: e.Session, Time: e.Received, Deadline: r.sideDeadline(), OnlyTargets: r.looksOnlyAtTargets(),
		Before: e.Kind == BeforeTool || e.Kind == Snapshot || e.AfterOnly && e.Kind != AfterTool,
	}
	if r.finishing {
		request.Time = time.Now()
	} else if e.Kind == BeforeTool || e.Kind == AfterTool {
		request.Also = r.declaredPaths(&e.Tool)
	}
	r.aside = f.Look(ctx, request)
	if err := r.aside.Err; err != nil {
		cause := "files that git does not hold are not saved: " + err.Error()
		r.notify("side store", sentence(cause, advice.Next(err)))
		r.manager.Reader().Side().NoteFailure(err)
	}
	if r.aside.Unfinished {
		r.keepUpInBackground()
	}
}

// finishAside follows the journaling of the event.
func (r *recording) finishAside(ctx context.Context) {
	r.warnOfTargets(r.lost)
	if r.found.Git {
		r.copyRecord(ctx)
	}
	if r.follower == nil {
		return
	}
	// Not before a call, since what it is about to delete does not yet count as deleted.
	trim := r.event.Kind != BeforeTool && r.follower.TakeTrimNote()
	if r.follower.Save() == nil && r.follower.InStep() { // It is a cache. Without it, the next look starts from the files.
		r.draft.NoteSideInStep()
	}
	if trim {
		limited, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		if upkeep.TrimSide(limited, r.manager) != nil {
			r.keepUpInBackground()
		}
	}
}

// ownTargets are those that this working tree's side store is to hold. One that lies in another working tree that is
// recorded belongs there, and one that lies in none belongs to the agent's project.
func (r *recording) ownTargets(now *snapshot.Snapshot) []targets.Target {
	holds := func(root, path string) bool { return gitexec.Absolute(path).Within(gitexec.Absolute(root)) }
	project, _ := gitexec.RealPath(r.event.ProjectDir)
	home := r.store
	if len(r.all) > 1 {
		home = r.all[0]
		for _, s := range r.all {
			if r.event.ProjectDir != "" && holds(s.Repo.Root, project) {
				home = s
				break
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.found.Targets), func(t targets.Target) bool {
		rel, inside := r.store.Repo.Relative(t.Path)
		for _, other := range r.all {
			root := other.Repo.Root
			covered := inside && (now.NestedRoot(gitexec.Path(rel)) != "" || holds(root, r.store.Repo.Root))
			if other != r.store && holds(root, t.Path) && t.Path != root && !covered {
				return true
			}
		}
		return !inside && home != r.store
	})
}

// releaseTargets stops following the targets of the session's calls that are over.
func releaseTargets(f *follow.Follower, log *journal.Log) {
	if log == nil {
		return
	}
	f.Release(func(watched follow.Call) bool {
		running := func(call journal.Call) bool { return isCall(watched, log, call) }
		return watched.Session == log.Session && !slices.ContainsFunc(slices.Concat(log.Open, log.Running), running)
	})
}

func isCall(watched follow.Call, log *journal.Log, call journal.Call) bool {
	return watched == follow.Call{Session: log.Session, ID: call.ID, Sign: call.Sign}
}

// markStart marks the record of a call whose damage could not all be taken back.
func (r *recording) markStart(start *journal.Record) {
	start.UnknownTargets, start.Irreversible = len(r.found.Unknown) > 0, r.found.Remote
}

// warnOfTargets tells the user what a call is about to destroy, or has destroyed, that is not saved.
func (r *recording) warnOfTargets(lost []snapshot.LeftOut) {
	if len(r.found.Unknown) > 0 {
		const longest = 80
		what := text.Cut(text.Line(r.redactCommand(r.found.Unknown[0])), longest)
		r.notify("unknown "+what, "tm cannot tell what `"+what+"` will change. "+
			"The project's files are saved, but anything outside it is not.")
	}
	for _, what := range r.found.Remote {
		r.notify("irreversible "+what, "this call runs "+what+". That changes no file, so tm cannot take it back.")
	}
	if r.follower != nil && r.destroysStateFolder() {
		r.notify("state folder", "this call may delete "+text.Name(r.manager.Reader().Side().Dir)+
			", the side store itself. If it does, tm cannot bring back any file that git does not hold.")
	}
	r.warnOfLeftOut(r.aside.Unprotected, "this call may change %s, which is not saved (%s), so tm cannot take that back.")
	r.warnOfLeftOut(lost, "this call changed %s, which was not saved (%s), so tm cannot take that back.")
}

func (r *recording) destroysStateFolder() bool {
	if !slices.ContainsFunc(r.found.Targets, func(t targets.Target) bool { return t.Tree }) {
		return false
	}
	dir, _ := gitexec.RealPath(r.manager.Reader().Side().Dir)
	return slices.ContainsFunc(r.found.Targets, func(t targets.Target) bool {
		return t.Tree && (t.Path == "/" || gitexec.Absolute(dir).Within(gitexec.Absolute(t.Path)))
	})
}

// warnOfLeftOut gives one notice for each reason.
func (r *recording) warnOfLeftOut(leftOut []snapshot.LeftOut, format string) {
	byReason := map[snapshot.Reason][]gitexec.Path{}
	var reasons []snapshot.Reason
	for _, left := range leftOut {
		if byReason[left.Reason] == nil {
			reasons = append(reasons, left.Reason)
		}
		byReason[left.Reason] = append(byReason[left.Reason], left.Path)
	}
	for _, reason := range reasons {
		paths := byReason[reason]
		message := fmt.Sprintf(format, text.Names(paths), reason.Explain()) + " " + HowToSave(paths[0], reason)
		r.notify("unsaved "+string(paths[0]), strings.TrimSpace(message))
	}
}
