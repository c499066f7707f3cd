package shell

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// show writes pipelines as `[a b] >[stdout] | [c] 2>[other]; [d]`, with "·" between words.
func show(pipelines []Pipeline) string {
	var lines []string
	for _, pipeline := range pipelines {
		var commands []string
		for _, c := range pipeline {
			text := "[" + strings.Join(c.Words, "·") + "]"
			if outputs := strings.Join(c.Outputs, "·"); c.Redirected {
				text += " >[" + outputs + "]"
			} else if len(c.Outputs) > 0 {
				text += " 2>[" + outputs + "]"
			}
			commands = append(commands, text)
		}
		lines = append(lines, strings.Join(commands, " | "))
	}
	return strings.Join(lines, "; ")
}

func wantParsed(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got := show(Parse(c[0])); got != c[1] {
			t.Errorf("%q\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestParseUnquotesAndExpandsNothing(t *testing.T) {
	wantParsed(t, [][2]string{
		{`rm 'a b' "c \"d\" \n" e\ f ''`, `[rm·a b·c "d" \n·e f·]`},
		{`rm $A "${B:-x}/y" ~/*.go {a,b} !(c)`, `[rm·$A·${B:-x}/y·~/*.go·{a,b}·!(c)]`},
		{"rm \"$(ls 'a b' | wc)\"/x `pwd` $((1 + 2))", "[rm·$(ls 'a b' | wc)/x·`pwd`·$((1 + 2))]"},
		{`rm $'a\tb\'\xff'`, "[rm·a\tb'\xff]"},
		{"rm caf\xe9 a\\\nb \\\n c\r\nls\r\n", "[rm·caf\xe9·ab·c]; [ls]"},
		{`A="x y" B= c; export D='e' F; G=(1 2)`, `[A=x y·B=·c]; [export·D=e·F]; [G=(1 2)]`},
		{"a # b; c", "[a]"},
	})
}

func TestParseFindsRedirections(t *testing.T) {
	wantParsed(t, [][2]string{
		{`a >b c >>"d e" >|f <g 2>&1`, `[a·c] >[b·d e·f]`},
		{`a 2>b; c &>d; e >&2; f >&g; >h; i <>j`, `[a] 2>[b]; [c] >[d]; [e]; [f] >[g]; [] >[h]; [i] 2>[j]`},
		{"cat <<'E' >f\nrm x\nE\nls <<<y", `[cat] >[f]; [ls]`},
		{`{ a; b; } >c; (d) 2>e`, `[a]; [b]; [] >[c]; [d]; [] 2>[e]`},
	})
}

func TestParseListsInnerCommands(t *testing.T) {
	wantParsed(t, [][2]string{
		{`a && b | c |& d || ! e & f`, `[a]; [b] | [c] | [d]; [e]; [f]`},
		{`(a; b) | tail`, `[a]; [b]; [] | [tail]`},
		{`for f in *.go "x y"; do rm $f; done | tail`, `[for·f·in·*.go·x y]; [rm·$f]; [] | [tail]`},
		{`for ((i = 0; i < 2; i++)); do a; done`, `[for]; [a]`},
		{`ls | while read f; do a; done; until b; do c; done`, `[ls] | [while]; [read·f]; [a]; [until]; [b]; [c]`},
		{`if a; then b; elif [[ -f c && d ]]; then e; else f; fi`, `[a]; [b]; [[[·c·d·]]]; [e]; [f]`},
		{`case $x in a | b) c ;; *) d ;; esac`, `[c]; [d]`},
		{`f() { a; }; time b | c; coproc d`, `[a]; [b] | [c]; [d]`},
		{`diff <(cat a) b | tail; c`, `[diff·<()·b] | [tail]; [cat·a]; [c]`},
	})
}

func TestParseGuessesAtWhatIsNotBash(t *testing.T) {
	wantParsed(t, [][2]string{
		{`rm $(a b); git commit -m 'x; pytest…`, `[rm·$(a b)]; [git·commit·-m·x; pytest…]`},
		{`for f in a; do rm "$f" 2>err | tail >&2; ec…`, `[for·f·in·a]; [rm·$f] 2>[err] | [tail]; [ec…]`},
		{`a &&`, `[a]`},
		{`if (Test-Path a) { Remove-Item 'b c' >log }`, `[Test-Path·a]; [Remove-Item·b c·}] >[log]`},
		{"cat <<E >f\nrm x\nE\nb )", `[cat] >[f]; [b]`},
		{"cat <<E >f\nrm x\nand so o…", `[cat] >[f]`},
		{"if a; then cat <<E >f\nrm x", `[a]; [cat] >[f]`},
		{"… … in …; … echo ${…} >.env; …", `[…·…·in·…]; […·echo·${…}] >[.env]; […]`},
	})
}

func TestWords(t *testing.T) {
	for line, want := range map[string][]string{
		"":                      nil,
		` a 'b c'  "d\e" f\ g `: {"a", "b c", "de", "f g"},
		"-m #1 if\n{ x=1":       {"-m", "#1", "if", "{", "x=1"},
		"it's open":             {"its open"},
		`"so; is this`:          {"so; is this"},
		"$(a b) $c":             {"$(a b)", "$c"},
		"\"a `b(` ${\" $[":      {"a `b(` ${", "$["},
		"caf\xe9\x00 '<#>'":     {"caf\xe9\x00", "<#>"},
	} {
		if got, ok := Words(line); !ok || !slices.Equal(got, want) {
			t.Errorf("%q gives %q, %t, want %q", line, got, ok, want)
		}
	}
	for _, line := range []string{"a | b", "a;", "a >b", "a &", "(a)", "a <(b)", "a 2>&1"} {
		if got, ok := Words(line); ok {
			t.Errorf("%q gives %q", line, got)
		}
	}
}

// Work is counted in bytes allocated. The stack's limit ends the test if a recursion follows the input's length.
func TestParseIsBoundedOnLongInput(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(8 << 20))
	allocated := func(script string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Parse(script)
		Words(script)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	const size, mostPerByte = 256 << 10, 600
	for _, shape := range [][3]string{
		{"", "(", ""}, {"", "$(", ""}, {"", `"$(`, ""}, {"", "${a:-", ""}, {"", "$((", ""},
		{"", "{ ", ""}, {"", "`", ""},
		{"", "a&&", "a"}, {"", "a|", "a"}, {"", "time ", "a"}, {"", "f() ", "a"}, {"", "a <<E\n", ""}, {"", "'", ""},
		{"", `a\ `, ""}, {"", "a=b ", ""}, {"", ") ", ""}, {"", "if a; then ", ""}, {"a ", "<<E ", "\n"},
		{"[[ ", "a && ", "a ]]"}, {"((", "1+", "1))"}, {"if a; then b; ", "elif a; then b; ", "fi"},
		{strings.Repeat("a x<(", 2000), "b", strings.Repeat(")", 2000)},
	} {
		script := shape[0] + strings.Repeat(shape[1], size/len(shape[1])) + shape[2]
		if bytes := allocated(script); bytes > size*mostPerByte {
			t.Errorf("%.20q… takes %d bytes for each of its own", script, bytes/size)
		}
	}
}
