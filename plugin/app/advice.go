package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"timemachine/plugin/advice"
	"timemachine/plugin/text"
	"timemachine/plugin/timeline"
)

// Advice is the part of every result that a front end shows beside it.
type Advice struct {
	// Warnings are things that the user should know, whatever the request was about.
	Warnings []string `json:"warnings,omitempty"`
	// Hints are the next steps, the likeliest first.
	Hints []Hint `json:"hints,omitempty"`
}

// Hint is a next step: a command, and what it is for.
type Hint struct {
	Purpose string `json:"purpose"`
	Command string `json:"command"`
}

// Result is the result of any method.
type Result interface{ Advised() Advice }

// Advised returns the result's advice.
func (a Advice) Advised() Advice { return a }

func (a *App) warn(warning string) { a.warnings = append(a.warnings, warning) }

// advise hands a result these hints, and the warnings since the last one.
func (a *App) advise(hints ...Hint) Advice {
	warnings := a.warnings
	a.warnings = nil
	return Advice{Warnings: warnings, Hints: hints}
}

// hint is a next step that runs tm on the session at hand.
func (a *App) hint(purpose, format string, args ...any) Hint {
	return Hint{purpose, a.command(format, args...)}
}

// command is a tm command line for the session at hand.
func (a *App) command(format string, args ...any) string {
	line := "tm " + fmt.Sprintf(format, args...)
	if !a.namesSession() {
		return line
	}
	flag := " --session " + text.Shell(timeline.Short(a.options.Session))
	if flags, paths, found := strings.Cut(line, " -- "); found {
		return flags + flag + " -- " + paths
	}
	return line + flag
}

// Failure is an error as a front end shows it.
type Failure struct {
	Code    advice.Code `json:"code"`
	Message string      `json:"message"`
	// Next is the next thing to try, on one line or several.
	Next string `json:"next"`
	// Warnings are those that no result has carried.
	Warnings []string `json:"warnings,omitempty"`
}

// Explain describes an error of one of the App's methods, or of the front end itself.
func (a *App) Explain(ctx context.Context, err error) Failure {
	failure := Failure{
		Code:    advice.CodeOf(err),
		Message: strings.ReplaceAll(err.Error(), "\n", "; "),
		Next:    a.keepSession(cmp.Or(advice.Next(err), "See whether recording works with: tm status")),
	}
	if ctx.Err() != nil {
		failure = Failure{
			Code: advice.Interrupted, Message: "interrupted", Next: "See where things stand with: tm status",
		}
	}
	failure.Warnings = a.advise().Warnings
	return failure
}

// keepSession has the commands at the ends of these lines name the session at hand, where that matters.
func (a *App) keepSession(next string) string {
	aboutSession := strings.Fields("timeline summary show diff why undo rewind revert restore")
	lines := strings.Split(next, "\n")
	for i, line := range lines {
		purpose, command, _ := strings.Cut(line, ": tm ")
		name, _, _ := strings.Cut(command, " ")
		if slices.Contains(aboutSession, name) && !strings.Contains(command, " --session ") {
			lines[i] = purpose + ": " + a.command("%s", command)
		}
	}
	return strings.Join(lines, "\n")
}
