//go:build unix

package proc_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"timemachine/gitexec/proc"
)

func shell(code string) proc.Spec { return proc.Spec{Name: "sh", Args: []string{"-c", code}} }

func TestOutputArrivesByteForByte(t *testing.T) {
	want := "a\x00b\r\n" + strings.Repeat("x", 1<<20)
	var stdout strings.Builder
	spec := shell("cat; exit 3")
	spec.Stdin, spec.Stdout = strings.NewReader(want), &stdout
	if code, err := proc.Run(t.Context(), spec); code != 3 || err != nil || stdout.String() != want {
		t.Errorf("got exit code %d, %v and %d bytes, want 3 and %d bytes", code, err, stdout.Len(), len(want))
	}
}

func TestAChildThatGivesNoExitCodeIsAnError(t *testing.T) {
	for _, spec := range []proc.Spec{shell("kill -9 $$"), {Name: t.TempDir() + "/missing"}} {
		if code, err := proc.Run(t.Context(), spec); code != -1 || err == nil {
			t.Errorf("%v gives exit code %d and %v", spec.Args, code, err)
		}
	}
}

func TestAnEndedContextEndsTheChildsWholeGroup(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	ctx, cancel := context.WithCancelCause(t.Context())
	output := bufio.NewReader(reader)
	go func() {
		_, _ = output.ReadString('\n')
		cancel(io.ErrNoProgress)
	}()
	spec := shell("trap '' TERM; (echo started; sleep 20; echo survived) & wait")
	spec.Stdout = writer
	if _, err := proc.Run(ctx, spec); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %v, want the context's cause", err)
	}
	_ = writer.Close()
	// The pipe ends once the last process that holds it has.
	if rest, _ := io.ReadAll(output); len(rest) > 0 {
		t.Errorf("the grandchild went on to print %q", rest)
	}
}
