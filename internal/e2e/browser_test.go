//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"ghostfire/transport"
)

// Patterns for the partner's ship at each edge of a terminal of 80 columns.
const (
	partnerAtLeftWall  = "^[△▻▽◅◸◹◺◿]"
	partnerAtRightWall = "^.{79}[△▻▽◅◸◹◺◿]"
)

// hostForBrowsers starts a host in the lobby of an easy game, so that no ship dies during a test and no seat
// times out. It returns the URL for browsers, and the address and the invite code in that URL.
func hostForBrowsers(t *testing.T) (ada *window, pageURL, address, code string) {
	t.Helper()
	ada = newUser(t, "ada").playWithBrowserClient(80, 24, "host", "--difficulty", "easy", "--seed", "1", "--peer-timeout", "1h")
	match := ada.await(urlPattern)
	return ada, match[0], match[1], match[2]
}

func TestABrowserPlaysWithATerminal(t *testing.T) {
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	ada, pageURL, address, _ := hostForBrowsers(t)
	bob := browser.open(desktop, pageURL)
	bob.joinAs("<b>bob")
	bob.await("▲ <b>bob")
	ada.await("△ <b>bob")
	for _, key := range []string{"t", "H", "é"} {
		bob.press(key)
	}
	bob.await("Say: Hé")
	bob.do("Input.imeSetComposition", fields{"text": "せかい", "selectionStart": 3, "selectionEnd": 3})
	bob.do("Input.insertText", fields{"text": "世界"})
	bob.press("Enter")
	ada.await("bob: Hé世界( |$)")
	bob.press("Enter")
	startGame(ada)
	bob.await("burst READY")
	if !evaluate[bool](bob, "probe.hasPixels()") {
		t.Error("the canvas is black")
	}
	if shown := evaluate[string](bob, "location.href"); shown != "http://"+address+"/" {
		t.Errorf("the address bar has %s", shown)
	}

	// Losing focus must release this key. Otherwise the ship would be at the top when it reaches the left edge.
	evaluate[any](bob, `dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowUp"})); dispatchEvent(new Event("blur"))`)
	bob.hold("ArrowLeft")
	ada.await(`\A(.*\n){8,}` + partnerAtLeftWall)
	bob.release("ArrowLeft")
	bob.press("Tab")
	bob.press("Tab")
	bob.await(`(?s)QUIC over TCP.*resyncs +0 `)
	bob.wantNoErrors()

	// The room is full, so only the same player can get back in.
	bob.reload()
	bob.await("▲ <b>bob")
	bob.hold("ArrowRight")
	ada.await(partnerAtRightWall)

	bob.emulate(device{652, 396, 2, false})
	bob.await(`\A.{80}\n(.*\n){22}.*quit`)

	bob.setHidden(true)
	ada.await("bob +AWAY")
	bob.setHidden(false)
	ada.await("bob [■·]")

	eve := browser.open(desktop, pageURL)
	eve.joinAs("eve")
	eve.await("The room is full.*You can watch")
	eve.click("Watch")
	eve.await("WATCHING")

	ada.Type("qy")
	bob.await("The host has stopped")
	bob.wantNoErrors()
}

func TestAPhonePlaysUnderAProxysPath(t *testing.T) {
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	ada, _, address, code := hostForBrowsers(t)
	proxy := httptest.NewServer(http.StripPrefix("/game", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})))
	defer proxy.Close()
	bob := browser.open(phone, proxy.URL+"/game/#"+code)
	bob.tap("Play")
	bob.await("▲ guest")
	bob.tap("Talk")
	bob.do("Input.insertText", fields{"text": "on my phone"})
	bob.tap("Send")
	ada.await("guest: on my phone")
	bob.tap("Enter")
	startGame(ada)
	bob.await("burst READY")

	bob.touch("touchStart", point{200, 600})
	bob.touch("touchMove", point{120, 600})
	ada.await(partnerAtLeftWall)
	bob.touch("touchMove", point{240, 600})
	ada.await(partnerAtRightWall)
	bob.touch("touchEnd")

	bob.tap("Burst")
	bob.await("burst [^R]")
	bob.tap("Pause")
	ada.await("PAUSED")

	bob.emulate(phoneSideways)
	bob.await(`\A.{90,}\n`)
	bob.tap("Help")
	bob.await("(?s)CONTROLS.*Help (close|more)")
	bob.wantNoErrors()
}

func TestThePageSaysWhatIsWrongWithAURL(t *testing.T) {
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	_, pageURL, address, code := hostForBrowsers(t)
	page := "http://" + address + "/"
	bob := browser.open(desktop, page)
	bob.await("This link has no code")

	bob.visit(page + "#" + code[:20])
	bob.joinAs("bob")
	bob.await("code is cut short")

	otherInvite := transport.NewIdentity().Invite(address).Reveal()
	bob.visit(page + "#" + otherInvite[len(address+"/"):])
	bob.joinAs("bob")
	bob.await("key does not match the link")

	bob.visit(pageURL)
	bob.joinAs("bob")
	bob.await("▲ bob")
}

func TestABrowserNeedsOnlyAKeyboardAndShowsTheFinalScore(t *testing.T) {
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	ada, pageURL, _, _ := hostForBrowsers(t)
	bob := browser.open(desktop, pageURL)
	bob.await(`Your name\s+Play`) // there is no field for a room
	bob.do("Input.insertText", fields{"text": "bob"})
	bob.do("Input.dispatchKeyEvent", fields{"type": "keyDown", "key": "Enter", "text": "\r"})
	bob.await("▲ bob")
	bob.press("Enter")
	startGame(ada)
	bob.await("SCORE [1-9]")
	bob.press("q")
	bob.press("y")
	bob.await(`You have left the game. Team score [1-9]\d* in sector 1 on easy`)
}

// serveForBrowsers starts a server whose peer timeout is a second.
func serveForBrowsers(t *testing.T) (host *window, pageURL string) {
	t.Helper()
	host = newUser(t, "operator").playWithBrowserClient(200, 50, "serve", "--difficulty", "easy", "--peer-timeout", "1s")
	return host, host.await(urlPattern)[0]
}

func TestAHiddenTabPausesASoloRunAndKeepsIt(t *testing.T) {
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	_, pageURL := serveForBrowsers(t)
	bob := browser.open(desktop, pageURL)
	bob.joinAs("bob")
	bob.await("▲ bob")
	// With so short a timeout a busy machine can make the client reconnect, which drops a pending key press.
	bob.pressUntil("Enter", "SCORE")
	bob.await("SCORE [1-9]")
	bob.setHidden(true)
	time.Sleep(3 * time.Second)
	bob.setHidden(false)
	bob.await("(?s)SCORE [1-9].*paused while everyone was away")
}

func TestAReloadWithTheClockSetBackKeepsTheSeat(t *testing.T) {
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	_, pageURL, _, _ := hostForBrowsers(t)
	bob := browser.open(desktop, pageURL)
	bob.joinAs("bob")
	bob.await("▲ bob")
	bob.do("Page.addScriptToEvaluateOnNewDocument", fields{"source": `
		const RealDate = Date;
		globalThis.Date = class extends RealDate { getTime() { return super.getTime() - 120000; } };`})
	bob.reload()
	bob.await("▲ bob")
}
