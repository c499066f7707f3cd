package restore_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/internal/testrepo"
	"timemachine/plugin/recorder"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

type files = testrepo.Files

// A scene is a repository in which the user restores files.
type scene struct {
	*testrepo.Repo
	t *testing.T
	// meanwhile, if set, runs between planning and applying.
	meanwhile func()
}

func start(t *testing.T) *scene {
	t.Parallel()
	return &scene{Repo: testrepo.New(t), t: t}
}

// A request is what a command plans from. A redo says in the intent what it takes back.
type request struct {
	ctx     context.Context
	keeper  *snapshot.Manager
	present *snapshot.Snapshot
	intent  recorder.Intent
}

type command func(*request) (*restore.Plan, error)

func from(then *snapshot.Snapshot, paths ...gitexec.Path) command {
	return func(r *request) (*restore.Plan, error) {
		return restore.ToSnapshots(r.ctx, r.keeper, r.present, restore.Source{Snapshot: then, Paths: paths})
	}
}

func newest(path gitexec.Path) command {
	return func(r *request) (*restore.Plan, error) {
		then, err := restore.Newest(r.ctx, r.keeper, r.present, path)
		if err != nil {
			return nil, err
		}
		source := restore.Source{Snapshot: then, Paths: []gitexec.Path{path}, Newest: true}
		return restore.ToSnapshots(r.ctx, r.keeper, r.present, source)
	}
}

func redo(force bool) command {
	return func(r *request) (*restore.Plan, error) {
		last, err := restore.Last(r.keeper.Store)
		if err != nil {
			return nil, err
		}
		r.intent.TakesBack = last
		return last.Reverse(r.ctx, r.keeper, r.present, force)
	}
}

// try plans a command and applies it.
func (s *scene) try(plan command) (*restore.Plan, error) {
	s.t.Helper()
	ctx, keeper := s.t.Context(), s.Manager()
	w, err := recorder.Begin(ctx, keeper, "", "test")
	testrepo.Check(s.t, err)
	defer w.Close()
	r := &request{ctx: ctx, keeper: keeper, present: w.Present()}
	p, err := plan(r)
	if err != nil {
		return nil, err
	}
	if s.meanwhile != nil {
		s.meanwhile()
	}
	_, err = w.Apply(ctx, p, r.intent)
	return p, err
}

func (s *scene) does(plan command, changes string) *restore.Plan {
	s.t.Helper()
	p, err := s.try(plan)
	testrepo.Check(s.t, err)
	testrepo.Want(s.t, "the plan", strings.Join(testrepo.Changes(p.Changes), " "), changes)
	return p
}

func (s *scene) refuses(plan command, code advice.Code, texts ...string) {
	s.t.Helper()
	_, err := s.try(plan)
	testrepo.WantRefusal(s.t, err, code, texts...)
}

func TestAWholeTreeChangesOnlyWhatDiffers(t *testing.T) {
	s := start(t)
	s.Sh("echo x >same; echo x >gone; ln -s a link")
	then := s.Snapshot()
	s.Sh("echo v2 >a; rm gone; ln -sf same link; mkdir new; echo y >new/file")
	s.does(from(then), "~a +gone ~link -new/file")
	s.WantFiles(files{"a": "v1\n", "same": "x\n", "gone": "x\n", "link": "-> a"})
	testrepo.Want(t, "folders", s.Sh("find . -name .git -prune -o -type d -print"), ".")
}

func TestInANamedFolderNewFilesStay(t *testing.T) {
	s := start(t)
	s.Write("src/old", "old")
	then := s.Snapshot()
	s.Sh("echo v2 >a; rm src/old; echo new >src/new")
	s.refuses(from(then, "src/new"), advice.NotFound, "does not hold src/new")
	s.does(from(then, "src"), "+src/old")
}

func TestPermissionBitsComeBack(t *testing.T) {
	s := start(t)
	s.Sh("mkdir -m 700 private; echo x >private/key; chmod 600 private/key; echo x >run; chmod 750 run")
	then := s.Snapshot()
	s.Sh("rm -r private run")
	s.does(from(then), "+private/key +run")
	testrepo.Want(t, "modes", strings.Fields(s.Sh("ls -ld private private/key run | cut -c 1-10")),
		"[drwx------ -rw------- -rwxr-x---]")
}

func TestAFileThatNoSnapshotHoldsIsNotOverwritten(t *testing.T) {
	s := start(t)
	s.Write("data", "small")
	then := s.Snapshot()
	large := strings.Repeat("x", 2000)
	s.Sh("git config timemachine.maxFileSize 1k; echo v2 >a")
	s.Write("data", large)
	s.refuses(from(then, "data"), advice.NotSaved, "does not overwrite it")
	testrepo.Want(t, "skipped", s.does(from(then), "~a").Skipped, "[{data too-large}]")
	s.WantFiles(files{"a": "v1\n", "data": large})
}

func TestAFileThatWasIgnoredThenIsNotDeleted(t *testing.T) {
	s := start(t)
	s.Write(".gitignore", "cache\n")
	then := s.Snapshot()
	s.Sh("rm .gitignore; echo x >cache")
	s.does(from(then), "+.gitignore")
}

func TestAFileThatIsOlderThanTheSnapshotIsNotDeleted(t *testing.T) {
	s := start(t)
	s.Write("../report", "the only copy")
	s.Settle("../report")
	then := s.Snapshot()
	s.Sh("mv ../report .; echo x >new")
	testrepo.Want(t, "notes", s.does(from(then), "-new").Notes,
		"[Not deleted, as it is older than that snapshot, which did not see it: report.]")
}

func TestWhatIsInTheWayGoesOnlyIfItIsSaved(t *testing.T) {
	s := start(t)
	s.Write(".gitignore", "*.log\n")
	then := s.Snapshot()
	s.Sh("rm a; mkdir a; echo x >a/saved; echo x >a/run.log")
	s.refuses(from(then, "a"), advice.Conflict, "a/run.log is in the way of a, and no snapshot holds it")
	s.Sh("rm a/run.log")
	s.does(from(then, "a"), "+a -a/saved")
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	s := start(t)
	s.Write("dir/file", "saved")
	then := s.Snapshot()
	s.Sh("rm -r dir; mkdir ../elsewhere; echo theirs >../elsewhere/file; ln -s ../elsewhere dir")
	s.does(from(then, "dir/file"), "-dir +dir/file")
	s.WantFiles(files{"a": "v1\n", "dir/file": "saved"})
	testrepo.Want(t, "the file outside", s.Sh("cat ../elsewhere/file"), "theirs")
}

func TestAPlanNamesWhatStaysInGitsIndexAndHead(t *testing.T) {
	s := start(t)
	then := s.Snapshot()
	s.Sh("echo x >b; git add b; git commit -qm b; echo v2 >a; git add a; echo x >unstaged")
	p := s.does(from(then), "~a -b -unstaged")
	testrepo.Want(t, "staged", p.Staged, "[a]")
	if len(p.Notes) != 1 || !strings.HasPrefix(p.Notes[0], "HEAD has moved") {
		t.Errorf("the notes are %q, want one about HEAD", p.Notes)
	}
}

func TestAFileThatChangesAfterThePlanStopsAllOfIt(t *testing.T) {
	s := start(t)
	s.Write("z", "old")
	then := s.Snapshot()
	s.Sh("echo v2 >a; echo x >new; echo v2 >z")
	s.meanwhile = func() { s.Write("z", "typed just now") }
	_, err := s.try(from(then))
	if testrepo.WantRefusal(t, err, advice.StalePlan); !errors.Is(err, restore.ErrChanged) {
		t.Errorf("%v is not ErrChanged", err)
	}
	s.WantFiles(files{"a": "v2\n", "new": "x\n", "z": "typed just now"})
	s.refuses(redo(false), advice.NothingToDo)
}

func TestAMissingVersionStopsAllOfThePlan(t *testing.T) {
	s := start(t)
	s.Write("b", "saved")
	then := s.Snapshot()
	s.Sh(`blob=$(git hash-object b); echo v2 >a; rm b .git/objects/$(echo $blob | sed 's|..|&/|')`)
	s.refuses(from(then), advice.Corrupt, "missing a version of b")
	s.WantFiles(files{"a": "v2\n"})
}

func TestTheNewestVersionGoesFurtherBackEachTime(t *testing.T) {
	s := start(t)
	for _, version := range []string{"1", "2", "3"} {
		s.Write("b", version)
		s.Snapshot()
	}
	for _, version := range []string{"2", "1"} {
		s.does(newest("b"), "~b")
		s.WantFiles(files{"a": "v1\n", "b": version})
	}
	s.refuses(newest("b"), advice.NothingToDo, "no snapshot holds an older version")
	s.refuses(newest("never"), advice.NotFound)
}

func TestRedoTakesBackOneCommandAtATime(t *testing.T) {
	s := start(t)
	s.Write("b", "old")
	then := s.Snapshot()
	s.Sh("echo v2 >a; rm b")
	s.does(from(then, "a"), "~a")
	s.does(from(then, "b"), "+b")
	s.does(redo(false), "-b")
	s.does(redo(false), "~a")
	s.WantFiles(files{"a": "v2\n"})
	s.refuses(redo(false), advice.NothingToDo)
}

func TestRedoMergesALaterEditOrRefusesUntilForced(t *testing.T) {
	s := start(t)
	ends := func(first, last string) string { return first + "\n1\n2\n3\n4\n" + last + "\n" }
	s.Write("a", ends("old", "old"))
	then := s.Snapshot()
	s.Write("a", ends("new", "old"))
	s.does(from(then), "~a")
	s.Write("a", ends("old", "user"))
	s.does(redo(false), "~a")
	s.WantFiles(files{"a": ends("new", "user")})

	s.does(from(then), "~a")
	s.Write("a", ends("user", "old"))
	s.refuses(redo(false), advice.Conflict, "tm redo --force")
	s.does(redo(true), "~a")
	s.WantFiles(files{"a": ends("new", "user")})
}

func TestLostListsOnlyWhatGitDoesNotHave(t *testing.T) {
	s := start(t)
	s.Sh("echo 1 >deleted; echo 2 >moved; echo 3 >stashed; echo edited >a")
	s.Snapshot()
	s.Sh("git stash -qu -- stashed; rm deleted; mv moved renamed; git checkout -q a")
	losses, err := restore.Lost(t.Context(), s.Manager(), s.Snapshot())
	testrepo.Check(t, err)
	kinds := map[restore.LossKind]string{restore.Deleted: "deleted", restore.Discarded: "discarded"}
	var got []string
	for _, loss := range losses {
		got = append(got, fmt.Sprint(loss.Path, ":", kinds[loss.Kind]))
	}
	testrepo.Want(t, "losses", got, "[deleted:deleted a:discarded]")
}
