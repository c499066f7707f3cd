version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, unconvert]
  settings:
    depguard:
      rules:
        processes:
          files: ["$all", "!$test", "!**/gitexec/proc/*", "!**/cmd/tm/bench/*"]
          deny:
            - { pkg: os/exec, desc: every child process starts in gitexec/proc }
            - { pkg: github.com/go-cmd/cmd, desc: every child process starts in gitexec/proc }
        plugin:
          files: ["**/plugin/**"]
          deny:
            - { pkg: timemachine/hooks, desc: imports point from cmd to hooks to plugin }
        base:
          files: ["**/gitexec/**", "**/secrets/**"]
          deny:
            - { pkg: timemachine/plugin, desc: imports point from plugin to gitexec and secrets }
            - { pkg: timemachine/hooks, desc: imports point from hooks to gitexec and secrets }
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
