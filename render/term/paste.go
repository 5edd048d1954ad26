package term

import (
	"bytes"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxPasteBytes is more than a line of text needs. The rest of a paste is dropped.
	MaxPasteBytes = 1024
	// burstVariety different characters in one read are a paste. Fewer may be keys that a link has held back.
	burstVariety = 5
	// burstGap is longer than the pauses in a paste without brackets, and shorter than the way back to the keys.
	burstGap = 100 * time.Millisecond
	// bracketPatience ends a paste whose closing bracket is lost. It outlasts a few retransmissions.
	bracketPatience = 2 * time.Second
)

// paste gathers pasted text. Its zero value is no paste.
type paste struct {
	patience time.Duration // for its next character
	lastAt   time.Time
	text     []byte
	endsLine bool
}

func (p *paste) isOpen() bool      { return p.patience > 0 }
func (p *paste) endsAt() time.Time { return p.lastAt.Add(p.patience) }

func (p *paste) open(patience time.Duration, now time.Time) {
	p.patience = patience
	p.lastAt = now
}

func (p *paste) add(r rune, now time.Time) {
	p.lastAt = now
	p.endsLine = r == '\r' || r == '\n'
	if unicode.IsSpace(r) {
		r = ' '
	}
	if unicode.IsGraphic(r) && len(p.text)+utf8.RuneLen(r) <= MaxPasteBytes {
		p.text = utf8.AppendRune(p.text, r)
	}
}

func (p *paste) close() Event {
	e := Event{Kind: Paste, Text: string(p.text), Entered: p.endsLine && p.patience == burstGap}
	*p = paste{text: p.text[:0]}
	return e
}

// isBurst reports whether the text up to the next sequence is more than fingers type at once.
func isBurst(data []byte) bool {
	text, _, _ := bytes.Cut(data, []byte{byte(KeyEscape)})
	seen := make([]rune, 0, burstVariety)
	for len(text) > 0 && len(seen) < burstVariety {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		if r >= ' ' && !slices.Contains(seen, r) {
			seen = append(seen, r)
		}
	}
	return len(seen) == burstVariety
}
