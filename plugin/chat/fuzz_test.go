package chat

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// startsEach reports whether got has the tokens of want, with strings cut at most.
func startsEach(got, want []byte) bool {
	gotTokens, wantTokens := json.NewDecoder(bytes.NewReader(got)), json.NewDecoder(bytes.NewReader(want))
	gotTokens.UseNumber()
	wantTokens.UseNumber()
	for {
		g, gotErr := gotTokens.Token()
		w, wantErr := wantTokens.Token()
		if gotErr != nil || wantErr != nil {
			return gotErr == io.EOF && wantErr == io.EOF
		}
		start, cut := g.(string)
		if text, ok := w.(string); g != w && (!ok || !cut || !strings.HasPrefix(text, strings.TrimRight(start, "\ufffd"))) {
			return false
		}
	}
}

func FuzzSkimmer(f *testing.F) {
	f.Add([]byte(`{"a":["0123456789abc\\\\\u00e9\"x\ud83d\ude00",{"函数函数函数函数":1e9}],"z":null}`), uint8(20))
	f.Fuzz(func(t *testing.T, line []byte, split uint8) {
		whole, parts, at := lineShortener{limit: 16}, lineShortener{limit: 16}, min(int(split), len(line))
		whole.write(line)
		parts.write(line[:at])
		if parts.write(line[at:]); !bytes.Equal(whole.out, parts.out) {
			t.Errorf("it gives %s, and in two parts %s", whole.out, parts.out)
		}
		if json.Valid(line) && !startsEach(whole.out, line) {
			t.Errorf("it gives %s", whole.out)
		}
	})
}

func FuzzTranscript(f *testing.F) {
	f.Add(false, []byte(`{"type":"user","uuid":"1","message":{"content":"one"}}
{"type":"assistant","uuid":"2","parentUuid":"1","message":{"content":[{"type":"tool_use"}]}}
{"type":"assistant","uuid":"3","parentUuid":"2","message":{"content":[{"type":"tool_use"}]}}
{"type":"user","uuid":"4","parentUuid":"2","message":{"content":[{"type":"tool_result","tool_use_id":"c"}]}}
{"type":"user","uuid":"5","parentUuid":"3","message":{"content":[{"type":"tool_result","tool_use_id":"d"}]}}
{"type":"user","uuid":"6","logicalParentUuid":"4","promptSource":"typed","message":{"content":[{"type":"text","text":"two"}]}}`))
	f.Add(true, []byte(`{"type":"session_meta","payload":{"id":"s"}}
{"type":"event_msg","payload":{"type":"task_started","turn_id":"1"}}
{"type":"event_msg","payload":{"type":"user_message","message":"one"}}
{"type":"response_item","payload":{"type":"function_call","call_id":"c"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"c"}}
{"type":"response_item","payload":{"role":"user"}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[{"text":"two"}]}}}
{"type":"event_msg","payload":{"type":"thread_rolled_back","num_turns":0}}`))
	home := f.TempDir()
	f.Setenv("CODEX_HOME", home)
	f.Fuzz(func(t *testing.T, isCodex bool, content []byte) {
		s := &Session{ID: "s", Agent: map[bool]string{false: Claude, true: Codex}[isCodex], Path: filepath.Join(home, "s.jsonl")}
		if err := os.WriteFile(s.Path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		transcript, err := s.Read("c")
		if err != nil {
			if !isCodex || !strings.Contains(err.Error(), "an earlier part") {
				t.Fatal(err)
			}
			return
		}
		defer transcript.Close()
		cuts := []*Cut{transcript.AfterCalls()}
		for k := 2; k <= transcript.Count(); k++ {
			cut, err := transcript.Before(k)
			if err != nil || cut.end > transcript.marks[k-1].start || cut.end < transcript.marks[k-2].end {
				t.Fatalf("the cut before message %d is %+v, %v; the messages are at %+v", k, cut, err, transcript.marks)
			}
			cuts = append(cuts, cut)
		}
		for _, cut := range slices.DeleteFunc(cuts, func(cut *Cut) bool { return cut == nil }) {
			var written bytes.Buffer
			if err := transcript.write(&written, cut, s.ID); err != nil {
				t.Fatal(err)
			}
			if cut.end < int64(len(content)) && content[cut.end-1] != '\n' || written.Len() > 0 && !bytes.HasSuffix(written.Bytes(), []byte("\n")) {
				t.Fatalf("the cut at %d is inside a line", cut.end)
			}
			// Codex's lines are numbered anew. Claude Code's stay as they are, and in order.
			rest := strings.Split(string(content), "\n")
			for line := range strings.Lines(written.String()) {
				at := slices.Index(rest, strings.TrimSuffix(line, "\n"))
				if rest = rest[at+1:]; at < 0 && !isCodex {
					t.Fatalf("it wrote %q", line)
				}
			}
		}
	})
}

func TestAConversationOverALimitIsRefused(t *testing.T) {
	s := &Session{Agent: Claude, Path: filepath.Join(t.TempDir(), "s.jsonl")}
	if err := os.WriteFile(s.Path, bytes.Repeat([]byte("\n"), mostLines+1), 0o600); err != nil {
		t.Fatal(err)
	}
	if os.Getenv("TM_TEST_FULL") != "" && !testing.Short() { // Reading that many takes seconds.
		if _, err := s.Read(); err == nil || !strings.Contains(err.Error(), " lines") {
			t.Errorf("too many lines: %v", err)
		}
	}
	if err := os.Truncate(s.Path, largestTranscript+1); err != nil { // A hole takes no room.
		t.Fatal(err)
	}
	if _, err := s.Read(); err == nil || !strings.Contains(err.Error(), "16 GiB") {
		t.Errorf("too many bytes: %v", err)
	}
}
