package chat

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSkimmingKeepsTheShapeOfAnyLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	pieces := []string{`\`, `\\`, `"`, "a", "aaaaaaa", "\n", "\x01", "函", "😀", "{", "]", `\u`}
	for range 3000 {
		var long strings.Builder
		for range random.IntN(40) {
			long.WriteString(pieces[random.IntN(len(pieces))])
		}
		line, _ := json.Marshal(map[string]any{"a": []string{long.String(), long.String()}, "z": "end"})
		s := lineShortener{limit: 16}
		for rest := line; len(rest) > 0; {
			n := 1 + random.IntN(len(rest))
			s.write(rest[:n])
			rest = rest[n:]
		}
		var got struct {
			A []string
			Z string
		}
		if err := json.Unmarshal(s.out, &got); err != nil || got.Z != "end" || len(got.A) != 2 || len(s.out) > 60 ||
			!strings.HasPrefix(long.String(), strings.TrimRight(got.A[0], "\ufffd")) {
			t.Fatalf("%s became %s: %v", line, s.out, err)
		}
	}
}

func TestSkimmingDropsAHugeList(t *testing.T) {
	s := lineShortener{limit: shortStrings}
	s.write([]byte(`{"big":[` + strings.Repeat(`["x"],`, 1<<20) + `1],"uuid":"u"}`))
	if string(s.out) != `{"big":null,"uuid":"u"}` {
		t.Errorf("got %.80s", s.out)
	}
}

func TestRenamingSeesAcrossWritesAndSparesText(t *testing.T) {
	const line = `{"sessionId":"old","text":"{\"sessionId\":\"old\"} old"}`
	for split := range len(line) {
		var out bytes.Buffer
		r := &renamer{w: &out, old: []string{"old"}, new: "new"}
		_, _ = r.Write([]byte(line[:split]))
		_, _ = r.Write([]byte(line[split:]))
		if _ = r.finish(); out.String() != strings.Replace(line, "old", "new", 1)+"\n" {
			t.Fatalf("split at %d gives %s", split, &out)
		}
	}
}
