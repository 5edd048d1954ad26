package trace

import (
	"math"

	"ghostfire/world"
)

// jumpPixels is the longest step that counts as motion whatever the steps around it are.
const jumpPixels = 200

// Player steps through a trace at the world's rate. It serves one goroutine; a trace may have many.
type Player struct {
	end         world.Tick
	unborn      []life
	live, spare []cursor // by rising id; they swap on each step
	frame       world.Frame
}

// cursor is a place in a life.
type cursor struct {
	*life
	index int // of the last sample that is due, or 0
}

// Play returns a player that stands at tick 0, on the trace's first sample.
func (t *Trace) Play() *Player {
	p := &Player{end: t.end, unborn: t.lives, frame: world.Frame{Round: world.Round{Number: 1}}}
	p.fillFrame()
	return p
}

// Frame returns the current frame, which the next step overwrites.
func (p *Player) Frame() *world.Frame { return &p.frame }

// SetPlayer does nothing: a trace has no ships.
func (p *Player) SetPlayer(world.Seat, world.Player) {}

// Step moves on by one tick. After the end of the trace, the entities of its last frame stand still.
func (p *Player) Step([world.Seats]world.Input) {
	p.frame.Tick++
	if p.frame.Tick <= p.end {
		p.fillFrame()
	}
}

func (p *Player) fillFrame() {
	p.updateLive()
	p.frame.Entities = p.frame.Entities[:0]
	for i := range p.live {
		p.frame.Entities = append(p.frame.Entities, p.live[i].advance(world.FracTick(p.frame.Tick)))
	}
}

// updateLive merges the lives that go on with those that begin.
func (p *Player) updateLive() {
	tick := p.frame.Tick
	old, merged := p.live, p.spare[:0]
	for {
		born := len(p.unborn) > 0 && p.unborn[0].first == tick
		switch {
		case born && (len(old) == 0 || p.unborn[0].id < old[0].id):
			merged = append(merged, cursor{life: &p.unborn[0]})
			p.unborn = p.unborn[1:]
		case len(old) > 0:
			if old[0].last >= tick {
				merged = append(merged, old[0])
			}
			old = old[1:]
		default:
			p.live, p.spare = merged, p.live
			return
		}
	}
}

// advance moves the cursor to now, and returns the entity as it is then.
func (c *cursor) advance(now world.FracTick) world.Entity {
	// Without this margin, rounding could delay a jump that falls on a tick to the next one.
	const margin = 1e-6
	for c.index+1 < len(c.samples) && c.samples[c.index+1].at <= now+margin {
		c.index++
	}
	from := c.samples[c.index]
	pos, turns := from.pos, from.turns
	if now > from.at && c.index+1 < len(c.samples) && !c.jumpsAfter(c.index) {
		to := c.samples[c.index+1]
		share := float64((now - from.at) / (to.at - from.at))
		pos = world.VecOf(from.pos.Point().Lerp(to.pos.Point(), share))
		turn := to.turns - from.turns
		turns += (turn - math.Round(turn)) * share // the short way round
	}
	angle := world.Angle(int64(math.Round(turns * 2 * float64(world.HalfTurn))))
	return world.Entity{ID: c.id, Pos: pos, Angle: angle, Traits: world.Traits{Kind: c.kind, Seat: world.NoSeat}}
}

// jumpsAfter reports whether the step from sample i is a teleport. A long step at much the same
// velocity as the one before or after it is not: that is fast motion, exported at a low rate.
func (l *life) jumpsAfter(i int) bool {
	if l.samples[i+1].pos.Sub(l.samples[i].pos).Point().Len() <= jumpPixels {
		return false
	}
	velocity := l.velocityAfter(i)
	resembles := func(j int) bool {
		return j >= 0 && j+1 < len(l.samples) && l.velocityAfter(j).Sub(velocity).Len() < velocity.Len()/2
	}
	return !resembles(i-1) && !resembles(i+1)
}

func (l *life) velocityAfter(i int) world.Point {
	from, to := l.samples[i], l.samples[i+1]
	return to.pos.Sub(from.pos).Point().Scale(1 / float64(to.at-from.at))
}
