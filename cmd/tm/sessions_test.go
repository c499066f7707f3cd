package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A play is a random session beside a model of it. The agent rewrites the first line of a shared file and the user
// its last, so those edits always merge. The agent alone has its own files, and both overwrite the contested one.
type play struct {
	*project
	rt     *rapid.T
	serial int
	// after holds the files after each step; turns holds them before each turn that undo can still reach.
	after map[int]tree
	turns []tree
	// replaced are the files before each command that redo can reach.
	replaced []tree
	// contested says that the user has written the contested file, so that a refusal is in order.
	contested bool
}

const middle = "\n1\n2\n3\n4\n5\n6\n"

func (s *play) unique(who string) string {
	s.serial++
	return fmt.Sprint(who, s.serial)
}

func (s *play) lastStep() int {
	var sessions struct{ Sessions []struct{ Steps int } }
	s.check(json.Unmarshal([]byte(s.run("tm", "sessions", "--json")), &sessions))
	return sessions.Sessions[0].Steps
}

func (s *play) agentTurn() {
	s.run("agent", "prompt", "go")
	s.turns = append(s.turns, s.read())
	for i := range rapid.IntRange(1, 3).Draw(s.rt, "calls") {
		own := rapid.SampledFrom([]string{"own1", "own2", "dir/own3"}).Draw(s.rt, "own")
		// A turn starts with a change that nothing can cancel out.
		switch action := rapid.IntRange(0, min(4, 4*i)).Draw(s.rt, "action"); action {
		case 0:
			s.run("agent", "bash", fmt.Sprintf("(echo %s; tail -n +2 shared) >t; mv t shared", s.unique("agent")))
		case 1:
			s.run("agent", "write", own, s.unique("agent"))
		case 2:
			s.run("agent", "bash", "rm -rf "+strings.Split(own, "/")[0])
		case 3:
			s.run("agent", "write", "contested", s.unique("agent"))
		case 4:
			s.run("agent", "read", own)
			continue // It takes no snapshot, so its state is not that of the files.
		}
		s.after[s.lastStep()] = s.read()
		if rapid.Bool().Draw(s.rt, "meanwhile") {
			s.handEdit()
		}
	}
}

func (s *play) handEdit() {
	switch name := rapid.SampledFrom([]string{"shared", "shared", "mine", "mine", "contested"}).Draw(s.rt, "hand"); name {
	case "shared":
		first, _, _ := strings.Cut(s.read()[name], "\n")
		s.put(name, first+middle+s.unique("user")+"\n")
	default:
		s.put(name, "f"+s.unique("user"))
		s.contested = s.contested || name == "contested"
	}
}

// expected is the agent's part as it was then, with the user's as it is now.
func expected(then, now tree) tree {
	want := maps.Clone(then)
	first, _, _ := strings.Cut(then["shared"], middle)
	_, last, _ := strings.Cut(now["shared"], middle)
	want["shared"], want["mine"] = first+middle+last, now["mine"]
	return want
}

// command runs tm, and checks what holds for any: it refuses and changes nothing, or all that it replaced is saved.
func (s *play) command(args ...string) (before tree, done bool) {
	before = s.read()
	output, ok := s.try(slices.Concat([]string{"tm"}, args, []string{"--json"})...)
	if !ok {
		s.want("after a refusal", before)
		return before, false
	}
	var result struct{ Replaced string }
	s.check(json.Unmarshal([]byte(output), &result))
	now := s.read()
	for name, value := range before {
		if now[name] != value && "f"+s.run("git", "show", "timemachine-pins/"+result.Replaced+":"+name) != value {
			s.t.Fatalf("%s was replaced, and is not pinned", name)
		}
	}
	if args[0] != "redo" && !maps.Equal(before, now) {
		s.replaced = append(s.replaced, before)
	}
	return before, true
}

// takeBack checks a rewind or an undo against the model.
func (s *play) takeBack(then tree, args ...string) (done bool) {
	before, done := s.command(args...)
	if !done && !s.contested {
		s.t.Fatal("it refused, though no edits overlap")
	}
	if want := expected(then, before); done {
		if got := s.read()["contested"]; s.contested {
			if strings.HasPrefix(before["contested"], "fuser") && got != before["contested"] {
				s.t.Fatal("the user's edit was overwritten")
			}
			want["contested"] = got
		}
		maps.DeleteFunc(want, func(_, value string) bool { return value == "" })
		s.want("after "+args[0], want)
	}
	return done
}

func (s *play) move() {
	n := rapid.SampledFrom(slices.Sorted(maps.Keys(s.after))).Draw(s.rt, "step")
	switch move := rapid.SampledFrom([]string{"turn", "turn", "hand", "undo", "undo", "rewind", "rewind", "force", "revert", "restore", "redo"}).Draw(s.rt, "move"); move {
	case "turn":
		s.agentTurn()
	case "hand":
		s.handEdit()
	case "undo":
		if len(s.turns) == 0 {
			s.command("undo")
		} else if s.takeBack(s.turns[len(s.turns)-1], "undo") {
			s.turns = s.turns[:len(s.turns)-1]
		}
	case "rewind":
		s.takeBack(s.after[n], "rewind", fmt.Sprint(n))
		s.turns = nil
	case "force":
		s.command("rewind", fmt.Sprint(n), "--force")
		s.turns = nil
	case "revert":
		s.command("revert", fmt.Sprint(n))
		s.turns = nil
	case "restore":
		// It takes the user's edits away too, so it is taken back at once.
		before, _ := s.command("restore", fmt.Sprint(n), "--yes")
		if s.want("after restore", s.after[n]); !maps.Equal(before, s.after[n]) {
			s.redo()
			s.want("after redo", before)
		}
	case "redo":
		s.redo()
		s.turns = nil
	}
}

// redo may refuse; if it does not, each file is as it was now, or as it was before the command.
func (s *play) redo() {
	before, done := s.command("redo")
	if !done {
		return
	}
	then := s.replaced[len(s.replaced)-1]
	s.replaced = s.replaced[:len(s.replaced)-1]
	for name, value := range s.read() {
		if value != before[name] && value != then[name] {
			s.t.Fatalf("after redo %s holds %q", name, value)
		}
	}
}

func TestRandomSessionsLoseNothing(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		s := &play{project: newProject(t, parent), rt: t}
		s.put("shared", "fstart"+middle+"end\n")
		s.put("mine", "fstart")
		s.after = map[int]tree{0: s.read()}
		s.agentTurn()
		for range rapid.IntRange(3, 12).Draw(t, "moves") {
			s.move()
		}
		s.run("tm", "fsck")
	})
}
