package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"timemachine/gitexec/proc"
)

// revertInCodex asks Codex to take a thread back to before a turn. Cutting the rollout file would damage Codex's
// database, which has offsets into it, and the forks that point into it.
func revertInCodex(ctx context.Context, thread, turn string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	server, err := proc.Start(ctx, proc.Spec{Name: "codex", Args: []string{"app-server"}, Dir: agentHome(Codex)})
	if err != nil {
		return err
	}
	requests, replies := json.NewEncoder(server.In), json.NewDecoder(server.Out)
	ask := func(id int, method string, params map[string]any) error {
		// A failed write shows in the reply.
		_ = requests.Encode(map[string]any{"id": id, "method": method, "params": params})
		for {
			var reply struct {
				ID     any
				Method string
				Error  *struct{ Message string }
			}
			if err := replies.Decode(&reply); err != nil {
				return errors.New("codex app-server gave no answer")
			} else if reply.ID != float64(id) || reply.Method != "" {
				continue
			} else if reply.Error != nil {
				return fmt.Errorf("codex: %.200s", reply.Error.Message)
			}
			return nil
		}
	}
	client := map[string]string{"name": "timemachine", "version": "1"}
	if err = ask(1, "initialize", map[string]any{"clientInfo": client}); err == nil {
		_ = requests.Encode(map[string]string{"method": "initialized"})
		err = ask(2, "thread/resume", map[string]any{"threadId": thread, "excludeTurns": true})
	}
	if err == nil {
		err = ask(3, "thread/revert", map[string]any{"threadId": thread, "beforeTurnId": turn})
	}
	defer time.AfterFunc(5*time.Second, cancel).Stop()
	if _, ended := server.Wait(); errors.Is(ended, proc.ErrNotFound) {
		return errors.New("codex is not on PATH")
	}
	return err
}
