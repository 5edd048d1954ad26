package term

import (
	"strings"

	"github.com/gdamore/tcell/v2/terminfo"
)

const (
	// Kitty's keyboard protocol with releases, the question whether it is on, and focus reports.
	startKeyReports = "\x1b[>15u\x1b[?u\x1b[?1004h"
	stopKeyReports  = "\x1b[?1004l\x1b[<u"

	hideCursor = "\x1b[?25l"
	showCursor = "\x1b[?25h"
	// Without wrapping, the last cell can be written and nothing scrolls.
	stopWrapping  = "\x1b[?7l"
	startWrapping = "\x1b[?7h"
	plainStyle    = "\x1b[m"
)

// greeting returns the bytes that take the terminal over.
func (c *Capabilities) greeting() []byte {
	return []byte(unpadded(c.entry.EnterCA + hideCursor + c.ifExtended(startKeyReports) + stopWrapping + c.entry.Clear))
}

// farewell returns the bytes that restore the terminal. It clears for those with no alternate screen.
func (c *Capabilities) farewell() []byte {
	return []byte(unpadded(showCursor + plainStyle + c.ifExtended(stopKeyReports) + startWrapping + c.entry.Clear + c.entry.ExitCA))
}

func (c *Capabilities) ifExtended(sequence string) string {
	if c.extended {
		return sequence
	}
	return ""
}

// unpadded drops terminfo's delays, which only a real serial terminal needs.
func unpadded(sequence string) string {
	var bare strings.Builder
	new(terminfo.Terminfo).TPuts(&bare, sequence)
	return bare.String()
}
