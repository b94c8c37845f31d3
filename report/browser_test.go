package report_test

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/locard-dfir/locard/internal/testenv"
)

// A tab is a page in a real Chromium. Its test fails if the page makes a request,
// breaks its content security policy, throws, or opens a dialog.
type tab struct {
	t       *testing.T
	ctx     context.Context
	address string

	mu       sync.Mutex
	troubles []string
}

func browserOptions(t *testing.T) []chromedp.ExecAllocatorOption {
	testenv.NeedLinux(t)
	program := testenv.Program(t, "chromium")
	// Chromium's helpers may write here as they exit, which would fail the removal of a t.TempDir.
	home, err := os.MkdirTemp("", "locard-browser-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.UserDataDir(filepath.Join(home, "profile")), chromedp.WindowSize(1280, 900),
		chromedp.NoInheritEnv, chromedp.Env("HOME="+home, "PATH="+os.Getenv("PATH")),
		chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}
	for flag := range strings.FieldsSeq("headless disable-background-networking disable-component-update disable-sync disable-quic " +
		"no-first-run disable-gpu disable-dev-shm-usage") {
		options = append(options, chromedp.Flag(flag, true))
	}
	return options
}

// newTab starts a browser, and saves the page for load.
func newTab(t *testing.T, html string) *tab {
	t.Helper()
	file := filepath.Join(t.TempDir(), "report.html")
	must(t, os.WriteFile(file, []byte(html), 0o600))
	return newTabAt(t, (&url.URL{Scheme: "file", Path: file}).String())
}

// newTabAt starts a browser whose page may ask only for what lies below address.
func newTabAt(t *testing.T, address string) *tab {
	t.Helper()
	ctx, stopAllocator := chromedp.NewExecAllocator(context.Background(), browserOptions(t)...)
	t.Cleanup(stopAllocator)
	ctx, stopBrowser := chromedp.NewContext(ctx)
	t.Cleanup(stopBrowser)
	ctx, stopWaiting := context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(stopWaiting)
	p := &tab{t: t, ctx: ctx, address: address}
	must(t, chromedp.Listen(ctx, p.notice))
	t.Cleanup(func() {
		for _, trouble := range p.takeTroubles() {
			t.Error(trouble)
		}
	})
	return p
}

func (p *tab) notice(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if base, _, _ := strings.Cut(p.address, "?"); !strings.HasPrefix(e.Request.URL, base) {
			p.troubles = append(p.troubles, "a request for "+e.Request.URL)
		}
	case *log.EventEntryAdded:
		p.troubles = append(p.troubles, "the browser says: "+e.Entry.Text)
	case *runtime.EventExceptionThrown:
		p.troubles = append(p.troubles, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *page.EventJavascriptDialogOpening:
		p.troubles = append(p.troubles, "a dialog: "+e.Message)
	}
}

func (p *tab) takeTroubles() (troubles []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	troubles, p.troubles = p.troubles, nil
	return troubles
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) *tab {
	p.t.Helper()
	must(p.t, chromedp.Do(p.ctx, steps...))
	return p
}

func (p *tab) load() *tab { return p.do(chromedp.Navigate(p.address)) }

func (p *tab) back() *tab {
	p.t.Helper()
	evaluate[bool](p, "history.back(), true")
	return p
}

// sheets prints the page on Letter paper, which is shorter than A4, and counts the sheets.
func (p *tab) sheets() int {
	p.t.Helper()
	printed, err := chromedp.Call(p.ctx, page.PrintToPDF, page.PrintToPDFParams{})
	must(p.t, err)
	return bytes.Count(printed.Data, []byte("/Type /Page\n"))
}

func (p *tab) press(keys string) *tab { return p.do(chromedp.KeyEvent(keys)) }

// click uses the mouse, in the middle of the first element that a selector finds.
func (p *tab) click(selector string) *tab {
	p.t.Helper()
	at := evaluate[[2]float64](p, "{ const e = document.querySelector(`"+selector+"`); e.scrollIntoView({block: 'center'});"+
		"const box = e.getClientRects()[0]; [box.x + box.width / 2, box.y + box.height / 2] }")
	return p.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (p *tab) emulate(media, scheme string) *tab {
	p.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media, Features: features})
	must(p.t, err)
	return p
}

func evaluate[T any](p *tab, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// expect waits for each expression to be true. They may use all(selector), shown(selector) and text(selector).
func (p *tab) expect(expressions ...string) *tab {
	p.t.Helper()
	const helpers = `const all = (s) => [...document.querySelectorAll(s)], shown = (s) => all(s).filter((e) => e.checkVisibility()),
		text = (s) => shown(s).map((e) => e.innerText).join("\n"), focused = document.activeElement;`
	for _, expression := range expressions {
		for tries := 0; ; tries++ {
			// An error may only mean that the page is being loaded again.
			held, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("{"+helpers+"Boolean("+expression+")}"))
			if held {
				break
			}
			if tries == 300 {
				p.t.Fatalf("this never held: %s (%v)", expression, err)
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return p
}
