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
        front-ends:
          files:
            - "**/cmd/tm/*.go"
            - "**/cmd/tm/internal/**"
            - "**/plugin/web/*.go"
            - "**/plugin/view/*.go"
            - "!$test"
            - "!**/deprecated.go"
          list-mode: lax
          allow:
            - timemachine/.claude-plugin
            - timemachine/cmd/tm/internal
            - timemachine/gitexec/proc # Starts the pager, the editor and the browser.
            - timemachine/gitexec/regular # Reads files, and knows nothing of git.
            - timemachine/hooks$ # The hook is dispatched before the App exists.
            - timemachine/hooks/launcher
            - timemachine/plugin/advice
            - timemachine/plugin/app
            - timemachine/plugin/scratch # So is the process that a check runs under.
            - timemachine/plugin/shell
            - timemachine/plugin/text
            - timemachine/plugin/view
            - timemachine/plugin/web
          deny:
            - { pkg: timemachine/, desc: a front end reaches the record only through plugin/app }
        page:
          files: ["**/plugin/web/*.go"]
          deny:
            - { pkg: timemachine/plugin/view, desc: a front end knows no other }
        below-front-ends:
          files: ["**/plugin/**", "**/hooks/**", "!**/plugin/view/*", "!**/plugin/web/*", "!$test"]
          deny:
            - { pkg: timemachine/plugin/view, desc: imports point away from the front ends }
            - { pkg: timemachine/plugin/web, desc: imports point away from the front ends }
        below-app:
          files: ["**/plugin/**", "!**/plugin/app/*", "!**/plugin/view/*", "!**/plugin/web/*", "!$test"]
          deny:
            - { pkg: timemachine/plugin/app, desc: imports point from plugin/app to the other packages }
            - { pkg: timemachine/hooks, desc: only plugin/app may import the hooks }
        hooks:
          files: ["**/hooks/**", "!$test"]
          deny:
            - { pkg: timemachine/plugin/app, desc: imports point from plugin/app to the hooks }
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
