package scratch

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"timemachine/gitexec/regular"
	"timemachine/plugin/testrun"
	"timemachine/secrets"
)

// Output keeps the start and the end of what a job prints.
type Output struct {
	mu         sync.Mutex
	head, tail []byte
	cut        bool
}

const keptOfEachEnd = 512 << 10

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	room := min(len(data), keptOfEachEnd-len(o.head))
	o.head, o.tail = append(o.head, data[:room]...), append(o.tail, data[room:]...)
	if excess := len(o.tail) - keptOfEachEnd; excess > keptOfEachEnd {
		o.tail, o.cut = append(o.tail[:0], o.tail[excess:]...), true
	}
	return len(data), nil
}

// String is the output without colour. It is not redacted.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.cut {
		return testrun.StripColour(string(o.head) + string(o.tail))
	}
	// Half a line could be half a secret.
	head, tail := o.head[:bytes.LastIndexByte(o.head, '\n')+1], o.tail[bytes.IndexByte(o.tail, '\n')+1:]
	return testrun.StripColour(string(head) + "[…]\n" + string(tail))
}

// Redact removes from a job's output what looks like a secret, and the values that it was handed:
// those of the named variables, and of the secret-shaped files that were copied in.
func (c *Checkout) Redact(output string, variables []string) string {
	const shortest = 6
	var values []string
	for _, name := range variables {
		values = append(values, os.Getenv(name))
	}
	for _, path := range c.Copied {
		if _, secret := c.reader.Settings.Secrets.Match(string(path), true); !secret {
			continue
		}
		content, _ := regular.Read(c.reader.Repo.Abs(string(path)), regular.MiB)
		for line := range strings.Lines(string(content)) {
			value := strings.Trim(line[strings.IndexAny(line, "=:")+1:], " \t\r\n\"',")
			values = append(values, strings.TrimSpace(line), value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		if len(value) >= shortest {
			pairs = append(pairs, value, secrets.Redacted)
		}
	}
	return secrets.Redact(strings.NewReplacer(pairs...).Replace(output))
}
