package render

import (
	"fmt"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

// replayLayout says what has the screen.
type replayLayout uint8

const (
	allPanes replayLayout = iota
	firstPane
	secondPane
	notesOnly
	layoutCount
)

// markLook is a kind of mark on the timeline, and the key that seeks it.
type markLook struct {
	key   term.Key
	name  string
	glyph rune
	ink   ink
}

var (
	markLooks = [...]markLook{
		MarkEvent:      {'e', "event", '+', inkText},
		MarkCorrection: {'c', "correction", 'c', inkShield},
		MarkResync:     {'r', "resync", 'R', inkWarning},
		MarkSuspect:    {'s', "suspect", 'S', inkDanger},
		MarkDesync:     {'d', "desync", 'D', inkDanger},
	}
	toneInks = [...]ink{Plain: inkText, Quiet: inkFaint, Notable: inkWarning, Alarming: inkDanger}
)

const (
	// A pane has a title and three rows of gauges beside its arena.
	paneTrim = 4
	// paneShape is the columns to a row of an arena that is stretched as far as fitArena allows.
	paneShape      = 3
	twoPaneColumns = 60 // below it, half a screen is too coarse to read
)

func (r *replayPage) Draw(grid *term.Grid, now time.Time, _ term.Stats) {
	c := &canvas{grid}
	r.advance(now)
	r.takeSuspects()
	if r.still == nil || r.stillTick != r.tick() {
		still := r.recording.Still(r.tick())
		r.still, r.stillTick = &still, r.tick()
	}
	body := rect{0, 0, c.Size.Columns, c.Size.Rows - 3}
	if r.help {
		r.drawHelp(c, body)
	} else {
		used := drawPanes(c, body, r.shownPanes(body))
		r.drawNotes(c, rect{0, used, body.width, body.height - used})
	}
	r.drawTimeline(c, body.bottom())
	r.drawStatus(c, rect{0, body.bottom() + 1, body.width, 1})
	drawHints(c, rect{0, body.bottom() + 2, body.width, 1}, []hint{
		{"0-9", " go to"}, {"Tab", " client"}, {"V", " view"}, {"↑↓", " speed"}, {"Space", " pause"}, {"←→", " step"},
		{"N/P", " " + markLooks[r.seeking].name}, {"?", " help"}, {"Q", " quit"},
	})
}

func (r *replayPage) shownPanes(body rect) []Pane {
	panes := r.still.Panes
	switch {
	case r.layout == notesOnly:
		return nil
	case len(panes) < 2:
		return panes
	case r.layout == firstPane:
		return panes[:1]
	case r.layout == secondPane || body.width < twoPaneColumns:
		return panes[1:]
	default:
		return panes
	}
}

// drawPanes sets the panes side by side, and returns the rows that they take. A fifth at least is left for notes.
func drawPanes(c *canvas, area rect, panes []Pane) int {
	if len(panes) == 0 {
		return 0
	}
	width := (area.width+1)/len(panes) - 1
	height := min(area.height-area.height/5, paneTrim+(width-2)/paneShape-1)
	for i, pane := range panes {
		frame := rect{area.x + i*(width+1), area.y, width, height}
		c.writeCentred(frame, frame.y, span{shorten(pane.Title, width), inkBright})
		if pane.View != nil {
			drawView(c, rect{frame.x, frame.y + 1, width, height - 1}, pane.View)
		}
		if i > 0 {
			c.fill(rect{frame.x - 1, frame.y, 1, height}, '│', inkFaint)
		}
	}
	return height
}

func (r *replayPage) drawNotes(c *canvas, area rect) {
	var rows []span
	for _, note := range r.still.Notes[:min(len(r.still.Notes), r.scroll+area.height+1)] {
		for i, row := range wrapRows(note.Text, area.width-2, toneInks[note.Tone]) {
			if i > 0 {
				row.text = "  " + row.text
			}
			rows = append(rows, row)
		}
	}
	r.scroll = max(0, min(r.scroll, len(rows)-area.height))
	for i, row := range rows[r.scroll:] {
		c.write(area, area.y+i, row)
	}
	if len(rows)-r.scroll > area.height {
		c.writeRight(area, area.bottom()-1, span{" J ", inkBright}, span{"more", inkFaint})
	}
}

func (r *replayPage) drawTimeline(c *canvas, y int) {
	width := c.Size.Columns
	column := func(tick world.Tick) int {
		return int(float64(tick-r.outline.First) / float64(max(1, r.outline.Last-r.outline.First)) * float64(width-1))
	}
	if len(r.bar) != width {
		r.bar = make([]term.Cell, width)
		for kind, look := range markLooks {
			for _, mark := range r.outline.Marks {
				if mark.Kind == MarkKind(kind) {
					r.bar[column(mark.Tick)] = term.Cell{Glyph: look.glyph, Style: look.ink}
				}
			}
		}
	}
	c.fill(rect{0, y, width, 1}, '─', inkFaint)
	c.fill(rect{0, y, column(r.tick()), 1}, '═', inkFirstShot)
	for x, mark := range r.bar {
		if mark.Glyph != term.Empty {
			c.set(x, y, mark.Glyph, mark.Style)
		}
	}
	c.set(column(r.tick()), y, '█', inkFirstSeat)
}

func (r *replayPage) drawStatus(c *canvas, row rect) {
	state := "PAUSED"
	if r.playing && r.backward {
		state = "BACKWARD"
	} else if r.playing {
		state = "PLAYING"
	}
	spans := []span{
		{fmt.Sprintf("%s %gx", state, replaySpeeds[r.speed]), inkFirstSeat}, {"  tick ", inkText}, {fmt.Sprint(r.tick()), inkBright},
		{fmt.Sprintf(" of %d  %.2f s  ", r.outline.Last, float64(r.tick())/world.TickRate), inkText},
	}
	switch {
	case r.typed != "":
		spans = []span{{"go to tick " + r.typed + "_", inkWarning}, {"  Enter", inkBright}}
	case r.message != "":
		spans = append(spans, span{r.message, inkWarning})
	default:
		spans = append(spans, span{shorten(r.outline.Title, max(1, row.width-spansWidth(spans))), inkFaint})
	}
	c.write(row, row.y, spans...)
}

func (r *replayPage) drawHelp(c *canvas, area rect) {
	rows := []helpRow{
		heading("KEYS (any key returns)"),
		keyRow("Space  B", "pause or play; play backward"),
		keyRow("Left Right", "one tick"),
		keyRow(", .  [ ]", "one second; one minute"),
		keyRow("PgUp PgDn", "ten seconds"),
		keyRow("Home End", "the first tick; the last"),
		keyRow("0-9 Enter", "go to a tick"),
		keyRow("Up Down", "faster; slower"),
		keyRow("C R S D E", "the next correction, resync, suspect, desync or any event"),
		keyRow("N P", "the next of the same kind; the previous"),
		keyRow("Tab", "the next client"),
		keyRow("V", "both sides, the host, the client, or the notes alone"),
		keyRow("J K", "scroll the notes"),
		keyRow("Q", "quit"),
		{},
		keyRow("lag", "the host had the client's value a moment ago"),
		keyRow("forecast", "a position that is no further off than a guess can be"),
		keyRow("unknown", "the frames that would tell are missing"),
		{span{"suspect", inkDanger}, "time does not explain it"},
	}
	drawHelpRows(c, area.centred(70, len(rows)), 12, rows)
}
