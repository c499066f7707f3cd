package main

import (
	"os"

	"timemachine/plugin/check"
	"timemachine/plugin/view"
)

type initCmd struct{ consent }

func (*initCmd) Help() string {
	return `Example:

  tm init --yes`
}

func (c *initCmd) Run(a *app) error {
	k, err := a.open()
	if err != nil {
		return err
	}
	a.say(view.Plain, "x")
	return os.WriteFile(k.Repo.Abs(check.File), []byte(check.Guess(k.Repo.Root).Template()), 0o666)
}
