// Package check is the team's check: how timemachine.yml states it, and how to guess it.
package check

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"timemachine/plugin/advice"
	"timemachine/plugin/text"
)

// File is the name of the settings, at the root of the working tree.
const File = "timemachine.yml"

const defaultTimeout = 600

// Check is a command that says by its exit code whether a version works.
type Check struct {
	Command string `json:"command"`
	Setup   string `json:"setup,omitempty"`
	// Timeout is in seconds, for the setup and the command each.
	Timeout int  `json:"timeoutSeconds"`
	Offline bool `json:"offline,omitempty"`
	// Env names the variables to pass on.
	Env []string `json:"env,omitempty"`

	// Dir is where in the tree the command runs. ByOutput has the counts of tests decide, since a pipe can hide
	// the exit code. Both are for a command that an agent ran.
	Dir      string `json:"dir,omitempty"`
	ByOutput bool   `json:"byOutput,omitempty"`
}

// Sum changes with any part of the check.
func (c Check) Sum() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %d %t %q %q %t", c.Command, c.Setup, c.Timeout, c.Offline, c.Env, c.Dir, c.ByOutput)))
}

// Read reads the present settings. Without the file, the check has no command.
func Read(root string) (c Check, warnings []string, err error) {
	r := reader{check: Check{Timeout: defaultTimeout}}
	content, err := os.ReadFile(filepath.Join(root, File))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Lstat(filepath.Join(root, "timemachine.yaml")); err == nil {
			r.warnings = append(r.warnings, "timemachine.yaml is not read; rename it to "+File)
		}
		return r.check, r.warnings, nil
	}
	var document yaml.Node
	if err == nil {
		err = yaml.Unmarshal(content, &document)
	}
	if err != nil {
		return Check{}, nil, syntaxError(err, string(content))
	}
	if len(document.Content) > 0 {
		r.mapping(document.Content[0], "the file", r.top)
	}
	return r.check, r.warnings, r.err
}

// syntaxError names a tab itself, since the parser blames the line before it or none.
func syntaxError(err error, content string) error {
	for i, line := range strings.Split(content, "\n") {
		if indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; strings.Contains(indent, "\t") {
			return advice.Errorf("Use spaces there.", "%s line %d is indented with a tab, which YAML does not allow", File, i+1)
		}
	}
	return advice.Errorf("Put that right; quote a command that holds : or #.", "%s: %s", File, strings.TrimPrefix(err.Error(), "yaml: "))
}

type reader struct {
	check    Check
	warnings []string
	err      error
}

func (r *reader) reject(node *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = advice.Errorf("Put that line right.", "%s line %d: %s", File, node.Line, fmt.Sprintf(format, args...))
	}
}

// mapping visits the keys, in lower case, that have a value. Visit reports whether it knows the key.
func (r *reader) mapping(node *yaml.Node, what string, visit func(key string, value *yaml.Node) bool) {
	if node.Kind != yaml.MappingNode && node.Tag != "!!null" {
		r.reject(node, "%s must hold keys, as in verify: {command: make test}", what)
		return
	}
	var seen []string
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := strings.ToLower(pair[0].Value), pair[1]
		if value.Alias != nil {
			value = value.Alias
		}
		if slices.Contains(seen, key) {
			r.reject(pair[0], "%s is set twice", text.Name(pair[0].Value))
		}
		if seen = append(seen, key); !visit(key, value) {
			r.warnings = append(r.warnings, fmt.Sprintf("%s line %d: unknown key %s is passed over", File, pair[0].Line, text.Name(pair[0].Value)))
		}
	}
}

func (r *reader) text(key string, node *yaml.Node) string {
	if node.Kind != yaml.ScalarNode {
		r.reject(node, "%s must be one value; put it in quotes", key)
	} else if node.Tag != "!!null" {
		return strings.TrimSpace(node.Value)
	}
	return ""
}

func (r *reader) top(key string, value *yaml.Node) bool {
	switch key {
	case "version":
		if version := r.text(key, value); !slices.Contains([]string{"", "1", "1.0"}, version) {
			r.reject(value, "this tm reads version 1, not %s", text.Name(version))
		}
	case "verify":
		r.mapping(value, key, r.verify)
	default:
		return false
	}
	return true
}

func (r *reader) verify(key string, value *yaml.Node) bool {
	switch key {
	case "command":
		r.check.Command = r.text(key, value)
	case "setup":
		r.check.Setup = r.text(key, value)
	case "timeoutseconds":
		given := r.text("timeoutSeconds", value)
		if seconds, err := strconv.ParseUint(given, 10, 31); err == nil && seconds > 0 {
			r.check.Timeout = int(seconds)
		} else if given != "" {
			r.reject(value, "timeoutSeconds is %s, and must be a whole number from 1", text.Name(given))
		}
	case "network":
		given := strings.ToLower(r.text(key, value))
		if r.check.Offline = given == "deny"; !r.check.Offline && given != "allow" && given != "" {
			r.reject(value, "network is %s, and must be allow or deny", text.Name(given))
		}
	case "env":
		r.variables(value)
	default:
		return false
	}
	return true
}

func (r *reader) variables(list *yaml.Node) {
	items := list.Content
	switch list.Kind {
	case yaml.MappingNode:
		r.reject(list, "env lists the names of variables to pass on, as in env: [DATABASE_URL]")
	case yaml.ScalarNode:
		items = []*yaml.Node{list}
	}
	for _, item := range items {
		if name := r.text("env", item); strings.ContainsAny(name, "=, $") {
			r.reject(item, "env lists the names of variables to pass on, without values, as in env: [DATABASE_URL, CC]")
		} else if name != "" {
			r.check.Env = append(r.check.Env, name)
		}
	}
}
