package record

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"ghostfire/internal/logging"
	"ghostfire/render"
	"ghostfire/render/term"
	"ghostfire/world"
)

const (
	// A tickReport lists the events within eventWindow of its tick, but at most maxEvents before it and maxEvents after it.
	eventWindow = world.Second
	maxEvents   = 10
	// listedPositions is how many of the largest position errors get a note even though they are not suspects.
	listedPositions = 5
)

// paneSize is the size of each of the frames that --at draws as text.
var paneSize = term.Size{Columns: 80, Rows: 23}

// tickReport holds the host's and the client's frame of one tick, their differences and the nearby events. It is what --at prints.
type tickReport struct {
	OK         bool        `json:"ok"`
	Error      *string     `json:"error"` // always null, as in the JSON of any command that succeeds
	Tick       world.Tick  `json:"tick"`
	First      world.Tick  `json:"first_tick"`
	Last       world.Tick  `json:"last_tick"`
	Truncated  bool        `json:"cut_short"`
	Room       int         `json:"room,omitempty"`
	ClientName string      `json:"client_name,omitempty"`
	Host       *Frame      `json:"host"`       // the host's newest frame at or before Tick
	Client     *Frame      `json:"client"`     // the client's newest frame at or before Tick
	Comparison *comparison `json:"comparison"` // nil unless both frames are of exactly Tick
	Events     []Event     `json:"events"`
	pair       *trackPair
}

// reportAt loads the room's and the client's newest frame at or before a tick. It compares them if both are of exactly that tick.
func (p *trackPair) reportAt(tick world.Tick) (*tickReport, error) {
	report := &tickReport{OK: true, Tick: tick, Events: p.eventsNear(tick), pair: p}
	report.First, report.Last = p.span()
	for _, t := range p.tracks() {
		frame, err := t.At(tick)
		if err != nil {
			return nil, err
		}
		report.Truncated = report.Truncated || t.Recording.Truncated
		if t == p.room {
			report.Room, report.Host = t.Room, frame
		} else {
			report.ClientName, report.Client = t.Client, frame
		}
	}
	if report.Host != nil && report.Client != nil && report.Host.Tick == tick && report.Client.Tick == tick {
		report.Comparison = p.compare(report.Host, report.Client)
	}
	return report, nil
}

// eventsNear returns the events within eventWindow of a tick, but at most maxEvents before it and maxEvents after it.
func (p *trackPair) eventsNear(tick world.Tick) []Event {
	marks := p.timeline()
	next := sort.Search(len(marks), func(i int) bool { return marks[i].at > tick })
	events := []Event{}
	for _, m := range marks[max(0, next-maxEvents):min(len(marks), next+maxEvents)] {
		if tick-eventWindow <= m.at && m.at <= tick+eventWindow {
			event := *m.event
			event.Tick = cmp.Or(event.Tick, m.at) // an event before the first frame has tick 0
			events = append(events, event)
		}
	}
	return events
}

// lines returns the report as text: a title, the frames and the notes.
func (report *tickReport) lines() []string {
	lines := []string{fmt.Sprintf("tick %d (%.2f s) of %d to %d: %s", report.Tick, float64(report.Tick)/world.TickRate, report.First, report.Last, report.pair.title())}
	for _, pane := range report.panes(new([2]world.View)) {
		lines = append(lines, "", pane.Title)
		if pane.View != nil {
			lines = append(lines, render.Text(pane.View, paneSize)...)
		}
	}
	lines = append(lines, "")
	for _, note := range report.notes() {
		lines = append(lines, note.Text)
	}
	return lines
}

// panes returns a pane for each recorded side. The views provide the memory for the host's pane and the client's.
func (report *tickReport) panes(views *[2]world.View) (panes []render.Pane) {
	if report.pair.room != nil {
		panes = append(panes, report.pane(fmt.Sprint("HOST, room ", report.Room), report.Host, &views[0]))
	}
	if report.pair.client != nil {
		panes = append(panes, report.pane("CLIENT "+report.ClientName, report.Client, &views[1]))
		views[0].Controls.Lock = views[1].Controls.Lock // the host's frame has no controls, which should not look like a difference
	}
	return panes
}

// pane returns one side's half of the screen, and fills view with that side's frame. If the frame is nil, the pane has only a title.
// Both sides are seen from the client's seat, so that their colours agree.
func (report *tickReport) pane(title string, frame *Frame, view *world.View) render.Pane {
	if frame == nil {
		return render.Pane{Title: title + ": no frame yet"}
	}
	if frame.Tick != report.Tick {
		title += fmt.Sprintf(", as of tick %d", frame.Tick)
	}
	frame.View(report.Client.Seat(), view)
	return render.Pane{Title: title, View: view}
}

// notes returns the lines that are shown below the two frames. The most important come first, because a small screen shows
// only a few: a summary, the suspected bugs, this tick's events and the connection, the explained differences, and nearby events.
func (report *tickReport) notes() []render.Note {
	var suspects, current, explained, nearby []render.Note
	addDifference := func(v verdict, text string) {
		if v == verdictSuspect {
			suspects = append(suspects, render.Note{Text: text, Tone: render.Alarming})
		} else {
			explained = append(explained, render.Note{Text: text})
		}
	}
	summary := "nothing to compare: one side has no frame of this tick"
	if err := report.pair.checkComplete(); err != nil {
		summary = err.Error()
	}
	if c := report.Comparison; c != nil {
		for _, d := range c.Differences {
			addDifference(d.Verdict, d.text(report.Tick))
		}
		for i, p := range c.Positions {
			if i < listedPositions || p.Verdict == verdictSuspect {
				addDifference(p.Verdict, p.text())
			}
		}
		summary = fmt.Sprintf("%d suspect; values that differ: %d; positions off by %.1f px, %.1f at most",
			len(suspects), len(c.Differences), c.MeanError, c.MaxError)
	}
	for _, e := range report.Events {
		text := report.eventText(&e, report.Comparison != nil && len(suspects) == 0)
		if isFinding(e) || e.Tick == report.Tick || visibleAt(&e) == report.Tick {
			current = append(current, render.Note{Text: text, Tone: render.Notable})
		} else {
			nearby = append(nearby, render.Note{Text: text, Tone: render.Quiet})
		}
	}
	if report.Client != nil && report.Client.Viewer != nil {
		current = append(current, render.Note{Text: connectionText(report.Client)})
	}
	if report.Truncated {
		nearby = append(nearby, render.Note{Text: "the recording was cut short: its writer did not close it", Tone: render.Quiet})
	}
	return slices.Concat([]render.Note{{Text: summary}}, suspects, current, explained, nearby)
}

// connectionText describes how far a client's frame is behind the host.
func connectionText(frame *Frame) string {
	viewer := frame.Viewer
	text := fmt.Sprintf("round trip %.0f ms; the newest update is %s old", viewer.RoundTripMS, ticksText(frame.Tick-viewer.Newest))
	if viewer.Delay != 0 {
		text += fmt.Sprintf("; drawn %.1f ticks back", viewer.Delay)
	}
	return text
}

// eventText describes an event. For a finding or a resync that the client's frame does not show yet, it adds the tick to look at.
// noSuspects says that the two frames were compared, and that no difference was a suspect.
func (report *tickReport) eventText(e *Event, noSuspects bool) string {
	text := fmt.Sprintf("%-9s tick %d: %s", strings.TrimPrefix(e.Type, "room_"), e.Tick, e.Text)
	// An event is dated by the host's tick. Its view tick is the tick of the client's frame that first shows it.
	viewTick := e.ViewTick
	if e.Finding != nil {
		text += traceIDText(e.Finding.TraceID)
		viewTick = cmp.Or(e.Finding.ViewTick, viewTick)
	}
	switch {
	case e.Type != TypeDesync && e.Type != TypeFinding && e.Type != logging.TypeResynced: // other events get no hint
	case viewTick > report.Tick:
		text += fmt.Sprintf(" (the host's tick; the client shows it from tick %d)", viewTick)
	case e.ViewTick > report.Tick && noSuspects:
		// The finding began in this tick, but in a frame that was rendered after the recorded frame.
		text += fmt.Sprintf(" (drawn after this frame was recorded: see tick %d)", e.ViewTick)
	}
	return text
}

// text describes the difference as it stands on a tick.
func (d *difference) text(tick world.Tick) string {
	text := fmt.Sprintf("%-9s %s%s %s: host %s, client %s", d.Verdict, d.subject(), traceIDText(d.TraceID), d.Field, d.Host, d.Client)
	if d.Verdict == verdictLag {
		text += "; " + ticksText(tick-d.HostHadItAt) + " old"
	}
	return text
}

// text describes the position error in one line.
func (p *positionError) text() string {
	text := fmt.Sprintf("%-9s entity %d (%s)%s position: %.1f px off", p.Verdict, p.Entity, p.Kind, traceIDText(p.TraceID), p.Error)
	if p.Verdict == verdictLag {
		return text + fmt.Sprintf("; %.1f ticks behind", p.TicksBehind)
	}
	return text + "; its sample is " + ticksText(p.SampleAge) + " old"
}

// traceIDText returns the suffix for the name of an entity that comes from a trace, or "" for any other entity.
func traceIDText(id string) string {
	if id == "" {
		return ""
	}
	return fmt.Sprintf(" [trace id %q]", id)
}

// ticksText returns "1 tick" or "N ticks".
func ticksText(n world.Tick) string {
	if n == 1 {
		return "1 tick"
	}
	return fmt.Sprintf("%d ticks", n)
}
