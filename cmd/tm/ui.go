package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/url"
	"runtime"
	"slices"

	"timemachine/gitexec/proc"
	"timemachine/plugin/view"
	"timemachine/plugin/web"
)

type uiCmd struct {
	Port   int  `help:"The port on 127.0.0.1; by default any that is free."`
	NoOpen bool `help:"Only print the address."`
}

func (*uiCmd) Help() string {
	return `Serves the timeline to this machine until Ctrl-C. The address holds a token
that is new at each run.

Example:

  tm ui --port 7007 --no-open`
}

func (c *uiCmd) Run(a *app) error {
	k, err := a.open()
	if err != nil {
		return err
	}
	place := ""
	if a.Session != "" {
		session, err := a.session()
		if err != nil {
			return err
		}
		place = "#" + url.Values{"session": {session.ID}}.Encode()
	}
	server, err := web.Listen(k.Store, c.Port, func(ctx context.Context, args []string) ([]byte, error) { return askJSON(ctx, k.Repo.Root, args...) })
	if err != nil {
		return err
	}
	if a.JSON {
		_ = a.printJSON(map[string]any{"url": server.URL() + place})
	} else {
		a.print(view.Hint("The timeline is at", server.URL()+place), view.Line(view.Dim, "Ctrl-C ends it."))
	}
	if a.flush(); !c.NoOpen {
		opener := map[bool]string{true: "open", false: "xdg-open"}[runtime.GOOS == "darwin"]
		_ = proc.Detach(proc.Spec{Name: opener, Args: []string{server.OneTimeURL() + place}, Dir: "/"}) // The address is on the screen.
	}
	return server.Serve(a.ctx)
}

// askJSON runs a command in a folder, with nobody to ask, and returns its JSON.
func askJSON(ctx context.Context, dir string, args ...string) ([]byte, error) {
	var out bytes.Buffer
	a := &app{ctx: ctx, console: &console{out: bufio.NewWriter(&out), errOut: io.Discard, columns: defaultColumns}, globals: globals{Dir: dir}}
	err := parseAndRun(a, slices.Insert(args, 0, "--json"))
	a.flush()
	return out.Bytes(), err
}
