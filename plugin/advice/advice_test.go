package advice_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"timemachine/plugin/advice"
)

func TestCodeAndAdviceSurviveWrapping(t *testing.T) {
	pruned := advice.Pruned.Errorf("inner", "read: %w", io.EOF)
	for name, c := range map[string]struct {
		err  error
		code advice.Code
		next string
	}{
		"a plain error":      {io.EOF, advice.Failed, ""},
		"advice alone":       {advice.Errorf("try", "%w", io.EOF), advice.Refused, "try"},
		"wrapped":            {fmt.Errorf("plan: %w", pruned), advice.Pruned, "inner"},
		"joined":             {errors.Join(io.ErrClosedPipe, pruned), advice.Pruned, "inner"},
		"under other advice": {advice.Errorf("outer", "%w", pruned), advice.Pruned, "outer"},
		"under another code": {advice.Conflict.Errorf("outer", "%w", pruned), advice.Conflict, "outer"},
	} {
		if code, next := advice.CodeOf(c.err), advice.Next(c.err); code != c.code || next != c.next {
			t.Errorf("%s: got %q and %q, want %q and %q", name, code, next, c.code, c.next)
		}
		if !errors.Is(c.err, io.EOF) {
			t.Errorf("%s: the cause is lost", name)
		}
	}
}
