package main

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// The reference and the man pages are generated here, in a test, so that none of this is linked into tm.

const (
	docsDir    = "../../docs/"
	manDir     = "man/man1/"
	regenerate = "go test ./cmd/tm -run TestReference -write-docs"
	exitCodes  = "0 when the command is done, 1 when it refused or failed, and 64 for a wrong command line. " +
		"A command that gives a verdict has codes of its own, as tm verify lists them."
)

var writeDocs = flag.Bool("write-docs", false, "write docs/reference.md and the man pages")

func TestReferenceIsUpToDate(t *testing.T) {
	root := readManual(t)
	want := map[string]string{"reference.md": markdownReference(root)}
	for _, command := range root.withDescendants() {
		want[manDir+command.pageName()+".1"] = manPage(command)
	}
	if *writeDocs {
		rewriteDocs(t, want)
	}
	for name, text := range want {
		if got, _ := os.ReadFile(docsDir + name); string(got) != text {
			t.Errorf("docs/%s is stale. Run: %s", name, regenerate)
		}
	}
	pages, _ := filepath.Glob(docsDir + manDir + "*")
	for _, page := range pages {
		if name := manDir + filepath.Base(page); want[name] == "" {
			t.Errorf("docs/%s is for no command. Run: %s", name, regenerate)
		}
	}
}

func rewriteDocs(t *testing.T, files map[string]string) {
	if err := os.RemoveAll(docsDir + manDir); err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(docsDir+manDir, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(docsDir+name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// A manualEntry is what the manual says of tm or of one of its commands.
type manualEntry struct {
	// name is the whole of it: "tm chat fork".
	name, usage, summary string
	// group is the heading under which tm --help lists it.
	group            string
	aliases          []string
	paragraphs       []helpParagraph
	arguments, flags []manualTerm
	parent           *manualEntry
	commands         []*manualEntry
}

// A helpParagraph is prose, or lines of code without their indent.
type helpParagraph struct {
	text string
	code bool
}

type manualTerm struct{ name, meaning string }

func (e *manualEntry) pageName() string { return strings.ReplaceAll(e.name, " ", "-") }

func (e *manualEntry) withDescendants() []*manualEntry {
	all := []*manualEntry{e}
	for _, command := range e.commands {
		all = append(all, command.withDescendants()...)
	}
	return all
}

// groups splits the commands wherever the heading changes.
func (e *manualEntry) groups() (groups [][]*manualEntry) {
	for i, command := range e.commands {
		if i == 0 || command.group != e.commands[i-1].group {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], command)
	}
	return groups
}

// readManual reads kong's model. The description and the headings are not in the cli struct, so tm --help gives those.
func readManual(t *testing.T) *manualEntry {
	parser, err := kong.New(&cli{}, kong.Name("tm"))
	if err != nil {
		t.Fatal(err)
	}
	root := newManualEntry(parser.Model.Node, nil)
	sections := strings.Split(newProject(t, t.TempDir()).run("tm", "--help"), "\n\n")
	root.summary = sections[1]
	for _, command := range root.commands {
		lists := regexp.MustCompile(`(?m)^  ` + strings.TrimPrefix(command.name, "tm ") + ` `)
		i := slices.IndexFunc(sections, lists.MatchString)
		if i < 0 {
			t.Fatalf("tm --help does not list %s", command.name)
		}
		command.group, _, _ = strings.Cut(sections[i], ":\n")
	}
	return root
}

func newManualEntry(node *kong.Node, parent *manualEntry) *manualEntry {
	e := &manualEntry{name: node.Name, summary: node.Help, paragraphs: helpParagraphs(node.Detail), parent: parent}
	if parent != nil {
		e.name = parent.name + " " + node.Name
	}
	for _, alias := range node.Aliases {
		e.aliases = append(e.aliases, parent.name+" "+alias)
	}
	for _, argument := range node.Positional {
		e.arguments = append(e.arguments, manualTerm{"<" + argument.Name + ">", valueMeaning(argument)})
	}
	for _, flag := range node.Flags {
		if !flag.Hidden {
			e.flags = append(e.flags, manualTerm{flagName(flag), valueMeaning(flag.Value)})
		}
	}
	for _, child := range node.Children {
		if !child.Hidden {
			e.commands = append(e.commands, newManualEntry(child, e))
		}
	}
	e.usage = e.name + usageArguments(node) + " [flags]"
	return e
}

// usageArguments is what follows a command's name. An optional argument has the later ones within its brackets.
func usageArguments(node *kong.Node) (usage string) {
	if len(node.Children) > 0 {
		return " <command>"
	}
	closing := ""
	for _, argument := range node.Positional {
		word := argument.Summary()
		if !argument.Required {
			word, closing = strings.TrimSuffix(word, "]"), closing+"]"
		}
		usage += " " + word
	}
	return usage + closing
}

func flagName(flag *kong.Flag) string {
	name := "--" + flag.Name
	if flag.Tag.Negatable != "" {
		name = "--[no-]" + flag.Name
	}
	if flag.Short != 0 {
		name = "-" + string(flag.Short) + ", " + name
	}
	if !flag.IsBool() {
		name += "=" + cmp.Or(flag.PlaceHolder, strings.ToUpper(flag.Name))
	}
	return name
}

// valueMeaning is the help, with the choices and the default where that does not give them.
func valueMeaning(value *kong.Value) string {
	meaning := value.Help
	unnamed := func(word string) bool { return !strings.Contains(value.Help, word) }
	choices := slices.DeleteFunc(value.EnumSlice(), func(choice string) bool { return choice == "" })
	if slices.ContainsFunc(choices, unnamed) {
		meaning += " One of: " + strings.Join(choices, ", ") + "."
	}
	if unnamed(value.Default) {
		meaning += " The default is " + value.Default + "."
	}
	return meaning
}

func helpParagraphs(help string) (paragraphs []helpParagraph) {
	for text := range strings.SplitSeq(help, "\n\n") {
		if code, indented := strings.CutPrefix(text, "  "); indented {
			paragraphs = append(paragraphs, helpParagraph{strings.ReplaceAll(code, "\n  ", "\n"), true})
		} else if text != "" {
			paragraphs = append(paragraphs, helpParagraph{text: text})
		}
	}
	return paragraphs
}
