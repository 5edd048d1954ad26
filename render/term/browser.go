package term

import (
	"time"

	"github.com/gdamore/tcell/v2"
)

// Surface is what a browser draws cells on.
type Surface interface {
	Size() Size
	// SetInks comes once, before the first frame.
	SetInks(inks []Colours)
	// Paint takes the cells that changed, as [CellBytes] describes. With whole, all others are empty.
	Paint(cells []byte, whole bool)
}

// Browser is a terminal in a web page. Its methods report what the user does, and wait while the page is behind.
type Browser struct {
	*Terminal
	events chan Event
}

// OpenBrowser returns a terminal that draws on a surface, and has key releases.
func OpenBrowser(surface Surface) *Browser {
	events := make(chan Event, eventQueue)
	events <- Event{Kind: ReleasesReported}
	return &Browser{events: events, Terminal: &Terminal{
		device:       surfaceDevice{surface: surface},
		capabilities: Capabilities{unicode: true},
		painter:      &painter{surface: surface},
		pump:         &pump{events: events}, // with no bytes to carry
		resized:      make(chan struct{}, 1),
		closed:       make(chan struct{}),
	}}
}

// Key passes a key on, and reports false if it is none that a page could know.
func (b *Browser) Key(key BrowserKey) bool {
	e := key.event()
	if e.Key == 0 {
		return false
	}
	b.send(e)
	return true
}

// Paste passes text on, within the limits of any paste.
func (b *Browser) Paste(text string) {
	var pasted paste
	for _, r := range text {
		pasted.add(r, time.Time{})
	}
	b.send(pasted.close())
}

// Blur says that keys, and so their releases, now go elsewhere.
func (b *Browser) Blur() { b.send(Event{Kind: FocusLost}) }

// Resize says that the surface needs a whole frame, perhaps of a new size.
func (b *Browser) Resize() { notify(b.resized) }

func (b *Browser) send(e Event) {
	select {
	case b.events <- e:
	case <-b.closed:
	}
}

// surfaceDevice is as much of a tcell.Tty as a terminal with a painter uses.
type surfaceDevice struct {
	tcell.Tty
	surface Surface
}

func (d surfaceDevice) WindowSize() (tcell.WindowSize, error) {
	size := d.surface.Size()
	return tcell.WindowSize{Width: size.Columns, Height: size.Rows}, nil
}

func (surfaceDevice) Close() error { return nil }
