//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"ghostfire/transport"
)

// The partner's hull, as a terminal of 80 columns shows it.
const (
	partnerAtLeftWall  = "^[△▻▽◅◸◹◺◿]"
	partnerAtRightWall = "^.{79}[△▻▽◅◸◹◺◿]"
)

// hostForBrowsers opens the lobby of a game with little to die of. No timeout can give a seat away.
func hostForBrowsers(t *testing.T) (ada *window, link, address, code string) {
	t.Helper()
	ada = newUser(t, "ada").playWithPage(80, 24, "host", "--difficulty", "easy", "--seed", "1", "--peer-timeout", "1h")
	match := ada.await(linkPattern)
	return ada, match[0], match[1], match[2]
}

func TestABrowserPlaysWithATerminal(t *testing.T) {
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	ada, link, address, _ := hostForBrowsers(t)
	bob := browser.open(desktop, link)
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
	start(ada)
	bob.await("burst READY")
	if !evaluate[bool](bob, "probe.hasPixels()") {
		t.Error("the canvas is black")
	}
	if shown := evaluate[string](bob, "location.href"); shown != "http://"+address+"/" {
		t.Errorf("the address bar has %s", shown)
	}

	// If this key stayed held, the ship would be at the top before it reached the wall.
	evaluate[any](bob, `dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowUp"})); dispatchEvent(new Event("blur"))`)
	bob.hold("ArrowLeft")
	ada.await(`\A(.*\n){8,}` + partnerAtLeftWall)
	bob.release("ArrowLeft")
	bob.press("Tab")
	bob.press("Tab")
	bob.await(`(?s)QUIC over TCP.*resyncs +0 `)
	bob.wantNoFaults()

	// A newcomer would find the room full.
	bob.reload()
	bob.await("▲ <b>bob")
	bob.hold("ArrowRight")
	ada.await(partnerAtRightWall)

	bob.become(device{652, 396, 2, false})
	bob.await(`\A.{80}\n(.*\n){22}.*quit`)

	bob.setHidden(true)
	ada.await("bob +AWAY")
	bob.setHidden(false)
	ada.await("bob [■·]")

	eve := browser.open(desktop, link)
	eve.joinAs("eve")
	eve.await("The room is full.*You can watch")
	eve.click("Watch")
	eve.await("WATCHING")

	ada.Type("qy")
	bob.await("The host has stopped")
	bob.wantNoFaults()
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
	start(ada)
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

	bob.become(phoneSideways)
	bob.await(`\A.{90,}\n`)
	bob.tap("Help")
	bob.await("(?s)CONTROLS.*Help (close|more)")
	bob.wantNoFaults()
}

func TestThePageSaysWhatIsWrongWithALink(t *testing.T) {
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	_, link, address, code := hostForBrowsers(t)
	page := "http://" + address + "/"
	bob := browser.open(desktop, page)
	bob.await("This link has no code")

	bob.visit(page + "#" + code[:20])
	bob.joinAs("bob")
	bob.await("code is cut short")

	stranger := transport.NewIdentity().Invite(address).Reveal()
	bob.visit(page + "#" + stranger[len(address+"/"):])
	bob.joinAs("bob")
	bob.await("key does not match the link")

	bob.visit(link)
	bob.joinAs("bob")
	bob.await("▲ bob")
}

func TestAVisitTakesOnlyKeysAndEndsWithItsScore(t *testing.T) {
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	ada, link, _, _ := hostForBrowsers(t)
	bob := browser.open(desktop, link)
	bob.await(`Your name\s+Play`) // and no room to name
	bob.do("Input.insertText", fields{"text": "bob"})
	bob.do("Input.dispatchKeyEvent", fields{"type": "keyDown", "key": "Enter", "text": "\r"})
	bob.await("▲ bob")
	bob.press("Enter")
	start(ada)
	bob.await("SCORE [1-9]")
	bob.press("q")
	bob.press("y")
	bob.await(`You have left the game. Team score [1-9]\d* in sector 1 on easy`)
}
