// Package text cleans and shortens untrusted strings, so that they are safe to display and to store.
package text

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// MaxLine is the most bytes in a line of chat.
const MaxLine = 120

// joiner is the zero-width joiner, which some emoji contain.
const joiner = '\u200d'

// Is reports whether a character is printable, meaning that it cannot control a terminal or break a line.
func Is(r rune) bool { return unicode.IsGraphic(r) || r == joiner }

// Plain replaces each unprintable character and each invalid byte with U+FFFD.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		if Is(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}

// List joins up to limit items with commas, and appends "and N more" if there are more.
func List(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Cut shortens s to at most the given number of bytes, without splitting a character.
func Cut(s string, bytes int) string { return strings.ToValidUTF8(s[:min(len(s), bytes)], "") }

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellCommand joins words into a command for a POSIX shell, quoting the words that need it.
func ShellCommand(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !shellSafe.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return Plain(strings.Join(quoted, " "))
}
