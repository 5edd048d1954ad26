//go:build unix

package e2e

import (
	"testing"
	"time"
)

// serveForBrowsers starts a server whose peer timeout is a second.
func serveForBrowsers(t *testing.T) (host *window, link string) {
	t.Helper()
	host = newUser(t, "operator").playWithPage(200, 50, "serve", "--difficulty", "easy", "--peer-timeout", "1s")
	return host, host.await(linkPattern)[0]
}

func TestAHiddenTabPausesASoloRunAndKeepsIt(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	_, link := serveForBrowsers(t)
	bob := browser.open(desktop, link)
	bob.joinAs("bob")
	bob.await("▲ bob")
	bob.press("Enter")
	bob.await("SCORE [1-9]")
	bob.setHidden(true)
	time.Sleep(3 * time.Second)
	bob.setHidden(false)
	bob.await("(?s)SCORE [1-9].*paused while everyone was away")
}

func TestAReloadWithTheClockSetBackKeepsTheSeat(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: run make test-all")
	}
	t.Parallel()
	browser := newUser(t, "bob").chromium()
	_, link, _, _ := hostForBrowsers(t)
	bob := browser.open(desktop, link)
	bob.joinAs("bob")
	bob.await("▲ bob")
	bob.do("Page.addScriptToEvaluateOnNewDocument", fields{"source": `
		const RealDate = Date;
		globalThis.Date = class extends RealDate { getTime() { return super.getTime() - 120000; } };`})
	bob.reload()
	bob.await("▲ bob")
}
