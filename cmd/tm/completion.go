package main

import (
	"embed"
)

//go:embed completion
var completionScripts embed.FS

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return `Tab then completes commands, flags, steps, sessions and paths, deleted ones
included. It only reads: it takes no snapshot.

Examples:

  eval "$(tm completion bash)"    in ~/.bashrc
  eval "$(tm completion zsh)"     in ~/.zshrc, after compinit
  tm completion fish | source     in ~/.config/fish/config.fish`
}

func (c *completionCmd) Run(in *invocation) error {
	script, err := completionScripts.ReadFile("completion/tm." + c.Shell)
	if err == nil {
		_, err = in.out.Write(script)
	}
	return err
}
