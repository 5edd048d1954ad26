package term

import (
	"strings"

	"github.com/gdamore/tcell/v2/terminfo"
)

// A link may be cut at any byte, and leave these modes to a shell. So none is set that
// would hinder one, but for key reports where a guard or the user answers for them.
const (
	// All of kitty's keyboard protocol, the question whether it is on, and focus reports.
	startKeyReports = "\x1b[>31u\x1b[?u\x1b[?1004h"
	// startPlainKeys covers whatever flags an earlier program has left.
	startPlainKeys = "\x1b[>0u"
	stopKeys       = "\x1b[?1004l\x1b[<u"

	startPasteBrackets = "\x1b[?2004h"
	stopPasteBrackets  = "\x1b[?2004l"

	hideCursor    = "\x1b[?25l"
	showCursor    = "\x1b[?25h"
	stopWrapping  = "\x1b[?7l"
	startWrapping = "\x1b[?7h"
	plainStyle    = "\x1b[m"
)

// greeting returns the bytes that take the terminal over.
func (c *Capabilities) greeting(keyReports bool) []byte {
	modes := hideCursor + c.ifExtended(startKeys(keyReports)+startPasteBrackets)
	if c.wrapsEarly {
		modes += stopWrapping
	}
	return []byte(unpadded(c.entry.EnterCA + modes + c.entry.Clear))
}

func startKeys(keyReports bool) string {
	if keyReports {
		return startKeyReports
	}
	return startPlainKeys
}

// shellModes returns what undoes the greeting's modes, and leaves the screen as it is.
func (c *Capabilities) shellModes() string {
	return showCursor + plainStyle + c.ifExtended(stopKeys+stopPasteBrackets) + startWrapping
}

// farewell returns the bytes that restore the terminal. It clears for those with no alternate screen.
func (c *Capabilities) farewell() []byte {
	return []byte(unpadded(c.shellModes() + c.entry.Clear + c.entry.ExitCA))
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
