package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"timemachine/gitexec"
)

// Daily pins share one ref for each day, so that there can be a pin for every turn without slowing git down. That
// ref names a commit whose parents are the snapshots, and whose message gives each one's id.

// Daily returns the pin as a daily pin, which needs no ref of its own.
func (p Pin) Daily() Pin {
	p.daily = true
	return p
}

// day is the pins of one day's ref.
type day struct {
	ref string
	// written is when the last pin was added. The ref expires when a pin made at that time would.
	written time.Time
	pins    []Pin
}

const daySubject = "The snapshots at the ends of one day's turns\n\n"

func parseDay(ref string, commit gitexec.Commit) day {
	d := day{ref: ref, written: commit.Time}
	for line := range strings.Lines(strings.TrimPrefix(commit.Message, daySubject)) {
		fields := append(strings.Fields(line), "", "", "") // "<id> <commit> [<commit of its nested files>]"
		if id, ok := parseID(fields[0]); ok && gitexec.Hash(fields[1]).Valid() {
			d.pins = append(d.pins, Pin{ID: id, Commit: gitexec.Hash(fields[1]), nested: gitexec.Hash(fields[2])})
		}
	}
	return d
}

// readDays reads these refs. One that is not there has no pins.
func (r Reader) readDays(ctx context.Context, refs []string) (days []day, err error) {
	names := make([]gitexec.Hash, len(refs))
	for i, ref := range refs {
		names[i] = gitexec.Hash(ref)
	}
	err = r.Repo.Objects().ReadCommits(ctx, names, func(i int, commit gitexec.Commit) {
		days = append(days, parseDay(refs[i], commit))
	})
	return days, err
}

// writeDay stores the day's commit, and returns the update that points its ref there. With no pins, the update
// deletes the ref.
func (p Pinner) writeDay(ctx context.Context, d day) (update gitexec.RefUpdate, err error) {
	update.Name = d.ref
	if len(d.pins) == 0 {
		return update, nil
	}
	var message strings.Builder
	request := gitexec.CommitRequest{Time: d.written}
	for _, pin := range d.pins {
		_, _ = io.WriteString(&message, strings.TrimSpace(fmt.Sprint(pin.ID, " ", pin.Commit, " ", pin.nested))+"\n")
		request.Merged = append(request.Merged, pin.Commit, pin.nested)
	}
	request.Merged = slices.Compact(slices.Sorted(slices.Values(request.Merged)))
	request.Message = daySubject + message.String()
	writer := p.builder().NewWriter()
	defer writer.Close()
	update.Hash, _, err = writer.Commit(ctx, request)
	return update, err
}

// addToToday returns the update of today's ref, unless that has the pins already.
func (p Pinner) addToToday(ctx context.Context, pins []Pin) ([]gitexec.RefUpdate, error) {
	if len(pins) == 0 {
		return nil, nil
	}
	now := time.Now()
	days, err := p.reader().readDays(ctx, []string{dailyPrefix + now.UTC().Format(time.DateOnly)})
	if err != nil {
		return nil, err
	}
	today, had := days[0], len(days[0].pins)
	for _, pin := range pins {
		if !slices.ContainsFunc(today.pins, func(other Pin) bool { return other.ID == pin.ID }) {
			today.pins = append(today.pins, pin)
		}
	}
	if len(today.pins) == had {
		return nil, nil
	}
	today.written = now
	update, err := p.writeDay(ctx, today)
	return []gitexec.RefUpdate{update}, err
}

// repairDays removes the daily pins whose commits are lost, since git gc would stop at them.
func (c *Catalog) repairDays(ctx context.Context) (updates []gitexec.RefUpdate, err error) {
	var commits []gitexec.Hash
	for _, pin := range c.daily {
		commits = append(commits, pin.Commit, pin.whole())
	}
	missing, err := c.reader.Repo.Objects().Missing(ctx, commits)
	if err != nil || len(missing) == 0 {
		return nil, err
	}
	lost := func(pin Pin) bool { return missing[pin.Commit] || missing[pin.whole()] }
	maps.DeleteFunc(c.daily, func(_ ID, pin Pin) bool { return lost(pin) })
	for _, d := range c.days {
		if !slices.ContainsFunc(d.pins, lost) {
			continue
		}
		d.pins = slices.DeleteFunc(slices.Clone(d.pins), lost)
		update, err := c.reader.pinner().writeDay(ctx, d)
		if err != nil {
			return nil, err
		}
		updates = append(updates, update)
	}
	return updates, nil
}

func (p Pin) whole() gitexec.Hash { return cmp.Or(p.nested, p.Commit) }
