//go:build e2e

// Package e2e drives the real Claude Code client, named by TM_E2E_CLAUDE, and the other agents' beside it, against
// a scripted model on loopback; and the page, in Chromium. Each client gets a scratch HOME, an empty environment and a dummy key.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// tools is what every test shares. TestMain fills it in.
var tools struct {
	client string   // the Claude Code executable
	source string   // the root of this repository
	tm     string   // tm, built from source
	goBin  string   // the folder of the go command
	goEnv  []string // lets a build in a scratch HOME use the caches that are already warm
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tm-e2e")
	if err == nil {
		err = findTools(dir)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, "e2e:", err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func findTools(dir string) (err error) {
	if tools.client = os.Getenv("TM_E2E_CLAUDE"); !filepath.IsAbs(tools.client) {
		return fmt.Errorf("TM_E2E_CLAUDE is %q: set it to the absolute path of a client, "+
			"DIR/node_modules/.bin/claude after `npm install --prefix DIR @anthropic-ai/claude-code`", tools.client)
	}
	out, err := exec.Command("go", "env", "GOMOD", "GOROOT", "GOCACHE", "GOMODCACHE", "GOFLAGS").Output()
	if err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	env := strings.Split(string(out), "\n")
	tools.source, tools.goBin = filepath.Dir(env[0]), filepath.Join(env[1], "bin")
	tools.goEnv = []string{"GOCACHE=" + env[2], "GOMODCACHE=" + env[3], "GOFLAGS=" + env[4], "GOPROXY=off"}

	// With the launcher's flags, so that its own build finds every package in the cache.
	tools.tm = filepath.Join(dir, "tm")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", tools.tm, "./cmd/tm")
	build.Dir, build.Env = tools.source, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build tm: %w\n%s", err, out)
	}
	return nil
}
