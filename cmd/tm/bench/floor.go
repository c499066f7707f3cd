package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// floor times the least that a hook can do for one changed file, with no lock, check or look at the files. The launcher
// runs a Go program that only waits for an answer on a socket. At the other end, five small files are written and
// synced while a git that is already running makes one ref and moves another. Start is the same with no work at all.
func (b *bench) floor(r repo) (start, floor trial, end func()) {
	git := b.command(r.dir, "git", "-c", "core.fsync=none", "-c", "core.warnAmbiguousRefs=false", "update-ref", "--stdin")
	toGit, fromGit := must(git.StdinPipe()), bufio.NewReader(must(git.StdoutPipe()))
	check(git.Start())
	commits := strings.Fields(b.shell(r.dir, `for m in 1 2; do git commit-tree -m $m "HEAD^{tree}"; done`))
	objects := must(os.MkdirTemp(filepath.Join(r.dir, ".git"), "floor"))
	socket := filepath.Join(objects, "socket")
	listener := must(net.Listen("unix", socket))
	tell := func(commands, last string) {
		must(io.WriteString(toGit, commands+last+"\n"))
		for must(fromGit.ReadString('\n')) != last+": ok\n" {
		}
	}
	go func() {
		for count := 0; ; count++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			stored, refs := storeInBackground(objects, count), filepath.Join(r.dir, ".git/refs/floor")
			tell(fmt.Sprintf("start\ncreate refs/floor/%d %s\nupdate refs/floor/latest %[2]s\n", count, commits[count%2]),
				"prepare")
			replaced, _ := os.Open(refs + "/latest") // There is none at first.
			syncAll(must(os.Open(fmt.Sprint(refs, "/", count, ".lock"))), must(os.Open(refs+"/latest.lock")))
			<-stored
			tell("", "commit")
			check(conn.Close())
			_ = replaced.Close()
		}
	}()
	end = func() {
		check(errors.Join(listener.Close(), toGit.Close(), git.Wait()))
		b.shell(r.dir, `git rev-parse floor/latest; rm -r "$1" .git/refs/floor`, objects)
	}
	program := b.waitingProgram()
	waitOn := func(socket string) trial {
		return func() float64 {
			launch := b.event(r, "PostToolUse", b.shellCall())
			launch.Env = append([]string{"TIMEMACHINE_BIN=" + program, "SOCKET=" + socket}, launch.Env...)
			_, ms := run(launch)
			return ms
		}
	}
	return waitOn(socket + "-absent"), waitOn(socket), end
}

// storeInBackground stands in for a blob, three trees and a commit.
func storeInBackground(dir string, count int) (stored <-chan struct{}) {
	var files []*os.File
	for range 5 {
		files = append(files, must(os.CreateTemp(dir, "")))
		must(files[len(files)-1].Write(make([]byte, 4000)))
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		syncAll(files...)
		for i, file := range files {
			check(os.Rename(file.Name(), filepath.Join(dir, fmt.Sprint(count, "-", i))))
		}
	}()
	return done
}

// syncAll starts the writing of all the files, and then syncs and closes them together.
func syncAll(files ...*os.File) {
	for _, file := range files {
		startWriting(file)
	}
	var syncing sync.WaitGroup
	for _, file := range files {
		syncing.Go(func() { check(errors.Join(file.Sync(), file.Close())) })
	}
	syncing.Wait()
}

const waitingSource = `package main

import "syscall"

func main() {
	path, _ := syscall.Getenv("SOCKET")
	fd, _ := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if syscall.Connect(fd, &syscall.SockaddrUnix{Name: path}) == nil {
		syscall.Read(fd, make([]byte, 1))
	}
}
`

func (b *bench) waitingProgram() string {
	return b.once("waiting", func(dir string) {
		check(os.WriteFile(dir+"/waiting.go", []byte(waitingSource), 0o644))
		build := exec.Command("go", "build", "-ldflags=-s -w", "waiting.go")
		build.Dir = dir
		run(build)
	}) + "/waiting"
}
