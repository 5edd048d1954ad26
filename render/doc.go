// Package render is the terminal front end of Ghostfire: a view goes in and
// cells come out; keys go in and intents come out.
//
// [Play] runs a [Game] on a [term.Terminal], and [Replay] a recording. Each is a
// page that draws on a canvas of glyphs and inks. [Text] draws the same picture
// as plain lines, with no terminal at all.
//
// Looks, inks and key bindings are rows in tables.
package render
