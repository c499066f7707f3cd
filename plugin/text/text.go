// Package text shapes recorded text for people: safe for a terminal or a shell, and short.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"timemachine/gitexec"
)

// Safe makes control characters and invalid bytes visible, except newlines and tabs.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, Unsafe) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if Unsafe(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// Unsafe reports whether a terminal would obey the character instead of showing it.
func Unsafe(r rune) bool {
	if r >= ' ' && r <= '~' || r == '\n' || r == '\t' {
		return false
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// Line is s on one safe line.
func Line(s string) string { return Safe(strings.Join(strings.Fields(s), " ")) }

// Cut shortens s to at most limit bytes, ending in an ellipsis if it had to.
func Cut(s string, limit int) string {
	const ellipsis = "…"
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len(ellipsis)], "") + ellipsis
}

// Name shows a file name, in quotes if it holds anything that cannot be shown as it is.
func Name[T ~string](name T) string {
	if s := string(name); Safe(s) == s && !strings.ContainsAny(s, "\n\t") {
		return s
	}
	return gitexec.Quote(string(name))
}

// Names shows the first few names and counts the rest.
func Names[T ~string](names []T) string {
	const most = 3
	var shown []string
	for _, name := range names[:min(most, len(names))] {
		shown = append(shown, Name(name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

// Shell quotes a word for a command line that the user may paste.
func Shell[T ~string](word T) string {
	s := string(word)
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./:@%+,", r)
	}
	switch {
	case s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !plain(r) }):
		return s
	case Name(s) == s:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	quoted := gitexec.Quote(s)
	return "$'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + "'"
}

// Count is a number with its noun: "1 file", "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Age says how long ago t was.
func Age(t time.Time) string {
	const day = 24 * time.Hour
	switch age := max(0, time.Since(t)); {
	case age < time.Second:
		return "just now"
	case age < time.Minute:
		return Count(int(age/time.Second), "second") + " ago"
	case age < time.Hour:
		return Count(int(age/time.Minute), "minute") + " ago"
	case age < 2*day:
		return Count(int(age/time.Hour), "hour") + " ago"
	default:
		return Count(int(age/day), "day") + " ago"
	}
}

// Size shows a number of bytes in the largest unit that fits.
func Size(bytes int64) string {
	size, unit := float64(bytes), "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if size < 1024 {
			break
		}
		size, unit = size/1024, larger
	}
	return strings.TrimSuffix(strconv.FormatFloat(size, 'f', 1, 64), ".0") + " " + unit
}

// Steps names step numbers, which are in order: "step 4", "steps 1-3, 7".
func Steps(numbers []int) string {
	if len(numbers) == 1 {
		return "step " + strconv.Itoa(numbers[0])
	}
	var ranges []string
	for i := 0; i < len(numbers); i++ {
		first := i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		ranges = append(ranges, strconv.Itoa(numbers[first]))
		if i > first {
			ranges[len(ranges)-1] += "-" + strconv.Itoa(numbers[i])
		}
	}
	const most = 4
	if len(ranges) > most {
		ranges = append(ranges[:most-2], "…", ranges[len(ranges)-1])
	}
	return "steps " + strings.Join(ranges, ", ")
}
