//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/chromedp/chromedp"
)

// A browser is a real Chromium. Any error on its console fails the test: a blocked request or script shows there.
type browser struct {
	w   *world
	ctx context.Context
}

func (w *world) browser(url string) browser {
	w.t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.Env("HOME="+w.home), chromedp.UserDataDir(w.dir+"/chromium"),
		chromedp.ProxyServer(w.url), chromedp.WSURLReadTimeout(patience))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b, messages := browser{w, ctx}, chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			} else if kind := string(message.Type); (kind == "error" || message.Type == chromedp.ConsoleException) && !strings.Contains(message.Text, "409") && !strings.Contains(message.Text, "ERR_CONNECTION") {
				w.t.Errorf("the console says: %s", message.Text)
			}
		}
	})
	w.t.Cleanup(func() {
		closeTab()
		stopBrowser()
		listening.Wait()
	})
	b.do(chromedp.EmulateViewport(1440, 860), chromedp.Navigate(url))
	return b
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.w.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.w.check(chromedp.Do(ctx, actions...))
}

func (b browser) eval(code string, args ...any) string {
	b.w.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+fmt.Sprintf(code, args...)+")"))
	b.w.check(err)
	return result
}

// await waits until an element's visible text has all the parts.
func (b browser) await(selector string, parts ...string) {
	b.w.t.Helper()
	var text string
	b.w.eventually(func() bool {
		text = b.eval("document.querySelector(%q)?.innerText", selector)
		for _, part := range parts {
			if !strings.Contains(text, part) {
				return false
			}
		}
		return true
	}, func() string { return fmt.Sprintf("%q in %s:\n%s", parts, selector, text) })
}

// click clicks, with the mouse, the first button or link within an element that has the label.
func (b browser) click(id, label string) {
	b.w.t.Helper()
	b.await("#"+id, label)
	b.settle()
	b.do(chromedp.Click(fmt.Sprintf(`(//*[@id=%q]//*[self::a or self::button][contains(., %q)])[1]`, id, label)))
}

// settle waits until the page has stopped changing, as a person would before aiming at something.
func (b browser) settle() {
	last := ""
	b.w.eventually(func() bool {
		before := last
		last = b.eval("document.body.ariaBusy + document.body.innerText")
		return last == before && !strings.HasPrefix(last, "true")
	}, func() string { return "the page to settle" })
}

// shoot keeps a picture in the folder that TM_E2E_SHOTS names, if it names one.
func (b browser) shoot(name string) {
	if dir := os.Getenv("TM_E2E_SHOTS"); dir != "" {
		b.settle()
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		b.w.check(err)
		b.w.write(filepath.Join(dir, name+".png"), string(picture))
	}
}

// ui serves the page until the test ends, or stop is called.
func (w *world) ui() (url string, stop func()) {
	cmd := w.command(tools.tm, "ui", "--no-open", "--json")
	out, err := cmd.StdoutPipe()
	w.check(err)
	w.check(cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if err := cmd.Wait(); err != nil {
			w.t.Errorf("tm ui: %v", err)
		}
	})
	w.t.Cleanup(stop)
	var served struct{ URL string }
	w.check(json.NewDecoder(out).Decode(&served))
	return served.URL, stop
}

// A scripted session goes through the real hook, with no client.
type scripted struct {
	w            *world
	id, subagent string
}

func (s scripted) send(event string, fields object) {
	s.w.t.Helper()
	fields["hook_event_name"], fields["session_id"], fields["cwd"] = event, s.id, s.w.project
	if s.subagent != "" {
		fields["agent_id"], fields["agent_type"] = "1", s.subagent
	}
	hook := s.w.command(tools.tm, "hook")
	hook.Stdin = strings.NewReader(toJSON(fields))
	s.w.check(hook.Run())
}

func (s scripted) prompt(text string) { s.send("UserPromptSubmit", object{"prompt": text}) }

func (s scripted) call(tool string, input object, act func(fields object) (event string)) {
	fields := object{"tool_name": tool, "tool_input": input, "tool_use_id": rand.Text()}
	s.send("PreToolUse", fields)
	s.send(act(fields), fields)
}

func (s scripted) read(path string) {
	s.call("Read", object{"file_path": s.w.path(path)}, func(object) string { return "PostToolUse" })
}

func (s scripted) edit(path, content string) {
	tool := "Edit"
	if s.w.read(path) == missing {
		tool = "Write"
	}
	s.call(tool, object{"file_path": s.w.path(path)}, func(object) string {
		s.w.write(path, content)
		return "PostToolUse"
	})
}

func (s scripted) bash(command string) {
	s.call("Bash", object{"command": command}, func(fields object) string {
		out, err := s.w.command("/bin/sh", "-c", command).CombinedOutput()
		if exit, failed := errors.AsType[*exec.ExitError](err); failed {
			fields["error"] = fmt.Sprintf("Exit code %d\n%s", exit.ExitCode(), out)
			return "PostToolUseFailure"
		}
		fields["tool_response"] = object{"stdout": string(out)}
		return "PostToolUse"
	})
}
