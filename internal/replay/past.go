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

// past is the host's frames from which a client's picture may stem.
type past struct {
	frames []*record.Frame // newest first; an empty one stands for the time before the room
	whole  bool            // none is missing, so what is in none of them was not sent
	next   *record.Frame   // the one after the picture's tick; nil if it is damaged
	stream world.Tick      // of the client's newest stream message, or 0
	// staleness is the greatest age of the client's newest update in the last second.
	// After an outage, its picture takes a moment to catch up with its samples.
	staleness world.Tick
}

func recall(room, client *record.Track, picture *record.Frame) past {
	newest := picture.Tick
	if picture.Viewer != nil {
		newest = picture.Viewer.Newest
	}
	opened, _ := room.Span()
	from, to := min(newest, picture.Tick)-lagLimit, min(max(newest, picture.Tick), newest+streamLead)
	from = max(from, to-lagLimit-streamLead)

	p, sprites := past{staleness: staleness(client, picture.Tick)}, 0
	if picture.Viewer != nil {
		p.stream = picture.Viewer.Stream
	}
	// Just after an outage, motion is new while health may still be from before it.
	p.whole = p.staleness-(picture.Tick-newest) < world.Second
	if next, err := room.At(picture.Tick + 1); err == nil {
		p.next = next
	}
	for tick := to; tick >= max(from, opened); tick-- {
		frame, err := room.At(tick)
		if err != nil || sprites > pastSprites {
			p.whole = false
			return p
		}
		if frame.Tick != tick {
			p.whole = false
			continue
		}
		p.frames, sprites = append(p.frames, frame), sprites+len(frame.Sprites)+len(frame.Volleys)
	}
	if from < opened {
		p.frames = append(p.frames, &record.Frame{Tick: opened - 1})
	}
	return p
}

func staleness(client *record.Track, now world.Tick) (worst world.Tick) {
	for tick, sprites := now, 0; tick > now-world.Second && sprites <= pastSprites; tick-- {
		frame, err := client.At(tick)
		if err != nil || frame == nil || frame.Viewer == nil {
			break
		}
		worst, sprites = max(worst, tick-frame.Viewer.Newest), sprites+len(frame.Sprites)
	}
	return worst
}

// explain looks for the last frame in which the host had what the client has.
func (p past) explain(had func(*record.Frame) bool) (verdict, world.Tick) {
	if i := slices.IndexFunc(p.frames, had); i >= 0 {
		return lag, p.frames[i].Tick
	}
	return p.unexplained(), 0
}

// contradicts reports whether the host lacked a value on the tick that the client's stream has reached.
// The stream loses nothing, so for what it carries no lag can explain that.
func (p past) contradicts(had func(*record.Frame) bool) bool {
	i := slices.IndexFunc(p.frames, func(f *record.Frame) bool { return f.Tick == p.stream })
	return p.stream > 0 && i >= 0 && !had(p.frames[i])
}

func (p past) unexplained() verdict {
	if p.whole {
		return suspect
	}
	return unknown
}

// path is how a point relates to the way that an entity took on the host.
type path struct {
	distance float64      // to its nearest part
	at       world.Moment // when the entity was there
	speed    float64      // its longest step in a tick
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
		step, share, ticks := later.Pos().Sub(s.Pos()), 0.0, float64(laterTick-frame.Tick)
		if length := step.Dot(step); length > 0 {
			share = max(0, min(1, point.Sub(s.Pos()).Dot(step)/length))
		}
		if distance := point.Sub(s.Pos().Add(step.Scale(share))).Len(); !found || distance < way.distance-precision {
			way.distance, way.at, found = distance, world.Moment(frame.Tick)+world.Moment(share*ticks), true
		}
		way.speed, later, laterTick = max(way.speed, step.Len()/ticks), s, frame.Tick
	}
	return way, found
}
