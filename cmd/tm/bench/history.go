package main

import (
	"fmt"
	"log"
	"os"
	"strings"
)

// history times the user's own git after 5,000 snapshots, beside a clone that tm never saw. Both have git's automatic
// gc on.
func (b *bench) history() {
	source := b.small()
	// At the path of an earlier run, tm would take its .git for lost, and record in a store outside.
	root := must(os.MkdirTemp(b.dir, "history"))
	defer b.shell(b.dir, `"$1" -C "$2/used" wipe --yes; rm -rf "$2"`, b.tm, root)
	b.shell(root, `for name in plain used; do
		git clone -q --bare --no-local --single-branch "$1" $name.git; git clone -q --no-local $name.git $name
		git -C $name config gc.auto 6700; git -C $name config gc.cruftPacks true
	done`, source.dir)
	plain, used := repo{dir: root + "/plain", files: source.files}, repo{dir: root + "/used", files: source.files}
	b.play5000(used)
	b.shell(used.dir, "git rev-parse --verify timemachine/latest")
	for _, r := range []repo{plain, used} {
		b.shell(r.dir, "git checkout -q .; sleep 1; git status -s")
	}
	measure := func(name, before, command string) {
		in := func(r repo) trial {
			return func() float64 {
				b.serial++
				b.shell(r.dir, before, fmt.Sprint(b.serial))
				said, ms := run(b.command(r.dir, "sh", "-c", "exec 2>&1; exec "+command))
				if said != "" {
					log.Fatalf("bench: %s said in %s: %s", command, r.dir, said)
				}
				return ms
			}
		}
		ms := medians(2*b.runs, in(used), in(plain))
		b.compare(name, ms[0], "without tm", ms[1], same)
	}
	const upstreamCommit = `cd "$PWD.git"; git update-ref HEAD "$(git commit-tree -m "$1" -p HEAD HEAD^{tree})"`
	// While the remote's commits keep their date, each fetch is like the first after the snapshots.
	const oldUpstreamCommit = `export GIT_COMMITTER_DATE="$(git log -1 --format=%cD)"; ` + upstreamCommit
	heading("The user's git after 5,000 snapshots, small")
	measure("`git status`", ":", "git status -s")
	measure("`git fetch`, the first after them", oldUpstreamCommit, "git fetch -q")
	ours, theirs := b.roundTrips(used, oldUpstreamCommit), b.roundTrips(plain, oldUpstreamCommit)
	fmt.Printf("| Its rounds of negotiation | %d | without tm | %d | %.3g | 1 ×%s |\n", ours,
		theirs, float64(ours)/float64(theirs), b.judge(ours <= theirs))
	measure("`git fetch`, later ones", upstreamCommit, "git fetch -q")
	measure("`git commit`", `echo "// $1" >>dial.go`, "git commit -qam work")
	measure("`git gc --auto`", ":", "git gc --auto")
	// A collection that leaves many loose objects writes gc.log, which every later command prints.
	loose := b.shell(used.dir,
		`git gc -q; git gc --auto 2>&1; test ! -e .git/gc.log; git count-objects | cut -d' ' -f1`)
	fmt.Printf("| Loose objects after `git gc` | %s | | | | none%s |\n",
		loose, b.judge(strings.TrimSpace(loose) == "0"))
	b.shell(plain.dir, "git gc -q")
	measure("`git fetch` after `git gc`", upstreamCommit, "git fetch -q")
}

// roundTrips counts how often a fetch asks the remote which commits it has.
func (b *bench) roundTrips(r repo, before string) int {
	b.shell(r.dir, before, "rounds")
	return strings.Count(b.shell(r.dir, "GIT_TRACE_PACKET=1 git fetch -q 2>&1"), "fetch> command=fetch")
}

// play5000 records sessions of 100 calls in turns of 4. Each call changes a file.
// It ends halfway between two of tm's packings, which come after every 16 snapshots.
func (b *bench) play5000(r repo) {
	for i := range 5000 {
		fields := b.shellCall()
		fields["session_id"] = fmt.Sprint("day-", i/100)
		b.call(r, fields, func() { b.edit(r, b.nextFile(r)) })
		if i%4 == 3 {
			b.hook(r, "Stop", object{"session_id": fields["session_id"]})
		}
	}
}
