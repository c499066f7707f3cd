package web

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"

	"timemachine/plugin/advice"
	"timemachine/plugin/app"
	"timemachine/plugin/text"
)

// request is a call of one of the page's routes. A GET has a query, and a POST an action.
type request struct {
	route  string
	query  url.Values
	action *action
}

// action is the body of a POST.
type action struct {
	Session, Step, Path, Backup string
	// Message is the number of one in a conversation.
	Message string
	Force   bool
	// Plan is the id of the one that the user was shown. Without it, the answer is a plan.
	Plan string
}

// A reader answers a GET. None changes a file or runs a check.
type reader struct {
	answer func(context.Context, *app.App, url.Values) (any, error)
	// result is a nil of its result's type, from which the page's types are generated.
	result any
}

func reads[R any](answer func(context.Context, *app.App, url.Values) (*R, error)) reader {
	untyped := func(ctx context.Context, a *app.App, q url.Values) (any, error) { return answer(ctx, a, q) }
	return reader{answer: untyped, result: (*R)(nil)}
}

// readers has each route's.
func readers() map[string]reader {
	return map[string]reader{
		"sessions": reads(func(ctx context.Context, a *app.App, _ url.Values) (*app.Sessions, error) {
			return a.Sessions(ctx)
		}),
		"forks": reads(func(ctx context.Context, a *app.App, _ url.Values) (*app.Forks, error) { return a.Forks(ctx) }),
		"timeline": reads(func(ctx context.Context, a *app.App, _ url.Values) (*app.Timeline, error) {
			return a.Timeline(ctx, app.TimelineRequest{})
		}),
		// It takes any id, but the page gives it only steps.
		"step": {result: (*app.StepDetail)(nil),
			answer: func(ctx context.Context, a *app.App, q url.Values) (any, error) {
				return a.Show(ctx, app.ShowRequest{ID: q.Get("step"), Hunks: true})
			}},
		"why": reads(func(ctx context.Context, a *app.App, q url.Values) (*app.Explanation, error) {
			return a.Why(ctx, q.Get("step"))
		}),
		"diff": reads(func(ctx context.Context, a *app.App, q url.Values) (*app.Diff, error) {
			ids := []string{q.Get("from"), q.Get("to")}
			return a.Diff(ctx, app.DiffRequest{Words: ids, Paths: []string{}, Hunks: true})
		}),
		"compare": reads(func(ctx context.Context, a *app.App, q url.Values) (*app.Comparison, error) {
			return a.Compare(ctx, app.CompareRequest{Runs: q["run"], NoCheck: true})
		}),
		"conversations": reads(func(_ context.Context, a *app.App, _ url.Values) (*app.Conversations, error) {
			return a.Conversations(false)
		}),
		"chat": reads(func(_ context.Context, a *app.App, q url.Values) (*app.Conversation, error) {
			last, err := number(cmp.Or(q.Get("last"), "10"))
			if err != nil {
				return nil, err
			}
			return a.Conversation(q.Get("session"), last)
		}),
		"backups": reads(func(_ context.Context, a *app.App, q url.Values) (*app.ChatBackups, error) {
			return a.ChatBackups(q.Get("session")), nil
		}),
	}
}

// A writer answers a POST.
type writer func(*action, context.Context, *app.App) (any, error)

// writerOf returns the route's writer, or nil.
func writerOf(route string) writer {
	return map[string]writer{
		"restore": (*action).restore, "revert": (*action).revert, "rewind": (*action).rewind, "redo": (*action).redo,
		"verify": (*action).verify, "chat-rewind": (*action).chatRewind, "chat-restore": (*action).chatRestore,
		"chat-fork": (*action).chatFork,
	}[route]
}

// ask answers a request for a route that exists, with an App of its own.
func ask(ctx context.Context, dir string, r request) (result any, failure *app.Failure) {
	options := app.Options{Dir: dir, Session: r.query.Get("session")}
	if r.action != nil {
		options.Session = r.action.Session
	}
	a := app.New(options)
	var err error
	if r.action != nil {
		result, err = writerOf(r.route)(r.action, ctx, a)
	} else {
		result, err = readers()[r.route].answer(ctx, a, r.query)
	}
	if unchecked, ok := errors.AsType[*app.CheckError](err); ok && unchecked.Run != nil {
		return unchecked.Run, nil // That the check could not run is a verdict too.
	} else if err != nil {
		return nil, new(a.Explain(ctx, err))
	}
	return result, nil
}

func number(digits string) (int, error) {
	n, err := strconv.Atoi(digits)
	if err != nil {
		return 0, advice.Usage.Errorf("Give a whole number.", "%s is not a number", text.Name(digits))
	}
	return n, nil
}

func (c *action) restore(ctx context.Context, a *app.App) (any, error) {
	o, err := a.Restore(ctx, app.RestoreRequest{Words: []string{c.Step}, Paths: []string{c.Path}})
	return c.changeFiles(ctx, o, err)
}

func (c *action) revert(ctx context.Context, a *app.App) (any, error) {
	o, err := a.Revert(ctx, c.Step, app.TakeBackOptions{Force: c.Force})
	return c.changeFiles(ctx, o, err)
}

func (c *action) rewind(ctx context.Context, a *app.App) (any, error) {
	o, err := a.Rewind(ctx, app.RewindRequest{ID: c.Step, TakeBackOptions: app.TakeBackOptions{Force: c.Force}})
	return c.changeFiles(ctx, o, err)
}

func (c *action) redo(ctx context.Context, a *app.App) (any, error) {
	o, err := a.Redo(ctx, c.Force, app.ChangeOptions{})
	return c.changeFiles(ctx, o, err)
}

// changeFiles answers with the operation's plan or, once the user has seen that, applies it.
func (c *action) changeFiles(ctx context.Context, o *app.FileOperation, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	defer o.Close()
	if c.Plan == "" {
		return o.Plan(ctx, "")
	}
	return o.Apply(ctx, app.Approval{Plan: c.Plan, Yes: true})
}

// planOrApply is changeFiles for any other plan.
func planOrApply[P, R any](ctx context.Context, c *action, p *app.Planned[P, R], err error) (any, error) {
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if c.Plan == "" {
		return p.Plan, nil
	}
	return p.Apply(ctx, c.Plan)
}

func (c *action) verify(ctx context.Context, a *app.App) (any, error) {
	p, err := a.PlanVerify(ctx, c.Step, app.CheckOptions{})
	return planOrApply(ctx, c, p, err)
}

func (c *action) chatRewind(ctx context.Context, a *app.App) (any, error) {
	message, err := number(c.Message)
	if err != nil {
		return nil, err
	}
	p, err := a.PlanChatRewind(c.Session, message, c.Force)
	return planOrApply(ctx, c, p, err)
}

func (c *action) chatRestore(ctx context.Context, a *app.App) (any, error) {
	p, err := a.PlanChatRestore(c.Backup, c.Force)
	return planOrApply(ctx, c, p, err)
}

// chatFork needs no plan, since it only adds a conversation.
func (c *action) chatFork(ctx context.Context, a *app.App) (any, error) {
	message, err := number(c.Message)
	if err != nil {
		return nil, err
	}
	p, err := a.PlanChatFork(c.Session, message)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Apply(ctx, "")
}
