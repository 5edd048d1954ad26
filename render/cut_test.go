package render

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"ghostfire/render/term"
)

// cutSize keeps the session short, since each of its prefixes is shown anew.
var cutSize = term.Size{Columns: term.MinColumns, Rows: term.MinRows}

// recordFight returns what a guest is sent, from the greeting to the farewell.
func recordFight(t *testing.T) (writes []parcel) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuest(t, link{}, cutSize)
		terminal := g.open(t, "xterm-kitty", "LANG=C.UTF-8")
		start(t.Context(), terminal, swarmGame(), Options{FPS: 10})
		terminal.Close()
		pass(time.Second)
		writes = g.writes()
	})
	return writes
}

// leftovers is a terminal whose link was cut, and the modes in it that hinder a shell.
type leftovers struct {
	*vt.Emulator
	keyFlags     int // kitty's
	focusReports bool
}

func newLeftovers() *leftovers {
	l := &leftovers{Emulator: vt.NewEmulator(cutSize.Columns, cutSize.Rows)}
	_ = l.InputPipe().(io.Closer).Close() // its replies go nowhere
	l.watchModes()
	return l
}

// show starts anew with some output.
func (l *leftovers) show(output []byte) {
	_, _ = l.WriteString(ansi.ResetInitialState)
	l.keyFlags = 0
	l.focusReports = false
	_, _ = l.Write(output)
}

func (l *leftovers) watchModes() {
	l.RegisterCsiHandler(ansi.Command('>', 0, 'u'), func(params ansi.Params) bool {
		l.keyFlags, _, _ = params.Param(0, 0)
		return true
	})
	l.SetCallbacks(vt.Callbacks{EnableMode: func(mode ansi.Mode) {
		l.focusReports = l.focusReports || mode == ansi.ModeFocusEvent
	}})
}

func TestALinkCutAtAnyByteLeavesAUsableShell(t *testing.T) {
	const notice = "Connection closed.\r\n" // its first letter may end a sequence that was cut
	command := "$ " + strings.Repeat("k", cutSize.Columns) + "end"
	var output []byte
	wholeFrames := map[int]bool{}
	for _, p := range recordFight(t) {
		output = append(output, p.data...)
		wholeFrames[len(output)] = strings.Contains(string(p.data), endUpdate)
	}
	l := newLeftovers()
	for cut := range len(output) + 1 {
		l.show(output[:cut])
		_, _ = l.WriteString(notice + command)
		if l.keyFlags != 0 || l.focusReports {
			t.Fatalf("cut at %d: key flags %d, focus reports %v", cut, l.keyFlags, l.focusReports)
		}
		if !strings.Contains(l.String(), command[:cutSize.Columns]+"\nkkend") {
			t.Fatalf("cut at %d: the command is not shown whole:\n%s", cut, l.String())
		}
		cursor := l.CursorPosition()
		style := l.CellAt(cursor.X-1, cursor.Y).Style
		if (style.Fg == nil) != (style.Bg == nil) || style.Fg != nil && style.Fg == style.Bg {
			t.Fatalf("cut at %d: the command may be unreadable in %+v", cut, style)
		}
		if wholeFrames[cut] && (!style.IsZero() || cursor.Y != cutSize.Rows-1) {
			t.Fatalf("cut after a frame, at %d: the command is in row %d, in %+v", cut, cursor.Y, style)
		}
	}
	t.Logf("%d cuts", len(output)+1)
}
