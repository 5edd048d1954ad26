package term

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/gdamore/tcell/v2/terminfo"
	"github.com/rivo/uniseg"
)

// tcell sets this from the process's RUNEWIDTH_EASTASIAN, which says nothing about a guest's terminal.
func init() { uniseg.EastAsianAmbiguousWidth = 1 }

// Capabilities is what a terminal can do, judged by its TERM and environment alone.
type Capabilities struct {
	depth      colourDepth
	unicode    bool
	extended   bool // it ignores the private sequences that it does not know
	wrapsEarly bool // on writing a row's last cell and not the one after, so the last row would scroll
	overSSH    bool // by its environment
	entry      terminfo.Terminfo
}

type colourDepth uint8

const (
	monochrome colourDepth = iota
	colours8
	colours256
)

// Detect judges a terminal. The environment is a list of KEY=value.
func Detect(term string, env []string) Capabilities {
	lookup := func(name string) string {
		for _, pair := range slices.Backward(env) {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
	c := Capabilities{entry: findEntry(term)}
	c.extended = !hasAnyPrefix(c.entry.Name, "vt", "linux", "ansi", "sun")
	c.wrapsEarly = hasAnyPrefix(c.entry.Name, "ansi", "pcansi", "sun", "cygwin")
	c.overSSH = lookup("SSH_CONNECTION") != ""

	switch {
	case lookup("NO_COLOR") != "" || c.entry.Colors < 8:
		c.depth = monochrome
	case c.entry.Colors >= 256 || strings.Contains(term, "256color") || c.extended && lookup("COLORTERM") != "":
		c.depth = colours256
	default:
		c.depth = colours8
	}

	// Consoles lack the shapes, and East Asian locales may draw them two cells wide.
	locale := strings.ToLower(cmp.Or(lookup("LC_ALL"), lookup("LC_CTYPE"), lookup("LANG")))
	eastAsian := hasAnyPrefix(locale, "ja", "ko_", "zh") || lookup("RUNEWIDTH_EASTASIAN") == "1"
	c.unicode = c.extended && strings.Contains(strings.ReplaceAll(locale, "-", ""), "utf8") && !eastAsian
	return c
}

// terminfoLock is needed because a look-up writes to the entry that it finds.
var terminfoLock sync.Mutex

// findEntry searches tcell's built-in entries only: a guest's TERM must not start infocmp.
// A terminal with an unknown name is newer than those entries, and so emulates xterm.
func findEntry(term string) terminfo.Terminfo {
	if term == "" || term == "dumb" || term == "unknown" {
		term = "vt100"
	}
	terminfoLock.Lock()
	defer terminfoLock.Unlock()
	known := terminfo.TerminfoNames()
	family, _, _ := strings.Cut(strings.ReplaceAll(term, ".", "-"), "-")
	name := "xterm"
	if slices.Contains(known, term) {
		name = term
	} else if slices.Contains(known, family) {
		name = family
	}
	entry, _ := terminfo.LookupTerminfo(name) // the name is known
	return *entry
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
