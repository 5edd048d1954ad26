// Package term drives a local terminal, a remote terminal or a web page. It knows nothing of the game.
//
// [OpenLocal], [OpenRemote] or [OpenBrowser] takes over a terminal, [Run] shows a [Page] on it,
// and [Terminal.Close] restores it.
//
// A frame passes through four stages:
//
//  1. The pacer waits until the terminal has displayed enough of the earlier frames (pacer.go).
//  2. The page draws on a [Grid] of glyphs and styles (grid.go).
//  3. The [Screen] compares the grid with the last frame and encodes the changed cells (screen.go).
//  4. The conn writes those bytes on its own goroutine (conn.go).
//
// Input travels the other way: the conn reads bytes, the decoder splits them into keys, pastes and
// replies (decoder.go, keys.go), and the page handles the events. Only the conn ever waits for the
// terminal, so a slow terminal lowers the frame rate but never delays input.
//
// A web page receives the changed cells instead of bytes, and its keys need no decoder (browser.go).
package term
