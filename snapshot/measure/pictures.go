package measure

import (
	"math"
	"slices"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/snapshot/client"
	"ghostfire/world"
)

const (
	// patience is how long a frame waits to learn when its input takes effect. In
	// an outage that is never, and it is judged at the moment that it aimed for.
	patience = world.Second
	// volleyRing holds far more volleys than are alive at one time.
	volleyRing = 1024
	inputRing  = 256
	// jumpShadow is how long after a jump an entity is left out of the errors.
	jumpShadow = world.Second / 2
)

// pictures holds a client's frames until the host has reached the ticks that they show.
type pictures struct {
	waiting, spare []*picture
	effects        [inputRing]inputEffect // by stamp
	newestStamp    world.Tick

	drawnVolleys [volleyRing]world.VolleyID
	seenVolleys  [volleyRing]sighting
	hits         []stampedHit
	unseen       int

	offsets, spareOffsets []offset // in the last frame judged
}

type picture struct {
	input, present, sprites world.Moment
	own                     world.EntityID
	player, counts          bool
	dots                    []dot
	newVolleys              []world.VolleyID
}

type dot struct {
	id      world.EntityID
	pos     world.Point
	sampled world.Tick
}

// offset is from an entity's truth to where it was drawn. How that changes is its stutter.
type offset struct {
	id world.EntityID
	by world.Point
}

type inputEffect struct{ stamp, tick world.Tick }

type sighting struct {
	volley world.VolleyID
	at     world.Moment
}

type stampedHit struct {
	tick   world.Tick
	volley world.VolleyID
}

func (ps *pictures) add(e *client.Drawn, present world.Moment, counts bool, history *truth.History) {
	p := &picture{}
	if last := len(ps.spare) - 1; last >= 0 {
		p, ps.spare = ps.spare[last], ps.spare[:last]
	}
	view := e.View
	*p = picture{
		input: e.Replica.InputMoment(e.Now), present: present, sprites: e.Replica.SpriteMoment(e.Now),
		player: view.Seat != world.NoSeat, counts: counts, dots: p.dots[:0], newVolleys: p.newVolleys[:0],
	}
	for i := range view.Sprites {
		s := &view.Sprites[i]
		if p.dots = append(p.dots, dot{s.ID, s.Pos, s.Sampled}); p.player && s.Seat == view.Seat {
			p.own = s.ID
		}
	}
	// A volley is seen only once it is drawn where the host has it.
	see := func(id world.VolleyID) {
		if drawn := &ps.drawnVolleys[id%volleyRing]; *drawn != id {
			if v := history.Volley(id); v != nil && v.Shows(view) {
				*drawn, p.newVolleys = id, append(p.newVolleys, id)
			}
		}
	}
	for i := range view.Bullets {
		if b := &view.Bullets[i]; b.Seat == world.NoSeat {
			see(b.Volley)
		}
	}
	for i := range view.WindUps {
		see(view.WindUps[i].Volley)
	}
	for i := range view.Beams {
		see(view.Beams[i].Volley)
	}
	ps.waiting = append(ps.waiting, p)
}

// used notes the tick on which each stamp's input, or a newer one, first moved the ship.
func (ps *pictures) used(e *snapshot.InputUsed) {
	for stamp := max(ps.newestStamp+1, e.Stamp-inputRing); stamp <= e.Stamp; stamp++ {
		ps.effects[stamp%inputRing] = inputEffect{stamp, e.Tick}
	}
	ps.newestStamp = e.Stamp
}

// takesEffect returns the host's moment that a frame is to be held against, once the host has passed it.
func (ps *pictures) takesEffect(p *picture, newest world.Tick) (world.Moment, bool) {
	moment := p.present
	if p.player {
		stamp := world.Tick(math.Floor(float64(p.input))) + 1
		moment = max(p.input, p.present)
		if effect := ps.effects[stamp%inputRing]; effect.stamp == stamp {
			moment = p.input + world.Moment(effect.tick-stamp)
		} else if newest < world.Tick(p.present)+patience {
			return 0, false
		}
	}
	return moment, max(moment, p.sprites) < world.Moment(newest) || newest > world.Tick(p.present)+2*patience
}

// stepped judges the frames and the hits that a new tick makes ripe.
func (g *Gauge) stepped(f *world.Frame) {
	ps := &g.pictures
	g.entities = len(f.Entities)
	for _, hit := range f.Hits {
		if hit.Seat == g.seat {
			ps.hits = append(ps.hits, stampedHit{f.Tick, hit.Volley})
		}
	}
	ripe := 0
	for _, p := range ps.waiting {
		moment, ok := ps.takesEffect(p, f.Tick)
		if !ok {
			break
		}
		for _, id := range p.newVolleys {
			ps.seenVolleys[id%volleyRing] = sighting{id, moment}
		}
		if ripe++; p.counts {
			g.judge(p, moment)
		}
	}
	ps.spare, ps.waiting = append(ps.spare, ps.waiting[:ripe]...), slices.Delete(ps.waiting, 0, ripe)
	for ; len(ps.hits) > 0 && ps.hits[0].tick+3*patience < f.Tick; ps.hits = ps.hits[1:] {
		ps.unseen += ps.countUnseen(ps.hits[:1])
	}
}

func (ps *pictures) countUnseen(hits []stampedHit) (unseen int) {
	for _, hit := range hits {
		if seen := ps.seenVolleys[hit.volley%volleyRing]; seen.volley != hit.volley || seen.at >= world.Moment(hit.tick) {
			unseen++
		}
	}
	return unseen
}

func (g *Gauge) unseen() int { return g.pictures.unseen + g.pictures.countUnseen(g.pictures.hits) }

// instant is a moment between two of the host's ticks.
type instant struct {
	tick   world.Tick
	share  float64
	onHand bool
}

func instantOf(history *truth.History, moment world.Moment) instant {
	tick := world.Tick(math.Floor(float64(moment)))
	return instant{tick, float64(moment) - float64(tick), history.Has(tick) && history.Has(tick+1)}
}

func (in instant) afterJump(life *truth.Life) bool { return life.Jumped(in.tick-jumpShadow, in.tick+1) }

// judge holds one frame against the truth.
func (g *Gauge) judge(p *picture, moment world.Moment) {
	history := &g.room.History
	ps, t, timeline := &g.pictures, &g.tally, g.timeline()
	aimed, shown := instantOf(history, moment), instantOf(history, p.sprites)
	dots, lastOffsets, offsets := p.dots, ps.offsets, ps.spareOffsets[:0]
	at := g.room.Origin + world.Clock.MomentTime(p.present)
	var missing mean
	before := t.viewError.mean
	for _, newest := range history.Lives {
		life := newest.On(aimed.tick)
		if life == nil || !aimed.onHand {
			continue
		}
		for len(dots) > 0 && dots[0].id < life.ID {
			dots = dots[1:]
		}
		drawn := len(dots) > 0 && dots[0].id == life.ID
		if aimed.tick > life.Born+world.Second {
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
		if step != (world.Point{}) {
			t.entityAge.Add(max(0, float64(p.present-world.Moment(d.sampled))*(1000.0/world.TickRate)))
		}
		if aimed.afterJump(life) {
			continue
		}
		t.viewError.Add(d.pos.Sub(pos).Len())
		if shown != aimed {
			life = newest.On(shown.tick)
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
			t.stutter.Add(by.Sub(lastOffsets[0].by).Len())
		}
	}
	ps.offsets, ps.spareOffsets = offsets, ps.offsets
	t.means[missingEntities].merge(missing)
	if timeline != nil {
		timeline.errors(at, mean{t.viewError.sum - before.sum, t.viewError.count - before.count})
	}
}
