package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/recorder"
	"timemachine/plugin/restore"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/text"
)

// ChangeOptions are those of every request that changes working files.
type ChangeOptions struct {
	// Tell gives the agent one line that says what changed.
	Tell bool
	// Hunks asks for each file's lines to be counted, and for its hunks.
	Hunks bool
}

// Change is a plan that changes working files, before or after it is applied.
type Change struct {
	Applied bool `json:"applied"`
	// Chat is the conversation that went back with the files.
	Chat *Resumable `json:"chat,omitempty"`
	// Conflicts get conflict markers.
	Conflicts []Path `json:"conflicts,omitempty"`
	Files     []File `json:"files"`
	// Left are paths at which changes stay that may not be the agent's.
	Left []Path `json:"left,omitempty"`
	// Notes are things that the user should know. A second line is a command.
	Notes []string `json:"notes"`
	// Outside are those of the Files that are outside the project.
	Outside []Path `json:"outside,omitempty"`
	ID      string `json:"plan"`
	// Replaced holds the state from before, once it is applied.
	Replaced SnapshotID `json:"replaced,omitzero"`
	// Skipped cannot be brought back, and stay as they are.
	Skipped []LeftOut `json:"skipped"`
	// Staged are the paths at which git's index still has what is taken back.
	Staged []Path `json:"staged,omitempty"`
	// Step is its number in the session once it is applied, or 0 if it is in none.
	Step *int `json:"step,omitempty"`
	// Uncertain are paths whose changes may not have been the session's.
	Uncertain []Path `json:"uncertain"`
	// Withheld are paths outside the project that stay as they are, for want of a yes.
	Withheld []Path `json:"withheld,omitempty"`
	Advice

	// Heading says what the plan is for, as an order: "Take back step 4".
	Heading string `json:"-"`
	// Question is set if the plan waits for a yes.
	Question string `json:"-"`
	// ChatCut says where the conversation is cut, if it is.
	ChatCut *ChatCut `json:"-"`

	changes []snapshot.Change
}

// Approval is what the user has agreed to.
type Approval struct {
	// Plan, if set, is the id that the plan must have.
	Plan string
	// Yes answers any question in advance.
	Yes bool
	// CanAsk says that the user can answer a question. If not, the paths outside the project are withheld.
	CanAsk bool
	// InsideOnly withholds them in any case.
	InsideOnly bool
	// Shown is a plan whose question the user has answered. It holds while the same files would change in the same way.
	Shown *Change
}

// FileOperation is a request that changes working files. Its plan is made under a lock that the hooks wait for, so
// each call makes it anew. The caller must Close it.
type FileOperation struct {
	app *App
	ChangeOptions
	// command is how the timeline shows it, and session the id of the timeline that does.
	command, session string
	propose          func(ctx context.Context, w *recorder.Transaction, dry bool) (*proposal, error)
	// lookFurther, if set, is called when there is nothing to do. It reports whether another try could find something.
	lookFurther func(context.Context) (bool, error)
	chat        *chatRewind
	// namesPaths says that the user has named all that it may change.
	namesPaths bool
}

// proposal is a plan with all that the user is told of it.
type proposal struct {
	*restore.Plan
	intent               recorder.Intent
	heading, question    string
	uncertain, conflicts []Path
	// evenIfEmpty has it recorded although no file changes.
	evenIfEmpty bool
	// outsideCommand gives the command that changes these quoted paths outside the project. movedFromOutside are files
	// that must stay until then.
	outsideCommand   func(paths []string) string
	movedFromOutside []Path
}

// Plan says what the operation would do, and records nothing. With an id, it refuses any other plan.
func (o *FileOperation) Plan(ctx context.Context, expected string) (*Change, error) {
	return o.run(ctx, true, Approval{Plan: expected})
}

// Apply carries out the operation. If that needs a yes which the approval lacks, it returns the plan with its Question.
func (o *FileOperation) Apply(ctx context.Context, approval Approval) (*Change, error) {
	change, err := o.run(ctx, false, approval)
	if errors.Is(err, restore.ErrChanged) && advice.CodeOf(err) == advice.StalePlan {
		return o.run(ctx, false, approval) // The next snapshot reads that file again.
	}
	return change, err
}

// Close lets go of the conversation, if the operation has one.
func (o *FileOperation) Close() {
	if o.chat != nil {
		o.chat.transcript.Close()
	}
}

func (o *FileOperation) run(ctx context.Context, dry bool, approval Approval) (*Change, error) {
	change, err := o.attempt(ctx, dry, approval)
	for nothingHere := err; advice.CodeOf(err) == advice.NothingToDo && o.lookFurther != nil; {
		if again, err := o.lookFurther(ctx); !again {
			return nil, cmp.Or(err, nothingHere)
		}
		change, err = o.attempt(ctx, dry, approval)
	}
	return change, err
}

func (o *FileOperation) attempt(ctx context.Context, dry bool, approval Approval) (*Change, error) {
	defer collectBySize()()
	w, err := recorder.Begin(ctx, o.app.manager, o.session, o.command)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	p, err := o.propose(ctx, w, dry)
	if err != nil {
		return nil, err
	}
	if approval.Plan != "" && approval.Plan != changeID(p.Changes) {
		return nil, ErrStalePlan
	}
	var withheld []Path
	if !dry {
		withheld = o.askForOutside(p, approval)
	}
	change := o.describe(p, w.Present())
	change.Withheld = withheld
	switch idle := len(p.Changes) == 0 && !p.evenIfEmpty && o.chat == nil; {
	case dry || idle:
	case approval.Shown != nil && !slices.Equal(approval.Shown.changes, p.Changes):
		return nil, ErrStalePlan
	case p.question != "" && !approval.Yes && approval.Shown == nil:
		change.Question = p.question
	default:
		if err := o.apply(ctx, w, p, change); err != nil {
			return nil, err
		}
	}
	// The files are described last, so that a large plan is not held once more while it is applied.
	change.Files = FilesOf(p.Changes)
	if o.Hunks {
		if counted, err := o.app.countFiles(ctx, p.Changes, true); err == nil {
			change.Files = counted
		} else {
			o.app.warn("the patch cannot be shown: " + err.Error())
		}
	}
	change.Advice = o.app.advise(change.Hints...)
	return change, nil
}

func (o *FileOperation) describe(p *proposal, present *snapshot.Snapshot) *Change {
	change := &Change{
		ID: changeID(p.Changes), Heading: p.heading,
		Skipped: orEmpty(p.Skipped), Uncertain: orEmpty(p.uncertain), Notes: orEmpty(p.Notes),
		Conflicts: p.conflicts, Left: p.intent.Left, Staged: p.Staged, Outside: p.Outside(),
		changes: p.Changes,
	}
	if len(p.Staged) > 0 {
		change.Notes = append(change.Notes, o.app.stagedNote(p.Staged, present.Head))
	}
	if o.chat != nil {
		change.ChatCut = o.chat.describe()
	}
	return change
}

// changeID is the id of a plan that changes files. It rests on both versions of each, and on no other file.
// It sums them up one by one, since there may be very many.
func changeID(changes []snapshot.Change) string {
	sum := sha256.New()
	var line []byte
	for _, change := range changes {
		line = append(append(line[:0], change.Path...), 0)
		for _, file := range []snapshot.File{change.Old, change.New} {
			for _, field := range []string{
				string(file.Mode), string(file.Hash), file.Filter, string(file.Perm),
				strconv.FormatBool(file.Side), strconv.FormatBool(file.Secret),
			} {
				line = append(append(line, field...), 0)
			}
		}
		_, _ = sum.Write(line)
	}
	return planID(sum.Sum(nil))
}

// apply carries out the proposal, and completes its description.
func (o *FileOperation) apply(ctx context.Context, w *recorder.Transaction, p *proposal, change *Change) error {
	p.intent.Tell = o.Tell
	applied, err := w.Apply(ctx, p.Plan, p.intent)
	if err == nil && o.chat != nil {
		change.Chat, err = o.chat.apply(ctx, o.app, func() error { return w.Reverse(ctx, p.Plan) })
	}
	if err != nil {
		return err
	}
	change.Applied, change.Replaced, change.Step = true, applied.Replaced, &applied.Step
	change.Notes = append(change.Notes, applied.Notes...)
	const purpose = "Take this back with"
	switch isRedo := p.intent.TakesBack != nil; {
	case len(p.Changes) == 0:
	case isRedo && applied.Step > 0:
		change.Hints = []Hint{o.app.hint(purpose, "revert %d", applied.Step)}
	case isRedo:
		change.Hints = []Hint{{purpose, "tm restore " + applied.Replaced.String()}}
	default:
		change.Hints = []Hint{{purpose, "tm redo"}}
	}
	return nil
}

// stagedNote warns that the next commit would have what is taken back, and gives the command that unstages it.
func (a *App) stagedNote(paths []Path, head Hash) string {
	git, unstage := "git", "restore --staged"
	if head == "" { // Git restore needs a commit.
		unstage = "rm --cached --force --quiet"
	}
	words := make([]string, len(paths))
	for i, path := range paths {
		words[i] = a.quoted(path)
		if strings.ContainsAny(string(path), `*?[\:`) {
			git = "git --literal-pathspecs"
		}
	}
	return fmt.Sprintf("What is taken back in %s is still staged, so the next commit would have it. To unstage it:\n%s",
		text.Names(paths), strings.Join([]string{git, unstage, "--", strings.Join(words, " ")}, " "))
}
