module timemachine

go 1.26.0

require (
	github.com/alecthomas/kong v1.17.0 // indirect
	github.com/bmatcuk/doublestar/v4 v4.10.7 // indirect
	github.com/clipperhouse/uax29/v2 v2.2.0 // indirect
	github.com/go-cmd/cmd v1.4.4 // indirect
	github.com/gofrs/flock v0.13.2 // indirect
	github.com/mattn/go-runewidth v0.0.33 // indirect
	github.com/rogpeppe/go-internal v1.16.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/term v0.49.0 // indirect
	mvdan.cc/sh/v3 v3.15.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)
