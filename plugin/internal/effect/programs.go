package effect

import (
	"slices"
	"strings"

	"timemachine/plugin/testrun"
)

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// operands are the arguments that are not flags.
func operands(args []string) []string {
	var afterDashes []string
	if at := slices.Index(args, "--"); at >= 0 {
		args, afterDashes = args[:at], args[at+1:]
	}
	isFlag := func(arg string) bool { return strings.HasPrefix(arg, "-") }
	return append(slices.DeleteFunc(slices.Clone(args), isFlag), afterDashes...)
}

func hasFlag(p testrun.Program, prefixes string) bool {
	return slices.ContainsFunc(p.Args, func(arg string) bool {
		return slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool {
			return strings.HasPrefix(arg, prefix)
		})
	})
}

// hasShortFlag finds a letter among flags that are run together, as in -sSo.
func hasShortFlag(p testrun.Program, letters string) bool {
	return slices.ContainsFunc(p.Args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, letters)
	})
}

const readers = `: [ [[ true false test exit wait sleep echo printf pwd popd export unset set printenv date whoami id
	uname hostname which type ls cat tac head tail wc grep egrep fgrep rg ag cut tr nl jq diff cmp comm file stat
	du df ps lsof basename dirname realpath readlink seq column strings od hexdump md5sum sha1sum sha256sum shasum
	ping mypy pyright flake8 pylint shellcheck staticcheck`

// onlyReads reports whether a program, with these arguments, writes no working file. Its redirections are not counted.
func onlyReads(p testrun.Program) bool {
	subcommand := append(operands(p.Args), "")[0]
	switch p.Name {
	case "git": // Not commit or push: the user's hooks may format files.
		const subcommands = "status diff log show blame grep ls-files ls-tree rev-parse describe shortlog reflog " +
			"branch tag remote fetch add"
		return isOneOf(subcommand, subcommands) && !hasFlag(p, "--output")
	case "find":
		return !hasFlag(p, "-delete -exec -ok -fprint -fls")
	case "sed":
		return !hasShortFlag(p, "i") && !hasFlag(p, "--in-place")
	case "sort", "tree":
		return !hasShortFlag(p, "o") && !hasFlag(p, "--output")
	case "uniq":
		return len(operands(p.Args)) < 2
	case "curl":
		return !hasShortFlag(p, "oOcD") && !hasFlag(p, "--output --remote-name --cookie-jar --dump-header")
	case "go":
		return isOneOf(subcommand, "vet list version doc")
	case "cargo":
		return isOneOf(subcommand, "check clippy") && !hasFlag(p, "--fix")
	case "tsc":
		return hasFlag(p, "--noEmit")
	case "eslint":
		return !hasFlag(p, "--fix -o --output --init")
	case "ruff", "golangci-lint":
		return isOneOf(subcommand, "check run") && !hasFlag(p, "--fix")
	}
	return p.Name == "" || isOneOf(p.Name, readers)
}

// writesItsOperands reports whether a program writes nothing but the paths that it is given, and what lies below them.
func writesItsOperands(p testrun.Program) bool {
	return isOneOf(p.Name, "rm rmdir mv cp mkdir touch tee truncate chmod sed")
}
