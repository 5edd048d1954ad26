//go:build unix

package e2e

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"

	"ghostfire/internal/testkit"
	"ghostfire/internal/web"
)

// fields is a JSON object.
type fields = map[string]any

// chromium is a headless browser. It takes DevTools commands on a pipe, so it opens no port.
type chromium struct {
	t         testing.TB
	commands  *os.File
	responses *os.File
	reader    *bufio.Reader
	sent      int
}

// chromium starts a browser, or skips the test if there is none. Browser tests are all slow.
func (u *user) chromium() *chromium {
	testkit.Slow(u.t)
	program, err := exec.LookPath("chromium")
	if err != nil {
		u.t.Skip("there is no chromium on the PATH")
	}
	process := u.command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+u.path("chromium"),
		"--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		process.Args = append(process.Args, "--no-sandbox") // required as root
	}
	childCommands, commands := u.pipe()
	responses, childResponses := u.pipe()
	process.ExtraFiles = []*os.File{childCommands, childResponses}
	// Kill the child processes too, or they would write to the home directory while it is being removed.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	must(u.t, process.Start())
	_ = childResponses.Close()
	u.t.Cleanup(func() {
		_ = process.Wait()
		_ = commands.Close()
	})
	return &chromium{t: u.t, commands: commands, responses: responses, reader: bufio.NewReader(responses)}
}

// try sends a command to a tab's session, or to the browser if session is empty, and decodes the
// response into result. It returns the browser's error message, if any.
func (c *chromium) try(session, method string, params fields, result any) (failure string) {
	c.t.Helper()
	c.sent++
	command, err := json.Marshal(fields{"id": c.sent, "sessionId": session, "method": method, "params": params})
	must(c.t, err)
	_, err = c.commands.Write(append(command, 0))
	must(c.t, err)
	must(c.t, c.responses.SetReadDeadline(time.Now().Add(waitTimeout)))
	for {
		message, err := c.reader.ReadBytes(0)
		must(c.t, err)
		var response struct {
			ID     int
			Result json.RawMessage
			Error  struct{ Message string }
		}
		must(c.t, json.Unmarshal(message[:len(message)-1], &response))
		if response.ID != c.sent {
			continue // an event
		}
		if result != nil && response.Result != nil {
			must(c.t, json.Unmarshal(response.Result, result))
		}
		return response.Error.Message
	}
}

// call is like try, but fails the test on an error.
func (c *chromium) call(session, method string, params fields, result any) {
	c.t.Helper()
	if failure := c.try(session, method, params, result); failure != "" {
		c.t.Fatalf("%s: %s", method, failure)
	}
}

//go:embed testdata/probe.js
var probe string

// pollInterval is how often a waiting test reads a tab.
const pollInterval = 25 * time.Millisecond

// webBinary builds the program with the browser client embedded, without writing to the source tree.
var webBinary = sync.OnceValues(func() (string, error) {
	folder := filepath.Join(filepath.Dir(binary), "web")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return "", err
	}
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
	if output, err := exec.Command("go", "run", "ghostfire/internal/web/pack", folder).CombinedOutput(); err != nil {
		return "", fmt.Errorf("packing the browser client: %w\n%s", err, output)
	}
	return testkit.BuildProgram(folder, "-overlay", overlayFile)
})

// urlPattern matches the URL for browsers. Its groups are the host's address and the invite code.
const urlPattern = `http://(127\.0\.0\.1:\d+)/#(\w{43})`

// playWithBrowserClient starts the build that serves the browser client, on a terminal of the given size.
func (u *user) playWithBrowserClient(columns, rows int, args ...string) *window {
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

// tab is a browser tab that a test controls.
type tab struct {
	*chromium
	session string
}

// point is a position in a tab, in CSS pixels.
type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// open loads a URL in a new tab. The tab gets its own window, so that it does not hide another tab.
func (c *chromium) open(on device, pageURL string) *tab {
	c.t.Helper()
	var opened struct{ TargetID, SessionID string }
	c.call("", "Target.createTarget", fields{"url": "about:blank", "newWindow": true}, &opened)
	c.call("", "Target.attachToTarget", fields{"targetId": opened.TargetID, "flatten": true}, &opened)
	page := &tab{c, opened.SessionID}
	page.do("Page.enable", fields{})
	page.do("Page.addScriptToEvaluateOnNewDocument", fields{"source": "{" + probe + "}"})
	page.emulate(on)
	page.visit(pageURL)
	return page
}

// do sends a DevTools command to the tab.
func (p *tab) do(method string, params fields) {
	p.t.Helper()
	p.call(p.session, method, params, nil)
}

func (p *tab) visit(pageURL string) { p.do("Page.navigate", fields{"url": pageURL}) }

// emulate gives the tab a device's screen size and touch support.
func (p *tab) emulate(on device) {
	p.do("Emulation.setDeviceMetricsOverride", fields{"width": on.width, "height": on.height, "deviceScaleFactor": on.density, "mobile": on.touch})
	p.do("Emulation.setTouchEmulationEnabled", fields{"enabled": on.touch})
}

// tryScript evaluates a script and decodes its result into value. It returns an error message
// if the script throws or cannot run, as happens while a page is loading.
func (p *tab) tryScript(script string, value any) (failure string) {
	p.t.Helper()
	var response struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	response.Result.Value = value
	return p.try(p.session, "Runtime.evaluate", fields{"expression": script, "returnByValue": true}, &response) + string(response.ExceptionDetails)
}

// evaluate returns the result of a script, and fails the test on an error.
func evaluate[T any](p *tab, script string) (value T) {
	p.t.Helper()
	if failure := p.tryScript(script, &value); failure != "" {
		p.t.Fatalf("%s: %s", script, failure)
	}
	return value
}

// await waits until the page's visible text matches a pattern.
func (p *tab) await(pattern string) {
	p.t.Helper()
	p.poll(pattern, func() {})
}

// pressUntil presses a key once a second until the page's visible text matches a pattern.
func (p *tab) pressUntil(key, pattern string) {
	p.t.Helper()
	var pressed time.Time
	p.poll(pattern, func() {
		if time.Since(pressed) >= time.Second {
			p.press(key)
			pressed = time.Now()
		}
	})
}

// poll reads the page's visible text until it matches a pattern, and calls retry each time it does not.
func (p *tab) poll(pattern string, retry func()) {
	p.t.Helper()
	wanted := regexp.MustCompile("(?m)" + pattern)
	var text, failure string
	for deadline := time.Now().Add(waitTimeout); time.Now().Before(deadline); time.Sleep(pollInterval) {
		failure = p.tryScript("probe.text()", &text)
		if wanted.MatchString(text) {
			return
		}
		retry()
	}
	p.t.Fatalf("waiting for %s: %s\n%s", pattern, failure, text)
}

// reload reloads the page. From then on, await cannot match the old page's text.
func (p *tab) reload() {
	evaluate[any](p, "probe.text = () => ''; location.reload()")
}

// setHidden simulates switching tabs, which a headless browser cannot do.
func (p *tab) setHidden(hidden bool) {
	evaluate[any](p, fmt.Sprintf(`Object.defineProperty(document, "hidden", {value: %t, configurable: true});
		document.dispatchEvent(new Event("visibilitychange"))`, hidden))
}

// centerOf waits for the button with a label to appear, and returns its center.
func (p *tab) centerOf(button string) point {
	p.t.Helper()
	p.await(`\b` + button + `\b`)
	return evaluate[point](p, fmt.Sprintf("probe.centerOf(%q)", button))
}

func (p *tab) click(button string) {
	p.t.Helper()
	at := p.centerOf(button)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		p.do("Input.dispatchMouseEvent", fields{"type": kind, "x": at.X, "y": at.Y, "button": "left", "clickCount": 1})
	}
}

// touch sends a touch event of a kind such as touchStart.
func (p *tab) touch(kind string, fingers ...point) {
	p.do("Input.dispatchTouchEvent", fields{"type": kind, "touchPoints": append([]point{}, fingers...)})
}

func (p *tab) tap(button string) {
	p.t.Helper()
	p.touch("touchStart", p.centerOf(button))
	p.touch("touchEnd")
}

// hold presses a key, such as ArrowUp, and does not release it.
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

// joinAs fills in the page's name field and clicks Play.
func (p *tab) joinAs(name string) {
	p.t.Helper()
	p.await("Your name")
	evaluate[any](p, "document.querySelector('#name').select()")
	p.do("Input.insertText", fields{"text": name})
	p.click("Play")
}

// wantNoErrors expects that the page had no uncaught exception and no content security policy violation.
func (p *tab) wantNoErrors() {
	p.t.Helper()
	if errors := evaluate[[]string](p, "probe.errors"); len(errors) > 0 {
		p.t.Errorf("the page had errors: %q", errors)
	}
}
