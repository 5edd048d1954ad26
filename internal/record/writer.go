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

// motionKey follows the head of a frame, so a reader can index one without parsing the rest.
const motionKey = `,"motion":`

// trackID names a room on the host's side, or a client on the other.
type trackID struct {
	side   Side
	room   int
	client string
}

func (h *lineHead) track() trackID {
	if h.Side == ClientSide {
		return trackID{side: ClientSide, client: h.Client}
	}
	return trackID{side: HostSide, room: h.Room}
}

// writer turns frames and events into lines. Its errors go to its output, which keeps the first.
type writer struct {
	out      *output
	encoders map[trackID]*encoder
	hostTick world.Tick // all rooms share one clock
	latest   world.Tick // of either side
	line     []byte
	options  Options
}

func newWriter(out *output, options Options) *writer {
	return &writer{out: out, encoders: map[trackID]*encoder{}, options: options}
}

func (w *writer) frame(c *capture) {
	id := c.head.track()
	e := w.encoders[id]
	if e == nil {
		e = &encoder{}
		w.encoders[id] = e
	}
	w.latest = c.head.Tick
	if id.side == HostSide {
		w.hostTick = c.head.Tick
	}
	if w.options.PlayOnly && e.skipIdle(c) {
		return
	}
	key, news := e.encode(c)
	c.head.Key = key
	if w.options.TraceID != nil {
		for i := range news.Entities {
			news.Entities[i].TraceID = w.options.TraceID(news.Entities[i].ID)
		}
	}

	// Motion is most of a file, and is written several times faster by hand.
	head, rest := w.marshal(&c.head), w.marshal(&news)
	if w.out.err != nil {
		return
	}
	w.line = append(append(w.line[:0], head[:len(head)-1]...), motionKey...)
	w.line = appendMotion(w.line, c)
	if len(rest) > len("{}") {
		w.line = append(w.line, ',')
	}
	w.line = append(w.line, rest[1:]...)
	e.bytes += len(w.line)
	w.out.writeLine(w.line)
}

func (w *writer) event(line *eventLine) {
	id := line.track()
	if e := w.encoders[id]; e != nil && e.idle && (line.Type == logging.TypeLost || line.Type == logging.TypeDropped) {
		return
	}
	if id.side == HostSide {
		line.Tick = cmp.Or(line.Tick, w.hostTick)
	} else if e := w.encoders[id]; e != nil {
		line.Picture = cmp.Or(line.Picture, e.tick+1)
		line.Tick = cmp.Or(line.Tick, line.Picture)
	}
	if line.Type == logging.TypeRoomClosed {
		w.closeRoom(id)
	}
	w.out.writeLine(w.marshal(line))
}

func (w *writer) closeRoom(id trackID) {
	delete(w.encoders, id)
	for other := range w.encoders {
		if other.side == HostSide {
			return
		}
	}
	w.hostTick = 0 // an idle host's clock runs on unseen
}

func (w *writer) gap(dropped int64) {
	if dropped > 0 {
		w.out.writeLine(w.marshal(&eventLine{
			lineHead: lineHead{Type: TypeGap, Tick: w.latest}, Details: logging.Details{"lines": dropped},
			Text: fmt.Sprintf("the disk fell behind, and %d lines from about here on were not recorded", dropped),
		}))
	}
}

func (w *writer) marshal(value any) []byte {
	b, err := json.Marshal(value)
	w.out.err = cmp.Or(w.out.err, err)
	return b
}

func appendMotion(b []byte, c *capture) []byte {
	b = append(b, '[')
	for i := range c.view.Sprites {
		s := &c.view.Sprites[i]
		if i > 0 {
			b = append(b, ',')
		}
		b = strconv.AppendUint(append(b, '['), uint64(s.ID), 10)
		b = appendTenths(append(b, ','), s.Pos.X)
		b = appendTenths(append(b, ','), s.Pos.Y)
		b = strconv.AppendInt(append(b, ','), int64(degrees(s.Angle)), 10)
		if c.head.Side == ClientSide {
			b = strconv.AppendInt(append(b, ','), int64(c.head.Tick-s.SampleTick), 10)
		}
		b = append(b, ']')
	}
	return append(b, ']')
}

func appendTenths(b []byte, value float64) []byte {
	n := int64(math.Round(tenths(value) * 10))
	if n < 0 {
		b, n = append(b, '-'), -n
	}
	b = strconv.AppendInt(b, n/10, 10)
	if n%10 != 0 {
		b = append(b, '.', '0'+byte(n%10))
	}
	return b
}
