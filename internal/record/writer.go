package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"ghostfire/internal/logging"
	"ghostfire/world"
)

// writer turns frames and events into lines. Only the recorder's goroutine uses it. Its first error is kept in out.err.
type writer struct {
	out      *output
	options  Options
	encoders map[trackID]*encoder
	hostTick world.Tick // of the host's newest frame; all rooms share one clock
	lastTick world.Tick // of the newest frame of either side
	reported int64      // dropped lines that gap events have accounted for
	line     []byte     // reused for each frame
}

// writeFrame encodes a captured frame with the encoder of its room or client, and writes the line.
// With Options.PlayOnly it skips a frame in which nobody is playing.
func (w *writer) writeFrame(captured *capture) {
	id := captured.head.trackID()
	trackEncoder := w.encoders[id]
	if trackEncoder == nil {
		trackEncoder = &encoder{traceID: w.options.TraceID}
		w.encoders[id] = trackEncoder
	}
	w.lastTick = captured.head.Tick
	if id.Side == HostSide {
		w.hostTick = captured.head.Tick
	}
	if w.options.PlayOnly && trackEncoder.skipIdle(captured) {
		return
	}
	changes := w.marshal(trackEncoder.encode(captured))
	head := w.marshal(&captured.head)
	if w.out.err != nil {
		return
	}

	// Splice the two JSON objects together, with the motion between them.
	w.line = append(w.line[:0], head[:len(head)-1]...)
	w.line = append(w.line, motionKey...)
	w.line = appendMotion(w.line, captured)
	if len(changes) > len("{}") {
		w.line = append(w.line, ',')
	}
	w.line = append(w.line, changes[1:]...)
	trackEncoder.groupBytes += len(w.line)
	w.out.writeLine(w.line)
}

// writeEvent writes an event. If the event has no tick, it gets the tick of the host's newest frame, or of the client's next
// frame. While frames are being skipped because nobody plays, events about single messages are skipped too.
func (w *writer) writeEvent(line *eventLine) {
	id := line.trackID()
	trackEncoder := w.encoders[id]
	if trackEncoder != nil && trackEncoder.idle && isPerMessage(line.Type) {
		return
	}
	// ViewTick is the tick of the client's frame in which the event first shows.
	if id.Side == HostSide {
		line.Tick = cmp.Or(line.Tick, w.hostTick)
	} else if trackEncoder != nil {
		line.ViewTick = cmp.Or(line.ViewTick, trackEncoder.tick+1)
		line.Tick = cmp.Or(line.Tick, line.ViewTick)
	}
	if line.Type == logging.TypeRoomClosed {
		w.forgetRoom(id)
	}
	w.out.writeLine(w.marshal(line))
}

// isPerMessage reports whether a type of event is about a single message. A bad link causes very many such events.
func isPerMessage(eventType string) bool {
	return eventType == logging.TypeLost || eventType == logging.TypeDropped
}

// forgetRoom releases the encoder of a closed room. After the last room, the host's tick is unknown until the next frame.
func (w *writer) forgetRoom(id trackID) {
	delete(w.encoders, id)
	for other := range w.encoders {
		if other.Side == HostSide {
			return
		}
	}
	w.hostTick = 0
}

// writeGap writes a "gap" event that says how many lines were dropped since the last call, if any were.
// The argument is the total since the recording began.
func (w *writer) writeGap(totalDropped int64) {
	if dropped := totalDropped - w.reported; dropped > 0 {
		w.reported = totalDropped
		w.out.writeLine(w.marshal(&eventLine{
			lineHead: lineHead{Type: typeGap, Tick: w.lastTick}, Details: logging.Details{"lines": dropped},
			Text: fmt.Sprintf("the disk fell behind, so %d lines after about this tick were not recorded", dropped),
		}))
	}
}

// marshal returns a value as JSON. An error stops the output.
func (w *writer) marshal(value any) []byte {
	b, err := json.Marshal(value)
	w.out.err = cmp.Or(w.out.err, err)
	return b
}

// appendMotion appends a JSON array with a row for each sprite: [id, x, y, degrees], and on a client also the age in ticks of
// the sprite's newest sample. These rows are most of a file, and encoding/json is several times slower.
func appendMotion(b []byte, captured *capture) []byte {
	b = append(b, '[')
	for i := range captured.view.Sprites {
		sprite := &captured.view.Sprites[i]
		if i > 0 {
			b = append(b, ',')
		}
		b = strconv.AppendUint(append(b, '['), uint64(sprite.ID), 10)
		b = appendNumber(b, sprite.Pos.X)
		b = appendNumber(b, sprite.Pos.Y)
		b = strconv.AppendInt(append(b, ','), int64(toDegrees(sprite.Angle)), 10)
		if captured.head.Side == ClientSide {
			b = strconv.AppendInt(append(b, ','), int64(captured.head.Tick-sprite.SampleTick), 10)
		}
		b = append(b, ']')
	}
	return append(b, ']')
}

// appendNumber appends a comma and a number with at most one decimal.
func appendNumber(b []byte, value float64) []byte {
	b = append(b, ',')
	tenths := int64(math.Round(roundToTenths(value) * 10))
	if tenths < 0 {
		b = append(b, '-')
		tenths = -tenths
	}
	b = strconv.AppendInt(b, tenths/10, 10)
	if tenths%10 != 0 {
		b = append(b, '.', '0'+byte(tenths%10))
	}
	return b
}
