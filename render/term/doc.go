// Package term drives a terminal, local or remote, and knows no game.
//
// [OpenLocal] or [OpenRemote] takes over a terminal, [Run] shows a [Page] on
// it, and [Terminal.Close] gives it back.
//
// A frame passes through four stages:
//
//  1. The pacer waits until the terminal has shown enough of the earlier frames.
//  2. The page draws on a grid of glyphs and inks.
//  3. The screen compares it with tcell's grid, and encodes the cells that changed.
//  4. The pump writes those bytes, on a goroutine of its own.
//
// A key comes the other way: the pump reads it, the decoder tells it from pastes
// and replies, and the page handles it. No stage but the pump waits for
// the terminal, so a slow one costs frames and never input.
//
// [OpenBrowser] puts a web page in a terminal's place. It gets the changed cells
// themselves, and its keys need no decoder.
package term
