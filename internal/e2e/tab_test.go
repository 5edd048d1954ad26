//go:build unix

package e2e

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"ghostfire/internal/web"
)

//go:embed testdata/probe.js
var probe string

// pollGap is how often a test looks at a tab.
const pollGap = 25 * time.Millisecond

// webBinary builds the program with the browser's module, and leaves the source tree as it is.
var webBinary = sync.OnceValues(func() (string, error) {
	folder := filepath.Dir(binary)
	page, err := filepath.Abs("../web/page")
	if err != nil {
		return "", err
	}
	files := fields{}
	for _, name := range []string{web.ModuleFile, web.LoaderFile} {
		files[filepath.Join(page, name)] = filepath.Join(folder, name)
	}
	overlay, _ := json.Marshal(fields{"Replace": files}) // strings cannot fail
	overlayFile := filepath.Join(folder, "overlay.json")
	if err := os.WriteFile(overlayFile, overlay, 0o600); err != nil {
		return "", err
	}
	program := filepath.Join(folder, "ghostfire-web")
	for _, args := range [][]string{
		{"run", "ghostfire/internal/web/pack", folder},
		{"build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlayFile, "-o", program, "ghostfire"},
	} {
		if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("go %s: %w\n%s", args[0], err, output)
		}
	}
	return program, nil
})

// linkPattern finds a browser's link, and in it the host's address and the code.
const linkPattern = `http://(127\.0\.0\.1:\d+)/#(\w{43})`

// playWithPage starts the program that has the module.
func (u *user) playWithPage(columns, rows int, args ...string) *window {
	u.t.Helper()
	program, err := webBinary()
	must(u.t, err)
	return u.open(columns, rows, program, append(args, "--listen", "127.0.0.1:0")...)
}

// device is a screen, in CSS pixels.
type device struct {
	width, height int
	density       float64
	touch         bool
}

var (
	desktop       = device{1280, 720, 1, false}
	phone         = device{390, 750, 3, true}
	phoneSideways = device{844, 340, 3, true}
)

// tab is a page that a test looks at.
type tab struct {
	*chromium
	session string
}

// point is a place in a tab.
type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// open gives the tab a window of its own, so that it hides no other.
func (c *chromium) open(on device, link string) *tab {
	c.t.Helper()
	var opened struct{ TargetID, SessionID string }
	c.call("", "Target.createTarget", fields{"url": "about:blank", "newWindow": true}, &opened)
	c.call("", "Target.attachToTarget", fields{"targetId": opened.TargetID, "flatten": true}, &opened)
	page := &tab{c, opened.SessionID}
	page.do("Page.enable", fields{})
	page.do("Page.addScriptToEvaluateOnNewDocument", fields{"source": "{" + probe + "}"})
	page.become(on)
	page.visit(link)
	return page
}

func (p *tab) do(method string, params fields) {
	p.t.Helper()
	p.call(p.session, method, params, nil)
}

func (p *tab) visit(link string) { p.do("Page.navigate", fields{"url": link}) }

func (p *tab) become(on device) {
	p.do("Emulation.setDeviceMetricsOverride", fields{"width": on.width, "height": on.height, "deviceScaleFactor": on.density, "mobile": on.touch})
	p.do("Emulation.setTouchEmulationEnabled", fields{"enabled": on.touch})
}

// tryScript fails while a page is loading, among other times.
func (p *tab) tryScript(script string, value any) (complaint string) {
	p.t.Helper()
	var answer struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	answer.Result.Value = value
	return p.try(p.session, "Runtime.evaluate", fields{"expression": script, "returnByValue": true}, &answer) + string(answer.ExceptionDetails)
}

func evaluate[T any](p *tab, script string) (value T) {
	p.t.Helper()
	if complaint := p.tryScript(script, &value); complaint != "" {
		p.t.Fatalf("%s: %s", script, complaint)
	}
	return value
}

// await waits for what a visitor can read to match a pattern.
func (p *tab) await(pattern string) {
	p.t.Helper()
	wanted := regexp.MustCompile("(?m)" + pattern)
	var text, complaint string
	for giveUp := time.Now().Add(patience); time.Now().Before(giveUp); time.Sleep(pollGap) {
		complaint = p.tryScript("probe.text()", &text)
		if wanted.MatchString(text) {
			return
		}
	}
	p.t.Fatalf("waiting for %s: %s\n%s", pattern, complaint, text)
}

// reload returns once the old page is gone.
func (p *tab) reload() {
	evaluate[any](p, "probe.text = () => ''; location.reload()")
}

// setHidden stands in for a switch of tabs, which a headless browser does not have.
func (p *tab) setHidden(hidden bool) {
	evaluate[any](p, fmt.Sprintf(`Object.defineProperty(document, "hidden", {value: %t, configurable: true});
		document.dispatchEvent(new Event("visibilitychange"))`, hidden))
}

func (p *tab) middleOf(button string) point {
	p.t.Helper()
	p.await(`\b` + button + `\b`)
	return evaluate[point](p, fmt.Sprintf("probe.middleOf(%q)", button))
}

func (p *tab) click(button string) {
	p.t.Helper()
	at := p.middleOf(button)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		p.do("Input.dispatchMouseEvent", fields{"type": kind, "x": at.X, "y": at.Y, "button": "left", "clickCount": 1})
	}
}

func (p *tab) touch(kind string, fingers ...point) {
	p.do("Input.dispatchTouchEvent", fields{"type": kind, "touchPoints": append([]point{}, fingers...)})
}

func (p *tab) tap(button string) {
	p.t.Helper()
	p.touch("touchStart", p.middleOf(button))
	p.touch("touchEnd")
}

// hold takes a key's label, such as ArrowUp.
func (p *tab) hold(key string) {
	p.do("Input.dispatchKeyEvent", fields{"type": "rawKeyDown", "key": key})
}

func (p *tab) release(key string) {
	p.do("Input.dispatchKeyEvent", fields{"type": "keyUp", "key": key})
}

func (p *tab) press(key string) {
	p.hold(key)
	p.release(key)
}

func (p *tab) joinAs(name string) {
	p.t.Helper()
	p.await("Your name")
	evaluate[any](p, "document.querySelector('#name').select()")
	p.do("Input.insertText", fields{"text": name})
	p.click("Play")
}

func (p *tab) wantNoFaults() {
	p.t.Helper()
	if faults := evaluate[[]string](p, "probe.faults"); len(faults) > 0 {
		p.t.Errorf("the page had faults: %q", faults)
	}
}
