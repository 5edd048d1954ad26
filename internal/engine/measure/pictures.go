package measure

import (
	"math"
	"slices"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// patience is how long a frame waits to learn when its input takes effect. In
	// an outage that is never, and it is judged at the moment that it aimed for.
	patience  = time.Second
	inputRing = 256
	// jumpShadow is how long after a jump an entity is left out of the errors.
	jumpShadow = 500 * time.Millisecond
)

// pictures holds a client's frames until the host has reached the ticks that they show.
type pictures struct {
	waiting, spare []*picture
	effects        [inputRing]inputEffect // by stamp
	newestStamp    model.Tick

	offsets, spareOffsets []offset // in the last frame judged
}

type picture struct {
	input, present, sprites model.FracTick
	own                     model.EntityID
	player, counts          bool
	dots                    []dot
}

type dot struct {
	id      model.EntityID
	pos     model.Point
	sampled model.Tick
}

// offset is from an entity's truth to where it was drawn. How that changes is its stutter.
type offset struct {
	id model.EntityID
	by model.Point
}

type inputEffect struct{ stamp, tick model.Tick }

func (ps *pictures) add(e *client.Rendered, present model.FracTick, counts bool) {
	if len(ps.spare) == 0 {
		ps.spare = append(ps.spare, &picture{})
	}
	p := ps.spare[len(ps.spare)-1]
	ps.spare = ps.spare[:len(ps.spare)-1]
	*p = picture{
		input: e.Replica.InputTime(e.Now), present: present, sprites: e.Replica.SpriteTime(e.Now),
		own: e.View.Own, player: e.View.Seat != model.NoSeat, counts: counts, dots: p.dots[:0],
	}
	for i := range e.View.Sprites {
		s := &e.View.Sprites[i]
		p.dots = append(p.dots, dot{s.ID, s.Pos, s.SampleTick})
	}
	ps.waiting = append(ps.waiting, p)
}

// used notes the tick on which each stamp's input, or a newer one, first moved the avatar.
func (ps *pictures) used(e *host.InputUsed) {
	for stamp := max(ps.newestStamp+1, e.Stamp-inputRing); stamp <= e.Stamp; stamp++ {
		ps.effects[stamp%inputRing] = inputEffect{stamp, e.Tick}
	}
	ps.newestStamp = e.Stamp
}

// takesEffect returns the host's moment that a frame is to be held against, once the host has passed it.
func (ps *pictures) takesEffect(p *picture, newest, patience model.Tick) (model.FracTick, bool) {
	moment := p.present
	if p.player {
		stamp := model.Tick(math.Floor(float64(p.input))) + 1
		moment = max(p.input, p.present)
		if effect := ps.effects[stamp%inputRing]; effect.stamp == stamp {
			moment = p.input + model.FracTick(effect.tick-stamp)
		} else if newest < model.Tick(p.present)+patience {
			return 0, false
		}
	}
	return moment, max(moment, p.sprites) < model.FracTick(newest) || newest > model.Tick(p.present)+2*patience
}

// stepped judges the frames that a new tick makes ripe.
func (g *ClientMeter) stepped(f *protocol.Frame) {
	ps := &g.pictures
	g.entities = len(f.Entities)
	ripe := 0
	for _, p := range ps.waiting {
		moment, ok := ps.takesEffect(p, f.Tick, g.meter.rate.TickAt(patience))
		if !ok {
			break
		}
		ripe++
		g.probe.InputApplied(moment)
		if p.counts {
			g.judge(p, moment)
		}
	}
	ps.spare = append(ps.spare, ps.waiting[:ripe]...)
	ps.waiting = slices.Delete(ps.waiting, 0, ripe)
}

// instant is a moment between two of the host's ticks.
type instant struct {
	tick   model.Tick
	share  float64
	onHand bool
	shadow model.Tick // the first on which a jump still counts
}

func instantOf(history *check.History, moment model.FracTick) instant {
	tick := model.Tick(math.Floor(float64(moment)))
	return instant{tick, float64(moment) - float64(tick), history.Has(tick) && history.Has(tick+1), tick - history.Schema.TickRate.TickAt(jumpShadow)}
}

func (in instant) afterJump(life *check.Lifetime) bool { return life.Jumped(in.shadow, in.tick+1) }

// judge holds one frame against the truth.
func (g *ClientMeter) judge(p *picture, moment model.FracTick) {
	history := g.room.History
	ps, t := &g.pictures, &g.tally
	timeline := g.timeline()
	aimed, shown := instantOf(history, moment), instantOf(history, p.sprites)
	dots := p.dots
	lastOffsets, offsets := ps.offsets, ps.spareOffsets[:0]
	at := g.room.Origin + g.meter.rate.FracTime(p.present)
	var missing, inFrame Mean
	for _, newest := range history.Lifetimes {
		life := newest.At(aimed.tick)
		if life == nil || !aimed.onHand {
			continue
		}
		for len(dots) > 0 && dots[0].id < life.ID {
			dots = dots[1:]
		}
		drawn := len(dots) > 0 && dots[0].id == life.ID
		if aimed.tick > life.SpawnTick+g.meter.rate.Second() {
			missing.count++
			if !drawn {
				missing.sum += 100
			}
		}
		if !drawn {
			continue
		}
		d := &dots[0]
		pos, step := life.Between(aimed.tick, aimed.share)
		if timeline != nil && d.id == timeline.Entity {
			timeline.entity(at, pos, d.pos)
		}
		if d.id == p.own {
			continue
		}
		if step != (model.Point{}) {
			t.entityAge.Add(max(0, float64(p.present-model.FracTick(d.sampled))*(1000/float64(g.meter.rate))))
		}
		if aimed.afterJump(life) {
			continue
		}
		errors, off := &t.errors[g.meter.sortOf(life)], d.pos.Sub(pos).Len()
		errors.view.Add(off)
		inFrame.Add(off)
		if shown != aimed {
			life = newest.At(shown.tick)
			if life == nil || !shown.onHand || shown.afterJump(life) {
				continue
			}
			pos, _ = life.Between(shown.tick, shown.share)
		}
		by := d.pos.Sub(pos)
		offsets = append(offsets, offset{d.id, by})
		for len(lastOffsets) > 0 && lastOffsets[0].id < d.id {
			lastOffsets = lastOffsets[1:]
		}
		if len(lastOffsets) > 0 && lastOffsets[0].id == d.id {
			errors.stutter.Add(by.Sub(lastOffsets[0].by).Len())
		}
	}
	ps.offsets, ps.spareOffsets = offsets, ps.offsets
	t.means[missingEntities].merge(missing)
	if timeline != nil {
		timeline.errors(at, inFrame)
	}
}
