package render

import (
	"fmt"
	"time"

	"ghostfire/render/term"
	"ghostfire/world"
)

// replayLayout says which panes the replay shows above its notes. V cycles through the layouts.
type replayLayout uint8

const (
	allPanes replayLayout = iota
	firstPane
	secondPane
	notesOnly
	layoutCount
)

// markStyle is how a kind of mark appears on the timeline, and the key that jumps to it.
type markStyle struct {
	key   term.Key
	name  string
	glyph rune
	style styleID
}

var (
	markStyles = [...]markStyle{
		MarkEvent:      {'e', "event", '+', styleText},
		MarkCorrection: {'c', "correction", 'c', styleShield},
		MarkResync:     {'r', "resync", 'R', styleWarning},
		MarkSuspect:    {'s', "suspect", 'S', styleDanger},
		MarkDesync:     {'d', "desync", 'D', styleDanger},
	}
	toneStyles = [...]styleID{Plain: styleText, Quiet: styleFaint, Notable: styleWarning, Alarming: styleDanger}
)

const (
	replayHelpWidth, replayHelpIndent = 70, 12

	replayHelp = `KEYS (any key returns)
Space  B    pause or play; play backward
Left Right  step one tick
, .  [ ]    skip one second; skip one minute
PgUp PgDn   skip ten seconds
Home End    go to the first or the last tick
0-9 Enter   go to a tick
Up Down     faster; slower
C R S D E   the next correction, resync, suspect, desync or any event
N P         the next or the previous mark of the same kind
Tab         switch to the next client
V           show both sides, the host, the client, or only the notes
J K         scroll the notes
Q           quit

lag         the host had the client's value a moment ago
forecast    the position is within the expected extrapolation error
unknown     the frames needed to judge the difference are missing
suspect     lag does not explain the difference, so it may be a bug`
)

// Draw advances the playback, and draws the recorded views, the notes about the current tick, the timeline, the status
// and the key hints. While the help is open, it replaces the views and the notes.
func (r *replayPage) Draw(grid *term.Grid, now time.Time, _ term.Stats) {
	r.advance(now)
	r.markNewSuspects()
	if r.frame == nil || r.frameTick != r.tick() {
		r.frame, r.frameTick = new(r.recording.Frame(r.tick())), r.tick()
	}
	c := newCanvas(grid)
	// Each cutBottom takes the lowest row that is left, so these rows are drawn from the bottom up.
	c.cutBottom(1).drawHints("0-9| go to", "Tab| client", "V| view", "↑↓| speed", "Space| pause", "←→| step",
		"N/P| "+markStyles[r.jumpKind].name, "?| help", "Q| quit")
	r.drawStatus(c.cutBottom(1))
	r.drawTimeline(c.cutBottom(1))
	if r.showHelp {
		rows := parseHelp(replayHelp, replayHelpIndent)
		rows[len(rows)-1].style = styleDanger // "suspect" has the colour of its notes
		helpColumn{replayHelpWidth, replayHelpIndent, rows}.draw(c)
		return
	}
	panesHeight := drawPanes(c, r.visiblePanes(c.width))
	r.drawNotes(c.rows(panesHeight, c.height-panesHeight))
}

// visiblePanes returns the recorded views to show, of which there are at most two: the host's and then a client's. The
// layout chooses between them, and a narrow window shows only the client's view instead of both.
func (r *replayPage) visiblePanes(width int) []Pane {
	const minWidthForTwo = 60 // in a narrower window, half the width is too coarse to read
	panes := r.frame.Panes
	switch {
	case r.layout == notesOnly:
		return nil
	case len(panes) < 2: // there is nothing to choose between
	case r.layout == firstPane:
		return panes[:1]
	case r.layout == secondPane || width < minWidthForTwo:
		return panes[1:]
	}
	return panes
}

// drawPanes draws the panes (the recorded views of the host and of a client) side by side, each under its title, and
// returns their height in rows. It leaves at least a fifth of the canvas for the notes.
func drawPanes(c canvas, panes []Pane) (height int) {
	const columnsPerRow = 3 // the shape of the tallest arena that does not look stretched
	if len(panes) == 0 {
		return 0
	}
	width := (c.width+1)/len(panes) - 1                                // one column separates each two panes
	height = min(c.height-c.height/5, hudRows+(width-2)/columnsPerRow) // the 2 is the arena's side walls
	for i, pane := range panes {
		area := c.sub(i*(width+1), 0, width, height)
		area.writeCentred(0, text().addShortened(pane.Title, width, styleBright))
		if pane.View != nil {
			drawView(area.rows(1, height-1), pane.View)
		}
		if i > 0 {
			area.sub(-1, 0, 1, height).fill('│', styleFaint)
		}
	}
	return height
}

// drawNotes draws the notes about the current tick, wrapped and with their later rows indented. It skips the first
// r.scroll rows, after limiting r.scroll to the rows that exist. If more rows follow, it shows the key that scrolls.
func (r *replayPage) drawNotes(c canvas) {
	var rows []line
	notes := r.frame.Notes
	// Every note takes at least one row, so later notes cannot be in sight. One extra note shows whether more follow.
	for _, note := range notes[:min(len(notes), r.scroll+c.height+1)] {
		style := toneStyles[note.Tone]
		for i, row := range text(style, note.Text).wrap(c.width - 2) {
			if i > 0 {
				row = line{}.add(style, "  ", row)
			}
			rows = append(rows, row)
		}
	}
	r.scroll = clamp(r.scroll, 0, len(rows)-c.height)
	rows = rows[r.scroll:]
	for y, row := range rows {
		c.write(0, y, row)
	}
	if len(rows) > c.height {
		c.writeRight(c.height-1, text(styleBright, " J ", styleFaint, "more"))
	}
}

// drawTimeline draws the whole recording in one row, with its marks and the current position.
func (r *replayPage) drawTimeline(row canvas) {
	// column maps the first tick to the left end of the row, and the last tick to the right end.
	column := func(tick world.Tick) int {
		return int(float64(tick-r.First) / float64(max(1, r.Last-r.First)) * float64(row.width-1))
	}
	// Rebuild the cached marks if they were discarded or the width has changed. Later kinds are more important, and
	// overwrite earlier kinds in the same column.
	if len(r.timelineCache) != row.width {
		r.timelineCache = make([]*markStyle, row.width)
		for kind := range markStyles {
			for _, mark := range r.Marks {
				if mark.Kind == MarkKind(kind) {
					r.timelineCache[column(mark.Tick)] = &markStyles[kind]
				}
			}
		}
	}
	current := column(r.tick())
	for x, mark := range r.timelineCache {
		switch {
		case x == current:
			row.set(x, 0, '█', styleFirstSeat)
		case mark != nil:
			row.set(x, 0, mark.glyph, mark.style)
		case x < current: // already played
			row.set(x, 0, '═', styleFirstShot)
		default:
			row.set(x, 0, '─', styleFaint)
		}
	}
}

// drawStatus draws the playback state and position, followed by the last message or the recording's title. While the
// user types a tick number, the row shows that prompt instead.
func (r *replayPage) drawStatus(row canvas) {
	state := "PAUSED"
	if r.playing && r.backward {
		state = "BACKWARD"
	} else if r.playing {
		state = "PLAYING"
	}
	status := text(styleFirstSeat, fmt.Sprintf("%s %gx", state, float64(r.speed)), styleText, "  tick ", styleBright, fmt.Sprint(r.tick()),
		styleText, fmt.Sprintf(" of %d  %.2f s  ", r.Last, float64(r.tick())/world.TickRate))
	switch {
	case r.typedTick != "":
		status = text(styleWarning, "go to tick ", r.typedTick, "_", styleBright, "  Enter")
	case r.message != "":
		status = status.add(styleWarning, r.message)
	default:
		status = status.addShortened(r.Title, max(1, row.width-len(status)), styleFaint)
	}
	row.write(0, 0, status)
}
