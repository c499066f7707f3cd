package chat

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// projectFolder is Claude Code's name for the folder of the sessions that start in dir. Claude Code cuts a long
// name and adds a hash, so for one of those this is only a prefix.
func projectFolder(dir string) string {
	name := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '-'
	}, dir)
	return name[:min(len(name), longestFolder)]
}

const longestFolder = 200

func claudeSessions() (sessions []*Session) {
	root := sessionsDir(Claude)
	names, _ := fs.Glob(os.DirFS(root), "*/*.jsonl")
	for _, name := range names {
		if id := strings.TrimSuffix(filepath.Base(name), ".jsonl"); !strings.HasPrefix(id, "agent-") {
			sessions = append(sessions, &Session{ID: id, Agent: Claude, Path: filepath.Join(root, name)})
		}
	}
	return sessions
}

type claudeLine struct {
	Type, UUID, ParentUUID, LogicalParentUUID string
	PromptID, PromptSource, Timestamp, Cwd    string
	IsSidechain, IsMeta, IsCompactSummary     bool
	Message                                   struct{ Content claudeContent }
}

// claudeContent is a message's content, which is a string or a list of blocks.
type claudeContent struct {
	text    string
	calls   bool
	answers []string
}

func (c *claudeContent) UnmarshalJSON(data []byte) error {
	var blocks []struct {
		Type, Text string
		Answers    string `json:"tool_use_id"`
	}
	if data[0] == '"' {
		return json.Unmarshal(data, &c.text)
	}
	_ = json.Unmarshal(data, &blocks)
	var parts []string
	for _, block := range blocks {
		switch block.Type {
		case "text":
			parts = append(parts, block.Text)
		case "image":
			parts = append(parts, "[image]")
		case "tool_use":
			c.calls = true
		case "tool_result":
			c.answers = append(c.answers, block.Answers)
		}
	}
	c.text = strings.TrimSpace(strings.Join(parts, "\n"))
	return nil
}

// isPrompt reports whether the user typed the line. It goes by the line's source, or by its text for older clients,
// which give none.
func (l *claudeLine) isPrompt() bool {
	content := l.Message.Content
	if l.Type != "user" || l.IsSidechain || l.IsMeta || l.IsCompactSummary ||
		len(content.answers) > 0 || l.PromptSource == "system" {
		return false
	}
	generated := []string{
		"<command-", "<local-command-", "<bash-", "<task-notification>", "<system-reminder>", "[Request interrupted",
	}
	startsWith := func(start string) bool { return strings.HasPrefix(content.text, start) }
	return l.PromptSource != "" || content.text != "" && !slices.ContainsFunc(generated, startsWith)
}

func describeClaude(s *Session, r io.Reader) (isConversation bool) {
	_ = eachLine(r, shortStrings, func(l *claudeLine, _ int64) error {
		if !l.isPrompt() {
			return nil
		}
		s.Dir, s.Title, isConversation = l.Cwd, l.Message.Content.text, true
		return errEnough
	})
	return isConversation
}

// node is one line. The lines form a tree, in which a parent comes before its children.
type node struct {
	id, parent uint64
	// endHigh and endLow hold the offset of the line's end in six bytes, so that a node takes 24.
	endLow  uint32
	endHigh uint16
	kind    nodeKind
}

func (n *node) end() int64 { return int64(n.endHigh)<<32 | int64(n.endLow) }

type nodeKind uint8

const (
	isSpoken nodeKind = 1 << iota
	isCall
	isResult
	onPath
)

// tree keeps its nodes in blocks, since one slice would need twice the memory while it grows.
type tree struct {
	blocks [][]node
	count  int
	// path holds the ids of the lines that are onPath, sorted.
	path []uint64
}

const blockSize = 4096

func (t *tree) at(i int) *node { return &t.blocks[i/blockSize][i%blockSize] }

func (t *tree) add(n node) {
	if t.count%blockSize == 0 {
		t.blocks = append(t.blocks, make([]node, blockSize))
	}
	*t.at(t.count) = n
	t.count++
}

// parentOf is the line of a line's parent, or -1.
func (t *tree) parentOf(i int) int {
	for parent := t.at(i).parent; parent != 0 && i > 0; {
		i--
		if t.at(i).id == parent {
			return i
		}
	}
	return -1
}

func (t *Transcript) readClaude(calls map[string]bool) error {
	file, err := t.open(t.Path, -1)
	if err != nil {
		return err
	}
	t.parts, t.ids = []*io.SectionReader{file}, []string{t.ID}
	seed := maphash.MakeSeed()
	hash := func(uuid string) uint64 {
		if uuid == "" {
			return 0
		}
		return maphash.String(seed, uuid)
	}
	type prompt struct {
		line int
		turn string
	}
	var lines tree
	var prompts []prompt
	leaf, lastAnswer := -1, -1
	err = eachLine(t.section(0, t.size()), shortStrings, func(l *claudeLine, end int64) error {
		n := node{id: hash(l.UUID), parent: hash(cmp.Or(l.ParentUUID, l.LogicalParentUUID))}
		n.endHigh, n.endLow = uint16(end>>32), uint32(end)
		if (l.Type == "user" || l.Type == "assistant") && !l.IsSidechain && l.UUID != "" {
			n.kind, leaf = isSpoken, lines.count
		}
		if content := l.Message.Content; content.calls {
			n.kind |= isCall
		} else if len(content.answers) > 0 {
			n.kind |= isResult
			if slices.ContainsFunc(content.answers, func(id string) bool { return calls[id] }) {
				lastAnswer = lines.count
			}
		}
		if l.isPrompt() {
			prompts = append(prompts, prompt{lines.count, l.PromptID})
		}
		lines.add(n)
		return nil
	})
	if err != nil {
		return err
	}
	// Only the path to the last thing said counts. The rest was abandoned by the client's own rewind.
	lines.path = make([]uint64, 0, leaf+1)
	for i := leaf; i >= 0; i = lines.parentOf(i) {
		lines.at(i).kind |= onPath
		lines.path = append(lines.path, lines.at(i).id)
	}
	slices.Sort(lines.path)
	for _, p := range prompts {
		if lines.at(p.line).kind&onPath == 0 {
			continue
		}
		m := mark{turn: p.turn, end: lines.at(p.line).end()}
		if p.line > 0 {
			m.start = lines.at(p.line - 1).end()
		}
		if last := lines.lastBefore(p.line); last >= 0 {
			m.cut = lines.at(last).end()
		}
		t.marks = append(t.marks, m)
	}
	if lastAnswer >= 0 {
		t.afterCalls = lines.cutAfter(lastAnswer)
	}
	return nil
}

// lastBefore returns the last line to keep in a cut before a prompt. That is the prompt's parent, since the lines
// between may be an abandoned branch that the cut would bring back. But if a call that is kept has its result
// later, it is that result.
func (t *tree) lastBefore(prompt int) int {
	last := t.parentOf(prompt)
	for i := last + 1; i < prompt && last >= 0; i++ {
		if t.at(i).kind&isResult != 0 {
			if _, kept := slices.BinarySearch(t.path, t.at(i).parent); kept {
				last = i
			}
		}
	}
	return last
}

// cutAfter returns a cut that ends at a call's result and leaves no call unanswered. Each result is a child of its
// own call. So of the other calls in that message, the earlier ones keep their results and the later ones are
// dropped.
func (t *tree) cutAfter(result int) *Cut {
	call, last := t.parentOf(result), result
	fromCall := map[uint64]bool{}
	for i := call; call >= 0 && i < t.count && (i <= result || t.at(i).kind&(isSpoken|isResult) != isSpoken); i++ {
		if i > result && t.at(i).kind&isResult != 0 && !fromCall[t.at(i).parent] {
			last = i
		}
		fromCall[t.at(i).id] = true
	}
	cut, needed := &Cut{end: t.at(last).end(), dropped: map[int]bool{}}, map[uint64]bool{}
	for i := last; i > call; i-- {
		if n := t.at(i); n.kind&isCall != 0 && !needed[n.id] {
			cut.dropped[i] = true
		} else {
			needed[n.parent] = true
		}
	}
	return cut
}
