package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ghostfire/internal/logging"
	"ghostfire/internal/record"
	"ghostfire/internal/text"
	"ghostfire/render"
	"ghostfire/render/term"
	"ghostfire/world"
)

// listedPositions is how many of the largest errors that time explains are worth a line.
const listedPositions = 5

// textSize is the size of each picture that --at prints.
var textSize = term.Size{Columns: 80, Rows: 23}

// text returns the instant for people.
func (in *instant) text() string {
	lines := []string{fmt.Sprintf("tick %d (%.2f s) of %d to %d: %s", in.Tick, float64(in.Tick)/world.TickRate, in.First, in.Last, in.pair.title())}
	var views [2]world.View
	for _, pane := range in.panes(&views) {
		lines = append(lines, "", pane.Title)
		if pane.View != nil {
			lines = append(lines, render.Text(pane.View, textSize)...)
		}
	}
	lines = append(lines, "")
	for _, note := range in.notes() {
		lines = append(lines, note.Text)
	}
	return visibleLines(lines)
}

// visibleLines keeps a file's text from steering the terminal.
func visibleLines(lines []string) string {
	for i, line := range lines {
		lines[i] = text.Plain(line)
	}
	return strings.Join(lines, "\n") + "\n"
}

func (p *pair) title() string {
	header := p.tracks()[0].Recording.Header
	words := []string{header.Command}
	for _, word := range [][2]string{{"scenario", header.Scenario}, {"difficulty", header.Difficulty}, {"sync", header.Sync}, {"link", header.Link}} {
		if word[1] != "" {
			words = append(words, word[0]+" "+word[1])
		}
	}
	if p.room != nil {
		words = append(words, fmt.Sprint("seed ", p.room.Recording.Seed))
	}
	return strings.Join(words, ", ")
}

func (in *instant) panes(views *[2]world.View) (panes []render.Pane) {
	add := func(title string, frame *record.Frame, view *world.View) {
		switch {
		case frame == nil:
			title, view = title+": no frame yet", nil
		case frame.Tick != in.Tick:
			title += fmt.Sprintf(", as of tick %d", frame.Tick)
		}
		if frame != nil {
			frame.View(in.Client.Seat(), view) // both from one seat, so that their colours agree
		}
		panes = append(panes, render.Pane{Title: title, View: view})
	}
	if in.pair.room != nil {
		add(fmt.Sprint("HOST, room ", in.Room), in.Host, &views[0])
	}
	if in.pair.client != nil {
		add("CLIENT "+in.ClientName, in.Client, &views[1])
		views[0].Controls.Lock = views[1].Controls.Lock // a frame has no controls, and that is no difference
	}
	return panes
}

// notes lists what matters most first, since a small screen shows only a few.
func (in *instant) notes() []render.Note {
	var suspects, present, explained, nearby []render.Note
	addFinding := func(v verdict, text string) {
		if v == suspect {
			suspects = append(suspects, render.Note{Text: text, Tone: render.Alarming})
		} else {
			explained = append(explained, render.Note{Text: text})
		}
	}
	if c := in.Comparison; c != nil {
		for i := range c.Differences {
			addFinding(c.Differences[i].Verdict, c.Differences[i].text(in.Tick))
		}
		for i := range c.Positions {
			if p := &c.Positions[i]; i < listedPositions || p.Verdict == suspect {
				addFinding(p.Verdict, p.text())
			}
		}
	}
	for i := range in.Events {
		switch e := &in.Events[i]; {
		case e.Desync || e.Finding != nil || e.Tick == in.Tick || bestTick(e) == in.Tick:
			present = append(present, render.Note{Text: in.eventText(e), Tone: render.Notable})
		default:
			nearby = append(nearby, render.Note{Text: in.eventText(e), Tone: render.Quiet})
		}
	}
	if in.Client != nil && in.Client.Viewer != nil {
		present = append(present, render.Note{Text: viewerText(in.Client)})
	}
	if in.CutShort {
		nearby = append(nearby, render.Note{Text: "the recording was cut short: its writer did not close it", Tone: render.Quiet})
	}
	return slices.Concat([]render.Note{{Text: in.summary()}}, suspects, present, explained, nearby)
}

func viewerText(picture *record.Frame) string {
	v := picture.Viewer
	text := fmt.Sprintf("round trip %.0f ms; the newest update is %s old", v.RoundTripMS, ticks(picture.Tick-v.Newest))
	if v.Delay != 0 {
		text += fmt.Sprintf("; drawn %.1f ticks back", v.Delay)
	}
	return text
}

func (in *instant) summary() string {
	switch c := in.Comparison; {
	case in.pair.room == nil || in.pair.client == nil:
		return in.pair.lacks()
	case c == nil:
		return "nothing to compare: one side has no frame of this very tick"
	default:
		return fmt.Sprintf("%d suspect; values that differ: %d; positions off by %.1f px, %.1f at most",
			c.suspects(), len(c.Differences), c.MeanError, c.MaxError)
	}
}

func (d *difference) text(tick world.Tick) string {
	text := fmt.Sprintf("%-9s %s %s: host %s, client %s", d.Verdict, d.subject()+traceID(d.TraceID), d.Field, d.Host, d.Client)
	if d.Verdict == lag {
		text += "; " + ticks(tick-d.HeldAt) + " old"
	}
	return text
}

func (p *position) text() string {
	text := fmt.Sprintf("%-9s entity %d (%s)%s position: %.1f px off", p.Verdict, p.Entity, p.Kind, traceID(p.TraceID), p.Error)
	if p.Verdict == lag {
		return text + fmt.Sprintf("; %.1f ticks behind", p.Behind)
	}
	return text + "; its sample is " + ticks(p.SampleAge) + " old"
}

// traceID follows the name of an entity that comes from a trace.
func traceID(id string) string {
	if id == "" {
		return ""
	}
	return fmt.Sprintf(" [trace id %q]", id)
}

func (in *instant) eventText(e *record.Event) string {
	text := fmt.Sprintf("%-9s tick %d: %s", strings.TrimPrefix(e.Type, "room_"), e.Tick, e.Text)
	picture := e.ViewTick
	if e.Finding != nil {
		text += traceID(e.Finding.TraceID)
		picture = cmp.Or(e.Finding.ViewTick, picture)
	}
	switch {
	case e.Type != record.TypeDesync && e.Type != record.TypeFinding && e.Type != logging.TypeResynced:
	case picture > in.Tick:
		text += fmt.Sprintf(" (the host's tick; in the picture from tick %d)", picture)
	case e.ViewTick > in.Tick && in.Comparison != nil && in.Comparison.suspects() == 0:
		text += fmt.Sprintf(" (drawn after this frame was recorded: see tick %d)", e.ViewTick)
	}
	return text
}

func ticks(n world.Tick) string {
	if n == 1 {
		return "1 tick"
	}
	return fmt.Sprintf("%d ticks", n)
}
