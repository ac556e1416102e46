package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"kubesnap/cmd/kubesnap/internal/guard"
)

// runningUI is a kubesnap ui, which ends with the test.
type runningUI struct {
	cmd *exec.Cmd
	// link is the one that it printed, and origin that link's http://127.0.0.1:PORT.
	link, origin string
}

func (u *user) startUI(flags ...string) runningUI {
	u.t.Helper()
	cmd := u.command(append([]string{"ui", "--port", "0"}, flags...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	u.check(errors.Join(err, cmd.Start()))
	u.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	u.check(err)
	link, err := url.Parse(strings.TrimSpace(line))
	u.check(err)
	return runningUI{cmd, link.String(), link.Scheme + "://" + link.Host}
}

// visitor looks at a user's archive through kubesnap ui, in a browser.
type visitor struct {
	reader
	runningUI
	user *user
}

// newVisitor has opened the link.
func newVisitor(t *testing.T, u *user, flags ...string) visitor {
	t.Helper()
	ui := u.startUI(flags...) // It is started first so that it ends last, or a page could see it go.
	v := visitor{newReader(t), ui, u}
	v.Visit(v.link)
	return v
}

// root is the path under which a browser gets the pages.
func (ui runningUI) root() string { return guard.Browser{Token: guard.Token(ui.token())}.Root() }

// visit takes a path with its query.
func (v visitor) visit(address string) {
	v.t.Helper()
	v.Visit(v.origin + v.root() + address)
}

// address is the path and query that the browser is at, without the root.
func (v visitor) address() string {
	return strings.TrimPrefix(v.Eval("location.pathname + location.search"), v.root())
}

// follow clicks the first link or button that a selector matches and that has the text, and waits for the next page.
func (v visitor) follow(selector, text string) {
	v.t.Helper()
	v.Leave(func() {
		v.Eval("[...document.querySelectorAll(`" + selector + "`)].find(e => e.textContent.includes(`" + text + "`)).click()")
	})
}

// table returns the rows of the first table within a selector, each by its headings. Of two equal headings, the first counts.
func (v visitor) table(selector string) (rows []map[string]string) {
	v.t.Helper()
	v.user.check(json.Unmarshal([]byte(v.Eval("(table => JSON.stringify([...table.tBodies[0].rows].map(row => Object.fromEntries([...row.cells]"+
		".map((cell, i) => [table.tHead.rows[0].cells[i].textContent.trim(), cell.textContent.trim()]).reverse()))))(document.querySelector(`"+selector+" table`))")), &rows))
	return rows
}

// commandJSON runs the page's command that begins with "kubesnap " and those words, with -o json and any more flags, and decodes what it prints.
func (v visitor) commandJSON(words string, into any, more ...string) {
	v.t.Helper()
	command := v.Eval("[...document.querySelectorAll('code')].map(e => e.textContent).findLast(text => text.startsWith(`kubesnap " + words + "`)) ?? ''")
	if command == "" {
		v.t.Fatalf("the page shows no command kubesnap %s", words)
	}
	shell := exec.Command("sh", append([]string{"-c", command + ` -o json "$@"`, "sh"}, more...)...)
	like := v.user.command()
	shell.Dir, shell.Env = like.Dir, like.Env
	got := v.user.finish(shell)
	if err := json.Unmarshal([]byte(got.stdout), into); err != nil {
		v.t.Fatalf("%s: %v\n%s%s", command, err, got.stdout, got.stderr)
	}
}

// screenshot saves the page as it is on a desk, in the dark and on a phone, if KUBESNAP_TEST_SCREENSHOTS names a folder.
func (v visitor) screenshot(name string) {
	v.t.Helper()
	folder := os.Getenv("KUBESNAP_TEST_SCREENSHOTS")
	if folder == "" {
		return
	}
	v.user.check(os.MkdirAll(folder, 0o700))
	v.Screenshot(filepath.Join(folder, name+".png"))
	v.Emulate("screen", "dark")
	v.Screenshot(filepath.Join(folder, name+"-dark.png"))
	v.Emulate("screen", "light")
	v.Do(chromedp.EmulateViewport(390, 844))
	v.Screenshot(filepath.Join(folder, name+"-phone.png"))
	v.Do(chromedp.EmulateViewport(1280, 900))
}
