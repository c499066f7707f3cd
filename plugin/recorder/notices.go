package recorder

import (
	"errors"
	"slices"
	"strings"
	"time"

	"timemachine/plugin/advice"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

func offNotice(err error) Notice {
	return Notice{Cause: "off: " + advice.Next(err), Text: sentence("recording is off: "+err.Error(), advice.Next(err))}
}

func sentence(cause, next string) string {
	if next == "" {
		next = "See: tm status"
	}
	return text.Line(cause + ". " + next)
}

// report tells the user of a failure and keeps it for `tm status`.
func (r *recording) report(err error) {
	cause, _, _ := strings.Cut(err.Error(), "\n") // Of joined errors, the first caused the others.
	failure := store.Failure{Time: time.Now(), Cause: text.Line(cause), Next: advice.Next(err)}
	notice := Notice{
		Cause: withoutNumbers(failure.Cause),
		Text:  sentence("this call is not protected: "+failure.Cause, failure.Next),
	}
	if errors.Is(err, ErrTimeout) {
		r.outcome.Unfinished = append(r.outcome.Unfinished, r.store.Repo.Root)
		failure.Next = "Leave out large folders with timemachine.exclude, or raise timemachine.timeout."
		notice = TimeoutNotice
	}
	r.outcome.Notices = append(r.outcome.Notices, notice)
	_ = r.store.LogFailure(failure) // The notice stands even where the log cannot be written.
}

// TimeoutNotice tells the user that the hook gave up waiting.
var TimeoutNotice = Notice{
	Cause: "timeout",
	Text: "the snapshot took too long, so tm gave up and this call is not protected. " +
		"It is finishing in the background for the next one. See: tm status",
}

// withoutNumbers makes messages equal that differ only by an id or a temporary name.
func withoutNumbers(message string) string {
	isHexDigit := func(c byte) bool { return c >= '0' && c <= '9' || c >= 'a' && c <= 'f' }
	return string(slices.DeleteFunc([]byte(message), isHexDigit))
}
