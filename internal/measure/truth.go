package measure

import (
	"math"
	"time"

	"ghostfire/internal/host"
	"ghostfire/world"
)

const (
	// truthLength covers the longest interpolation buffer, at 2 updates a second, and a frame's wait.
	truthLength = 512
	// truthBudget shortens that for a large crowd, in places.
	truthBudget = 1 << 20
	// After a step longer than jumpLength, an entity is left out of the errors for jumpShadow.
	jumpLength = 200
	jumpShadow = world.Second / 2
)

// truth is where the host has had a room's entities lately.
type truth struct {
	ticks          [][]place // by tick, round and round
	oldest, newest world.Tick
	origin         time.Duration // the time of tick 0
	view           world.View
}

// place is an entity on one tick.
type place struct {
	id               world.EntityID
	pos, step        world.Point // step is to the next tick, once that is known
	bornAt, jumpedAt world.Tick
}

func (t *truth) at(tick world.Tick) []place { return t.ticks[int(tick)%len(t.ticks)] }

func (t *truth) add(e *host.Stepped) {
	f := e.Frame
	if t.ticks == nil {
		t.ticks, t.oldest = make([][]place, max(2*world.TickRate+8, min(truthLength, truthBudget/(1+len(f.Entities))))), f.Tick
	}
	before, places := t.at(f.Tick-1), t.at(f.Tick)[:0]
	for i := range f.Entities {
		p := place{id: f.Entities[i].ID, pos: f.Entities[i].Pos.Point(), bornAt: f.Tick, jumpedAt: -jumpShadow}
		if last := seek(&before, p.id); last != nil {
			last.step, p.bornAt, p.jumpedAt = p.pos.Sub(last.pos), last.bornAt, last.jumpedAt
			if last.step.Dot(last.step) > jumpLength*jumpLength {
				last.jumpedAt, p.jumpedAt = f.Tick, f.Tick
			}
		}
		places = append(places, p)
	}
	t.ticks[int(f.Tick)%len(t.ticks)] = places
	t.newest, t.oldest, t.origin = f.Tick, max(t.oldest, f.Tick-world.Tick(len(t.ticks))+1), e.Due-f.Tick.Time()
}

// seek drops places from the front up to an id, and returns that one if it is there.
func seek(places *[]place, id world.EntityID) *place {
	rest := *places
	for len(rest) > 0 && rest[0].id < id {
		rest = rest[1:]
	}
	if *places = rest; len(rest) == 0 || rest[0].id != id {
		return nil
	}
	return &rest[0]
}

// instant is the truth at a moment between two ticks.
type instant struct {
	tick   world.Tick
	share  float64
	places []place
}

// instant returns the truth at a moment, which has no places if it is not on hand.
func (t *truth) instant(moment world.Moment) instant {
	in := instant{tick: world.Tick(math.Floor(float64(moment)))}
	if in.share = float64(moment) - float64(in.tick); in.tick >= t.oldest && in.tick < t.newest {
		in.places = t.at(in.tick)
	}
	return in
}

func (in *instant) position(p *place) world.Point { return p.pos.Add(p.step.Scale(in.share)) }

func (in *instant) afterJump(p *place) bool { return in.tick < p.jumpedAt+jumpShadow }

// bullets counts those in a frame.
func (t *truth) bullets(f *world.Frame) int {
	t.view.Reset()
	t.view.Moment = world.Moment(f.Tick)
	for i := range f.Volleys {
		t.view.AddVolley(&f.Volleys[i])
	}
	return len(t.view.Bullets)
}
