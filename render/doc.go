// Package render is the terminal front end of Ghostfire: a view goes in and
// cells come out; keys go in and intents come out.
//
// [OpenLocal] or [OpenRemote] takes over a terminal, [Play] runs a [Game] on
// it, and [Terminal.Close] gives it back. [Text] draws the same picture as
// plain lines, with no terminal at all.
//
// A frame passes through four stages:
//
//  1. The pacer waits until the terminal has shown enough of the earlier frames.
//  2. A page draws on a canvas of glyphs and inks. The game is one such page.
//  3. The screen has tcell encode the cells that changed, into memory.
//  4. The line writes those bytes, on a goroutine of its own.
//
// A key comes the other way: the line reads it, the decoder tells it from the
// terminal's replies, and the controls turn it into an intent. No stage but the
// line waits for the terminal, so a slow one costs frames and never input.
//
// Looks, inks and key bindings are rows in tables.
package render
