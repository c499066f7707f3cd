package main

import (
	"cmp"
	"fmt"

	"timemachine/plugin/advice"
	"timemachine/plugin/bundle"
	"timemachine/plugin/journal"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
	"timemachine/plugin/view"
)

type bundleCmd struct {
	outFlags
	consent
}

// outFlags are those of a command that writes one new file.
type outFlags struct {
	Out   string `short:"o" placeholder:"FILE" help:"The file to write; by default one named after the session."`
	Force bool   `help:"Replace it if it is there."`
}

func (f outFlags) path(a *app, session *timeline.Session, extension string) (string, error) {
	path := a.abs(cmp.Or(f.Out, "timemachine-"+string(journal.KeyOf(timeline.Short(session.ID)))+extension))
	if store.Exists(path) && !f.Force {
		return "", advice.Errorf("Give another --out, or add --force.", "%s is there already", text.Name(path))
	}
	return path, nil
}

func (*bundleCmd) Help() string {
	return `Writes the session's journal, snapshots and verdicts as one file. It holds
the project's files, but none of its history and no secret-shaped path. If
anything else in it looks like a secret, it names that and asks.

Example:

  tm bundle --out session.bundle`
}

func (c *bundleCmd) Run(a *app) error {
	session, err := a.session()
	if err != nil {
		return err
	}
	path, err := c.path(a, session, ".bundle")
	if err != nil {
		return err
	}
	draft, err := bundle.Prepare(a.ctx, a.keeper, session.ID)
	if err != nil {
		return err
	}
	defer draft.Close()
	name := planName(path, session.Records, draft.Snapshots, draft.Suspicious)
	if err := c.expects(name); err != nil {
		return err
	}
	agreed := !c.dry(a)
	holds := text.Count(draft.Snapshots, "snapshot") + ", " + text.Count(draft.Verdicts, "verdict")
	if !agreed && !a.JSON {
		a.print(view.Line(view.Plain, "This would write %s: %s.", text.Name(path), holds))
	}
	if len(draft.Suspicious) > 0 && !a.JSON {
		a.say(view.Warn, "Something in these looks like a secret:")
		for _, name := range draft.Suspicious {
			a.print(view.Line(view.Plain, "  %s", text.Name(name)))
		}
	}
	if len(draft.Suspicious) > 0 || !agreed {
		agreed, err = c.agree(a, "Write it all the same?")
	}
	if agreed {
		if err := draft.Write(a.ctx, path); err != nil {
			return advice.Errorf("Give another --out.", "%w", err)
		}
	}
	if a.JSON {
		_ = a.printJSON(map[string]any{"applied": agreed, "plan": name, "path": path, "snapshots": draft.Snapshots, "verdicts": draft.Verdicts, "suspicious": orEmpty(draft.Suspicious)})
	} else if agreed {
		a.print(view.Line(view.Plain, "Wrote %s (%s): %s.", text.Name(path), text.Size(store.StampOf(path).Size), holds),
			view.Hint("Open it in any repository", "tm import "+text.Shell(path)))
	}
	return err
}

type importCmd struct {
	File string `arg:"" help:"A file from tm bundle."`
	consent
}

func (*importCmd) Help() string {
	return `Checks every hash, and then adds the session. It touches no file, branch or
snapshot of yours, and runs nothing.

Example:

  tm import session.bundle`
}

func (c *importCmd) Run(a *app) error {
	k, err := a.open()
	if err != nil {
		return err
	}
	checked, err := bundle.Open(a.ctx, k, a.abs(c.File))
	if err != nil {
		return err
	}
	defer checked.Close()
	name := timeline.Short(checked.Session)
	about := fmt.Sprintf("The bundle is whole. It holds session %s, with %s.", text.Name(name), text.Count(checked.Snapshots, "snapshot"))
	if ends, err := c.preview(a, c.dry(a), plan{about, store.StampOf(a.abs(c.File))}); ends {
		return err
	}
	switch err := checked.Import(a.ctx); {
	case err != nil:
		return err
	case a.JSON:
		return a.printJSON(checked)
	case checked.Known:
		a.say(view.Plain, "Session %s is here already; nothing was changed.", text.Name(name))
	default:
		a.say(view.Plain, "Imported session %s, with %s.", text.Name(name), text.Count(checked.Snapshots, "snapshot"))
	}
	a.print(view.Hint("See it", "tm timeline --session "+text.Shell(name)))
	return nil
}
