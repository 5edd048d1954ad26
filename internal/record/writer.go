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

// writeFrame encodes a frame and writes its line, unless Options.PlayOnly leaves the frame out.
func (w *writer) writeFrame(c *capture) {
	id := c.head.trackID()
	e := w.encoders[id]
	if e == nil {
		e = &encoder{traceID: w.options.TraceID}
		w.encoders[id] = e
	}
	w.lastTick = c.head.Tick
	if id.side == HostSide {
		w.hostTick = c.head.Tick
	}
	if w.options.PlayOnly && e.skipIdle(c) {
		return
	}
	changes := w.marshal(e.encode(c))
	head := w.marshal(&c.head)
	if w.out.err != nil {
		return
	}

	// Splice the two JSON objects together, with the motion between them.
	w.line = append(w.line[:0], head[:len(head)-1]...)
	w.line = append(w.line, motionKey...)
	w.line = appendMotion(w.line, c)
	if len(changes) > len("{}") {
		w.line = append(w.line, ',')
	}
	w.line = append(w.line, changes[1:]...)
	e.groupBytes += len(w.line)
	w.out.writeLine(w.line)
}

// writeEvent writes an event. An event that has no tick gets the tick of the nearest frame.
func (w *writer) writeEvent(line *eventLine) {
	id := line.trackID()
	e := w.encoders[id]
	if e != nil && e.idle && isPerMessage(line.Type) {
		return
	}
	if id.side == HostSide {
		line.Tick = cmp.Or(line.Tick, w.hostTick)
	} else if e != nil {
		line.ViewTick = cmp.Or(line.ViewTick, e.tick+1)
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
		if other.side == HostSide {
			return
		}
	}
	w.hostTick = 0
}

// writeGap writes a gap event if the total of dropped lines has grown since the last call.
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

// appendMotion appends the JSON of frameLine.Motion. Motion is most of a file, and encoding/json is several times slower.
func appendMotion(b []byte, c *capture) []byte {
	b = append(b, '[')
	for i := range c.view.Sprites {
		s := &c.view.Sprites[i]
		if i > 0 {
			b = append(b, ',')
		}
		b = strconv.AppendUint(append(b, '['), uint64(s.ID), 10)
		b = appendNumber(b, s.Pos.X)
		b = appendNumber(b, s.Pos.Y)
		b = strconv.AppendInt(append(b, ','), int64(toDegrees(s.Angle)), 10)
		if c.head.Side == ClientSide {
			b = strconv.AppendInt(append(b, ','), int64(c.head.Tick-s.SampleTick), 10)
		}
		b = append(b, ']')
	}
	return append(b, ']')
}

// appendNumber appends a comma and a number with at most one decimal.
func appendNumber(b []byte, value float64) []byte {
	b = append(b, ',')
	tenths := int64(math.Round(Tenths(value) * 10))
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
