// Package browser opens local files, and the pages of a local server, in a real, headless Chromium.
package browser

import (
	"context"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"kubesnap/internal/testenv"
)

// Tab is the one tab of a browser that ends with the test.
type Tab struct {
	t   testing.TB
	ctx context.Context

	lock       sync.Mutex
	page       string
	origins    []string // A page may ask for its icon after the tab has left it, so none is forgotten.
	violations []string
}

// Start gives a tab of 1280 by 900. The test fails if, at its end, Violations is not empty.
func Start(t testing.TB) *Tab {
	t.Helper()
	program := testenv.OnPath(t, "chromium", "chromium-browser", "google-chrome")
	profile, err := os.MkdirTemp("", "chromium-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(profile) }) // Unlike t.TempDir, it forgives a child process that still writes there.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.UserDataDir(profile), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Getuid() == 0))
	ctx, giveUp := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	tab := &Tab{t: t, ctx: ctx}
	t.Cleanup(func() {
		closeTab()
		stop()
		giveUp()
		for _, what := range tab.Violations() {
			t.Error(what)
		}
	})
	tab.check(chromedp.Listen(ctx, tab.watch))
	tab.Do(chromedp.EmulateViewport(1280, 900))
	return tab
}

func (b *Tab) watch(event any) {
	b.lock.Lock()
	defer b.lock.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		isOwn := e.Request.URL == b.page || slices.ContainsFunc(b.origins, func(origin string) bool { return strings.HasPrefix(e.Request.URL, origin+"/") })
		if !isOwn && !strings.HasPrefix(e.Request.URL, "data:") {
			b.violations = append(b.violations, "request for "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.violations = append(b.violations, "exception: "+e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		b.violations = append(b.violations, "call of console."+string(e.Type))
	case *log.EventEntryAdded:
		// A page that explains a problem has a status to match, which is no fault of the page.
		isStatus := strings.Contains(e.Entry.Text, "responded with a status of") && !strings.Contains(e.Entry.URL, "/static/")
		if !isStatus && (e.Entry.Level == log.EntryLevelError || e.Entry.Level == log.EntryLevelWarning) {
			b.violations = append(b.violations, "console: "+e.Entry.Text)
		}
	}
}

// Violations returns, and forgets, each console message and each request for anything but the page.
func (b *Tab) Violations() []string {
	b.lock.Lock()
	defer b.lock.Unlock()
	seen := b.violations
	b.violations = nil
	return seen
}

func (b *Tab) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Do runs actions, and ends the test if one fails.
func (b *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.check(chromedp.Do(b.ctx, actions...))
}

// Open loads a file.
func (b *Tab) Open(path string) {
	b.t.Helper()
	page := (&url.URL{Scheme: "file", Path: path}).String()
	b.lock.Lock()
	b.page = page
	b.lock.Unlock()
	b.Do(chromedp.Navigate(page))
}

// Visit loads a page of a server, which may then load whatever else that server has.
func (b *Tab) Visit(address string) {
	b.t.Helper()
	parsed, err := url.Parse(address)
	b.check(err)
	b.lock.Lock()
	b.origins = append(b.origins, parsed.Scheme+"://"+parsed.Host)
	b.lock.Unlock()
	b.Do(chromedp.Navigate(address))
}

// Leave does something that leads to another page, and waits until that has loaded.
func (b *Tab) Leave(act func()) {
	b.t.Helper()
	b.Eval(`(window.left = true, addEventListener("pageshow", () => window.left = false))`) // Back may restore a page as it was left.
	act()
	arrived := chromedp.Evaluate[bool](`!window.left && document.readyState === "complete"`)
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if done, _ := chromedp.Run(b.ctx, arrived); done { // Between two pages, it fails.
			return
		}
	}
	b.t.Fatal("the browser did not go to another page")
}

// Screenshot saves the whole page as a PNG.
func (b *Tab) Screenshot(path string) {
	b.t.Helper()
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	b.check(err)
	b.check(os.WriteFile(path, picture, 0o600))
}

// Eval returns a JavaScript expression's value as text, once any promise is settled.
func (b *Tab) Eval(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	b.check(err)
	return text
}

// Text returns what shows of each element that a CSS selector matches, parted by " | ".
func (b *Tab) Text(selector string) string {
	b.t.Helper()
	return b.Eval("[...document.querySelectorAll(`" + selector + "`)].filter(e => e.checkVisibility())" +
		`.map(e => e.innerText.replace(/\s+/g, " ").trim()).join(" | ")`)
}

// Point scrolls to an element, and returns the place that is a share of its width from its left.
func (b *Tab) Point(selector string, share float64) (x, y float64) {
	b.t.Helper()
	box, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]float64]("(e => { e.scrollIntoView({block: 'center'}); const b = e.getBoundingClientRect(); "+
		"return [b.left, b.width, b.top + b.height / 2] })(document.querySelector(`"+selector+"`))"))
	b.check(err)
	return box[0] + share*box[1], box[2]
}

// Emulate sets the medium (screen or print) and the colour scheme (light or dark).
func (b *Tab) Emulate(medium, scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Media: medium, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	b.check(err)
}
