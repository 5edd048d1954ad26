package term

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/gdamore/tcell/v2/terminfo"
	"github.com/rivo/uniseg"
)

// tcell sets this width from the process's RUNEWIDTH_EASTASIAN, which says nothing about a guest's terminal.
func init() { uniseg.EastAsianAmbiguousWidth = 1 }

// Capabilities is what a terminal can do, as far as its TERM and environment tell.
type Capabilities struct {
	depth                   colourDepth
	unicode                 bool
	ignoresUnknownSequences bool // the terminal ignores private sequences that it does not know
	wrapsEarly              bool // the terminal wraps as soon as a row's last cell is written, so the last row would scroll
	entry                   terminfo.Terminfo
}

type colourDepth uint8

const (
	monochrome colourDepth = iota
	colours8
	colours256
)

// Detect works out a terminal's capabilities from its TERM and its environment, a list of KEY=value.
func Detect(term string, env []string) Capabilities {
	vars := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		vars[name] = value
	}
	capabilities := Capabilities{entry: findEntry(term)}
	// Old terminals may print a private escape sequence that they do not know, instead of ignoring it.
	capabilities.ignoresUnknownSequences = !hasAnyPrefix(capabilities.entry.Name, "vt", "linux", "ansi", "sun")
	capabilities.wrapsEarly = hasAnyPrefix(capabilities.entry.Name, "ansi", "pcansi", "sun", "cygwin")

	// Choose the colour depth. A modern terminal that sets COLORTERM has at least 256 colours.
	switch {
	case vars["NO_COLOR"] != "" || capabilities.entry.Colors < 8:
		capabilities.depth = monochrome
	case capabilities.entry.Colors >= 256 || strings.Contains(term, "256color") || capabilities.ignoresUnknownSequences && vars["COLORTERM"] != "":
		capabilities.depth = colours256
	default:
		capabilities.depth = colours8
	}

	// Unicode needs a modern terminal and a UTF-8 locale.
	// Console fonts lack the game's glyphs, and East Asian locales may draw them two cells wide.
	locale := strings.ToLower(cmp.Or(vars["LC_ALL"], vars["LC_CTYPE"], vars["LANG"]))
	eastAsian := hasAnyPrefix(locale, "ja", "ko_", "zh") || vars["RUNEWIDTH_EASTASIAN"] == "1"
	capabilities.unicode = capabilities.ignoresUnknownSequences && strings.Contains(strings.ReplaceAll(locale, "-", ""), "utf8") && !eastAsian
	return capabilities
}

// terminfoLock is needed because LookupTerminfo writes to the entry that it finds.
var terminfoLock sync.Mutex

// findEntry returns the terminfo entry for a TERM, or for its family. It searches only tcell's
// built-in entries, because a guest's TERM must not start infocmp. A terminal with an unknown name
// is newer than those entries, so it is assumed to emulate xterm.
func findEntry(term string) terminfo.Terminfo {
	if term == "" || term == "dumb" || term == "unknown" {
		term = "vt100"
	}
	terminfoLock.Lock()
	defer terminfoLock.Unlock()
	family, _, _ := strings.Cut(strings.ReplaceAll(term, ".", "-"), "-") // such as "screen" for "screen.xterm-256color"
	name := "xterm"
	for _, candidate := range []string{family, term} { // the exact name comes last, so it wins
		if slices.Contains(terminfo.TerminfoNames(), candidate) {
			name = candidate
		}
	}
	entry, _ := terminfo.LookupTerminfo(name) // cannot fail for a known name
	return *entry
}

// hasAnyPrefix reports whether s begins with any of the prefixes.
func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// A link can drop at any byte and leave these modes on in the user's shell, so none of them may get in a
// shell's way. The exception is kitty's keyboard protocol, which needs a guard process or the user's Ctrl-K.
const (
	// startKittyKeys enables all of kitty's keyboard protocol, asks whether that worked, and enables focus reports.
	startKittyKeys = "\x1b[>31u\x1b[?u\x1b[?1004h"
	// startPlainKeys overrides any keyboard flags that an earlier program has left set.
	startPlainKeys = "\x1b[>0u"
	stopKeys       = "\x1b[?1004l\x1b[<u"

	startBracketedPaste = "\x1b[?2004h"
	stopBracketedPaste  = "\x1b[?2004l"

	hideCursor    = "\x1b[?25l"
	showCursor    = "\x1b[?25h"
	stopWrapping  = "\x1b[?7l"
	startWrapping = "\x1b[?7h"
	resetStyle    = "\x1b[m"
)

// setupSequence returns the bytes that prepare a terminal for the program: they switch to the alternate screen, hide
// the cursor, set the keyboard and paste modes, and clear the screen. With kittyKeys, they request kitty's keyboard
// protocol, which reports key releases.
func (c *Capabilities) setupSequence(kittyKeys bool) []byte {
	modes := hideCursor + c.ifSafeToSend(startKeys(kittyKeys)+startBracketedPaste)
	if c.wrapsEarly {
		modes += stopWrapping
	}
	// EnterCA is terminfo's name for entering the alternate screen.
	return []byte(stripPadding(c.entry.EnterCA + modes + c.entry.Clear))
}

// startKeys returns the sequence that selects kitty's keyboard protocol or plain keys.
func startKeys(kittyKeys bool) string {
	if kittyKeys {
		return startKittyKeys
	}
	return startPlainKeys
}

// resetModes returns the sequence that undoes the modes of setupSequence without touching the screen.
func (c *Capabilities) resetModes() string {
	return showCursor + resetStyle + c.ifSafeToSend(stopKeys+stopBracketedPaste) + startWrapping
}

// restoreSequence returns the bytes that undo setupSequence. It also clears the screen, for
// terminals that have no alternate screen.
func (c *Capabilities) restoreSequence() []byte {
	return []byte(stripPadding(c.resetModes() + c.entry.Clear + c.entry.ExitCA)) // ExitCA leaves the alternate screen
}

// ifSafeToSend returns a non-standard escape sequence unchanged if the terminal ignores the sequences that it does not
// know. For an old terminal, which might print the sequence, it returns "".
func (c *Capabilities) ifSafeToSend(sequence string) string {
	if c.ignoresUnknownSequences {
		return sequence
	}
	return ""
}

// stripPadding removes terminfo's delays, which only a real serial terminal needs.
func stripPadding(sequence string) string {
	var stripped strings.Builder
	new(terminfo.Terminfo).TPuts(&stripped, sequence) // an empty entry has no pad character, so TPuts skips the delays
	return stripped.String()
}
