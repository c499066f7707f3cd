package main

import (
	"fmt"
	"time"
)

// largeFile times the hook after a call that made a file which does not compress.
func (b *bench) largeFile() {
	r := b.smallAs("noise")
	b.watched(r)
	makeNoise := func() { b.shell(r.dir, "head -c 49000000 /dev/urandom >noise; sync") }
	ms := medians(min(b.runs, 7), func() float64 {
		_, ms := b.call(r, b.shellCall(), makeNoise)
		b.shell(r.dir, "git cat-file blob timemachine/latest:noise | cmp - noise; rm noise")
		return ms
	}, func() float64 {
		makeNoise()
		defer b.shell(r.dir, "rm noise ../noise-copy")
		return b.timed(r.dir, "sh", "-ec", "cp noise ../noise-copy; sync ../noise-copy; sha1sum noise")()
	})
	heading("A large file, in the small repository")
	b.compare("Saving a new 49 MB file of noise", ms[0], "`cp`, `sync` and `sha1sum`", ms[1], target{factor: 2})
	b.reset(r)
}

// largeUndo times the undo of a call that deleted most of a repository.
func (b *bench) largeUndo() {
	r := b.medium()
	b.reset(r)
	remove := func() {
		b.shell(r.dir, `git ls-files -z | head -z -n 10000 | xargs -0 rm
			find * -type d -empty -delete; sync`)
	}
	restored := func(restore trial) float64 {
		defer b.shell(r.dir, `test -z "$(git status -s)"; sync`)
		time.Sleep(time.Second) // Nobody types the command sooner.
		return restore()
	}
	ms := medians(min(b.runs, 7), func() float64 {
		b.watched(r) // Each run has a record of its own, with one such loss in it.
		b.hook(r, "UserPromptSubmit", object{"prompt": "Tidy up"})
		b.call(r, b.shellCall(), remove)
		return restored(b.timed(r.dir, b.tm, "undo", "--yes"))
	}, func() float64 {
		remove()
		return restored(b.timed(r.dir, "git", "restore", "."))
	})
	heading("A large undo, in the medium repository")
	b.compare("`tm undo` of 10,000 deleted files", ms[0], "`git restore`", ms[1], target{factor: 1.5})
	b.reset(r)
}

// nested times a snapshot beside a repository of 10,000 files, and then of a change in it. Both sides have a watcher.
func (b *bench) nested() {
	plain, outer := b.small(), b.smallAs("outer")
	b.once("inner", func(string) { // Its marker stays outside: an ignored file would give one side work of its own.
		b.shell(outer.dir, `rm -rf inner inner.done; mkdir inner; cd inner
			for d in $(seq 100); do mkdir $d; for f in $(seq 100); do echo $d $f >$d/$f; done; done
			git init -q; git add -A; git commit -qm all`)
	})
	b.watched(plain)
	b.watched(outer)
	// Not left to the next run: ext4 can be slow to make files where many have just been deleted.
	defer b.reset(plain)
	defer b.reset(outer)
	inside := func() float64 {
		name := fmt.Sprintf("inner/%d/1", 1+b.serial%100)
		_, ms := b.call(outer, b.shellCall(), func() { b.edit(outer, name) })
		b.shell(outer.dir, `git for-each-ref --sort=-refname --count=1 --format="%(refname):$1" refs/timemachine-nested |
			xargs git show | cmp - "$1"`, name)
		return ms
	}
	ms := medians(5*b.runs, b.oneChanged(outer), b.oneChanged(plain))
	heading("A nested repository, in the small one")
	b.compare("One file changed, beside 10,000 nested files", ms[0], "none", ms[1], same)
	b.compare("One of those files changed", medians(b.runs, inside)[0], "none", ms[1], noTarget)
}
