package main

import (
	"os"
	"path/filepath"

	"timemachine/plugin/app"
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

func (c *installCLICmd) Run(in *invocation) error {
	plan, word := in.app.PlanInstallCLI, printLink
	if c.Undo {
		plan, word = in.app.PlanUninstallCLI, printRemovedLinks
	}
	p, err := plan(c.Dir)
	if err != nil {
		return err
	}
	links := p.Plan
	if c.dry(in) {
		err = p.Expect(c.Expect)
	} else {
		links, err = p.Apply(in.ctx, c.Expect)
	}
	if err != nil {
		return err
	}
	return in.report(links, func() {
		word(in, links)
		if !links.Applied && !links.Done {
			c.endDryRun(in)
		}
	})
}

func printLink(in *invocation, links *app.Links) {
	link := links.Links[0]
	switch {
	case links.Done:
		in.line(view.Plain, "%s is this tm already.", text.Name(link.Path))
	case links.Applied:
		in.line(view.Good, "Linked %s", text.Name(link.Path))
	default:
		in.line(view.Plain, "This would link %s", text.Name(link.Path))
	}
	if !links.Done {
		in.line(view.Dim, "  to %s", text.Name(link.Target))
	}
	if !*links.OnPath {
		file, line := pathSetting(filepath.Dir(link.Path))
		in.say(view.Warn, "That folder is not on your PATH. Add this line to %s, and open a new terminal:", file)
		in.line(view.Plain, "  %s", line)
	} else if *links.HiddenBy != "" {
		in.say(view.Warn,
			"%s comes first on your PATH, and runs instead. Remove it, or choose an earlier folder with --dir.",
			text.Name(*links.HiddenBy))
	}
}

// pathSetting is the line that puts a folder on PATH in the user's shell, and the file for it.
func pathSetting(dir string) (file, line string) {
	export := "export PATH=" + text.Shell(dir) + `:"$PATH"`
	switch shell := filepath.Base(os.Getenv("SHELL")); shell {
	case "fish":
		return "~/.config/fish/config.fish", "fish_add_path " + text.Shell(dir)
	case "bash", "zsh":
		return "~/." + shell + "rc", export
	}
	return "~/.profile", export
}

func printRemovedLinks(in *invocation, links *app.Links) {
	verb := "This would remove"
	if links.Applied {
		verb = "Removed"
	}
	for _, link := range links.Links {
		in.line(view.Plain, "%s %s", verb, text.Name(link.Path))
	}
	if links.Done {
		in.say(view.Plain, "There is no link that tm install-cli made; nothing was changed.")
	}
}
