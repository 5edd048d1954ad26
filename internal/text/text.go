// Package text makes what a peer, a user or a file says safe to show and to keep.
package text

import (
	"fmt"
	"strings"
	"unicode"
)

// MaxLine is the most bytes in a line that a player says.
const MaxLine = 120

// joiner is part of some emoji.
const joiner = '\u200d'

// Is reports whether a character is text: one that can neither steer a terminal nor break a line.
func Is(r rune) bool { return unicode.IsGraphic(r) || r == joiner }

// Plain replaces each character that is not text, and each invalid byte, with U+FFFD.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		if Is(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}

// List names so many items at most, and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Cut shortens s to at most so many bytes, between characters.
func Cut(s string, bytes int) string { return strings.ToValidUTF8(s[:min(len(s), bytes)], "") }
