//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

type object = map[string]any

// A call is one tool call by the model.
type call struct {
	tool  string
	input object
}

func bash(command string) call { return call{"Bash", object{"command": command}} }

// A model stands in for the Messages API. It answers a scripted prompt with its calls, one a message, and then "Done."
type model struct {
	mu       sync.Mutex
	script   map[string][]call
	queue    []call
	requests []request
}

type request struct {
	Model    string
	Stream   bool
	Tools    []json.RawMessage
	Messages []message
	raw      string
}

type message struct {
	Role    string
	Content json.RawMessage
}

func (m message) texts() []string {
	var plain string
	if json.Unmarshal(m.Content, &plain) == nil {
		return []string{plain}
	}
	var blocks []struct{ Type, Text string }
	_ = json.Unmarshal(m.Content, &blocks)
	var texts []string
	for _, block := range blocks {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return texts
}

// on scripts the calls that answer a prompt, the user's or a subagent's.
func (m *model) on(prompt string, calls ...call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script[prompt] = calls
}

// received returns every request so far, the client's own side requests included.
func (m *model) received() []request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// lastTurn returns the newest request of a conversation, which is one that offers tools.
func (m *model) lastTurn() request {
	for _, req := range slices.Backward(m.received()) {
		if len(req.Tools) > 0 {
			return req
		}
	}
	return request{}
}

// next keeps no state: it finds the newest scripted prompt in the request and counts the answers given since.
func (m *model) next(req request) (call, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, req)
	given := 0
	for _, msg := range slices.Backward(req.Messages) {
		if msg.Role == "assistant" {
			given++
			continue
		}
		for _, text := range slices.Backward(msg.texts()) {
			if calls, ok := m.script[strings.TrimSpace(text)]; ok {
				if given < len(calls) && len(req.Tools) > 0 {
					return calls[given], true
				}
				return call{}, false
			}
		}
	}
	return call{}, false
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	req := request{raw: string(body)}
	parsed := json.Unmarshal(body, &req) == nil
	if r.URL.Path != "/v1/messages" && r.Method == http.MethodPost && m.serveOthers(w, r.URL.Path, req) {
		return
	}
	if r.URL.Path != "/v1/messages" || !parsed {
		http.Error(w, `{"type":"error","error":{"type":"not_found_error","message":"not scripted"}}`, http.StatusNotFound)
		return
	}
	block, stop := object{"type": "text", "text": "Done."}, "end_turn"
	start, delta := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}
	if c, ok := m.next(req); ok {
		id := "toolu_" + rand.Text()
		block, stop = object{"type": "tool_use", "id": id, "name": c.tool, "input": c.input}, "tool_use"
		start = object{"type": "tool_use", "id": id, "name": c.tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": toJSON(c.input)}
	}
	usage := object{"input_tokens": 100, "output_tokens": 10}
	answer := object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": req.Model, "usage": usage, "content": []object{}}
	if !req.Stream {
		answer["content"], answer["stop_reason"] = []object{block}, stop
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, toJSON(answer))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "message_start", "message": answer},
		{"type": "content_block_start", "index": 0, "content_block": start},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	} {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], toJSON(event))
	}
}

func toJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}
