package replay

import (
	"slices"

	"ghostfire/internal/record"
	"ghostfire/world"
)

const (
	// lagLimit is how much older than its newest update a client's value may be and still
	// count as lag. The stream falls behind the datagrams when it is sent again and again.
	lagLimit = 2 * world.Second
	// streamLead is how far it may be ahead of them.
	streamLead = world.Second
	// pastSprites bounds the time and memory of looking back in a very large game.
	pastSprites = 300_000
)

// past is the host's frames from which a client's picture may stem. It says how old a difference is; the checker says whether it is a fault.
type past struct {
	frames []*record.Frame // newest first; an empty one stands for the time before the room
	next   *record.Frame   // the one after the picture's tick; nil if it is damaged
}

func recall(room *record.Track, picture *record.Frame) past {
	newest := picture.Tick
	if picture.Viewer != nil {
		newest = picture.Viewer.Newest
	}
	opened, _ := room.Span()
	from, to := min(newest, picture.Tick)-lagLimit, min(max(newest, picture.Tick), newest+streamLead)
	from = max(from, to-lagLimit-streamLead)

	var p past
	sprites := 0
	if next, err := room.At(picture.Tick + 1); err == nil {
		p.next = next
	}
	for tick := to; tick >= max(from, opened); tick-- {
		frame, err := room.At(tick)
		if err != nil || sprites > pastSprites {
			return p
		}
		if frame.Tick != tick {
			continue
		}
		p.frames, sprites = append(p.frames, frame), sprites+len(frame.Sprites)+len(frame.Volleys)
	}
	if from < opened {
		p.frames = append(p.frames, &record.Frame{Tick: opened - 1})
	}
	return p
}

// lastHad returns the last tick on which the host had what the client has.
func (p past) lastHad(had func(*record.Frame) bool) (world.Tick, bool) {
	if i := slices.IndexFunc(p.frames, had); i >= 0 {
		return p.frames[i].Tick, true
	}
	return 0, false
}

// path is how a point relates to the way that an entity took on the host.
type path struct {
	distance float64        // to its nearest part
	at       world.FracTick // when the entity was there
}

// path reports false if the entity is in none of the frames.
func (p past) path(id world.EntityID, point world.Point) (way path, found bool) {
	// Of two parts that are as near as the recording can tell, the newer wins.
	const precision = 0.1
	var later *record.Sprite
	var laterTick world.Tick
	for _, frame := range p.frames {
		s := frame.Sprite(id)
		if s == nil {
			continue
		}
		if later == nil {
			later, laterTick = s, frame.Tick+1
		}
		step := later.Pos().Sub(s.Pos())
		share := 0.0
		if length := step.Dot(step); length > 0 {
			share = max(0, min(1, point.Sub(s.Pos()).Dot(step)/length))
		}
		if distance := point.Sub(s.Pos().Add(step.Scale(share))).Len(); !found || distance < way.distance-precision {
			way.distance, found = distance, true
			way.at = world.FracTick(frame.Tick) + world.FracTick(share*float64(laterTick-frame.Tick))
		}
		later, laterTick = s, frame.Tick
	}
	return way, found
}
