package main

import (
	"cmp"
	"os"
	"path/filepath"

	"timemachine/plugin/advice"
	"timemachine/plugin/pathlink"
	"timemachine/plugin/text"
	"timemachine/plugin/view"
)

type installCLICmd struct {
	Dir  string `placeholder:"DIR" help:"The folder for the link; by default ~/.local/bin."`
	Undo bool   `help:"Remove the links that this made, or the one in --dir."`
	consent
}

func (*installCLICmd) Help() string {
	return `Links tm into a folder of programs, so that it runs in a terminal. Made with
/tm in Claude Code, the link follows the plugin's updates. A file that is
already there is never replaced.

Examples:

  /tm install-cli --yes
  tm install-cli --undo`
}

func (c *installCLICmd) Run(a *app) error {
	if c.Dir == "" && os.Getenv("HOME") == "" {
		return advice.Errorf("Give a folder with --dir.", "HOME is not set")
	}
	dir := a.expanded(cmp.Or(c.Dir, "~/.local/bin"))
	switch {
	case !c.Undo:
		return c.install(a, dir)
	case c.Dir != "":
		return c.remove(a, pathlink.Made(dir))
	}
	return c.remove(a, pathlink.Made(""))
}

func (c *installCLICmd) install(a *app, dir string) error {
	link, there, err := pathlink.Plan(dir)
	if err != nil {
		return err
	}
	if err := c.expects(planName(link)); err != nil {
		return err
	}
	acts := !there && !c.dry(a)
	if acts {
		if err := link.Make(); err != nil {
			return err
		}
	}
	onPath, hiddenBy := link.Reach()
	switch {
	case a.JSON:
		return a.printJSON(map[string]any{"applied": acts, "plan": planName(link), "links": []pathlink.Link{link}, "onPath": onPath, "hiddenBy": hiddenBy})
	case there:
		a.print(view.Line(view.Plain, "%s is this tm already.", text.Name(link.Path)))
	case acts:
		a.print(view.Line(view.Good, "Linked %s", text.Name(link.Path)), view.Line(view.Dim, "  to %s", text.Name(link.Target)))
	default:
		a.print(view.Line(view.Plain, "This would link %s", text.Name(link.Path)), view.Line(view.Dim, "  to %s", text.Name(link.Target)))
	}
	if !onPath {
		where, line := pathSetting(dir)
		a.say(view.Warn, "That folder is not on your PATH. Add this line to %s, and open a new terminal:", where)
		a.print(view.Line(view.Plain, "  %s", line))
	} else if hiddenBy != "" {
		a.say(view.Warn, "%s comes first on your PATH, and runs instead. Remove it, or choose an earlier folder with --dir.", text.Name(hiddenBy))
	}
	if acts {
		a.print(view.Hint("Take this back with", "tm install-cli --undo"))
	} else if !there {
		c.endDryRun(a)
	}
	return nil
}

// pathSetting is the line that puts a folder on PATH in the user's shell, and the file for it.
func pathSetting(dir string) (file, line string) {
	shell := filepath.Base(os.Getenv("SHELL"))
	if shell == "fish" {
		return "~/.config/fish/config.fish", "fish_add_path " + text.Shell(dir)
	}
	return cmp.Or(map[string]string{"bash": "~/.bashrc", "zsh": "~/.zshrc"}[shell], "~/.profile"), "export PATH=" + text.Shell(dir) + `:"$PATH"`
}

func (c *installCLICmd) remove(a *app, links []pathlink.Link) error {
	if err := c.expects(planName(links)); err != nil {
		return err
	}
	acts, verb := len(links) > 0 && !c.dry(a), "This would remove"
	for _, link := range links {
		if acts {
			if err := link.Remove(); err != nil {
				return err
			}
			verb = "Removed"
		}
		if !a.JSON {
			a.print(view.Line(view.Plain, "%s %s", verb, text.Name(link.Path)))
		}
	}
	switch {
	case a.JSON:
		return a.printJSON(map[string]any{"applied": acts, "plan": planName(links), "links": orEmpty(links)})
	case len(links) == 0:
		a.say(view.Plain, "There is no link that tm install-cli made; nothing was changed.")
	case !acts:
		c.endDryRun(a)
	}
	return nil
}
