package checks

import (
	"cmp"
	"math"
	"slices"
	"time"

	"ghostfire/internal/engine/check"
	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/measure"
	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/shooter"
	"ghostfire/world"
)

const (
	// sightingRing is the size of the rings that are indexed by volley ID. Far fewer volleys are alive at one time.
	sightingRing = 1024
	// hitWait is how long a hit waits to be counted. By then every earlier frame's input has taken effect.
	hitWait = 3 * world.Second
)

// sightings counts the hits on a player's ship by volleys that no frame showed in time to dodge.
type sightings struct {
	waiting [][]world.VolleyID // for each frame whose input has not taken effect yet, the volleys that first appeared in that frame
	seen    [sightingRing]sighting
	hits    []hit
	unseen  int // the count of unseen hits that have already left hits
}

// sighting is the earliest time on the host at which the player's reaction to a volley could take effect. It is
// +Inf until the input from the frame that first showed the volley has reached the host.
type sighting struct {
	volley world.VolleyID
	at     world.FracTick
}

// observeView records the enemy volleys that first appear in a rendered frame. A volley counts only once it is drawn
// where the host has it.
func (s *sightings) observeView(view *world.View, room *Room) {
	var appeared []world.VolleyID
	see := func(id world.VolleyID, matches func(*hostVolley) bool) {
		seen := &s.seen[id%sightingRing]
		if seen.volley == id {
			return
		}
		if v := room.volley(id); v != nil && matches(v) {
			// The time of the sighting is not known yet, so it starts as infinity.
			*seen = sighting{id, world.FracTick(math.Inf(1))}
			appeared = append(appeared, id)
		}
	}
	for _, b := range view.Bullets {
		// A bullet without a seat is an enemy's.
		if b.Seat == world.NoSeat {
			see(b.Volley, func(v *hostVolley) bool { return v.match(&b, view.Time, 0) >= 0 })
		}
	}
	for _, w := range view.WindUps {
		see(w.Volley, func(v *hostVolley) bool { return v.hasAim(w.Origin, w.Angle.Radians()) })
	}
	for _, b := range view.Beams {
		see(b.Volley, func(v *hostVolley) bool { return v.hasAim(b.From, heading(&b)) })
	}
	s.waiting = append(s.waiting, appeared)
}

// inputApplied records that the input from the oldest waiting frame took effect on the host at the given time.
func (s *sightings) inputApplied(at world.FracTick) {
	for _, id := range s.waiting[0] {
		s.seen[id%sightingRing] = sighting{id, at}
	}
	s.waiting = slices.Delete(s.waiting, 0, 1)
}

// stepped records the frame's hits on the player's ship, and counts the hits that have waited for hitWait.
// A shot has landed if it hit on the host, and is a phantom if the client and the host disagree about what it hit.
func (s *sightings) stepped(frame *world.Frame, seat world.Seat) {
	s.hits = appendHits(s.hits, frame, seat)
	for ; len(s.hits) > 0 && s.hits[0].tick+hitWait < frame.Tick; s.hits = s.hits[1:] {
		s.unseen += s.countUnseen(s.hits[:1])
	}
}

// countUnseen returns how many of the hits happened before the player could react to their volleys.
func (s *sightings) countUnseen(hits []hit) (unseen int) {
	for _, h := range hits {
		if seen := s.seen[h.volley%sightingRing]; seen.volley != h.volley || seen.at >= world.FracTick(h.tick) {
			unseen++
		}
	}
	return unseen
}

// total returns the number of unseen hits so far.
func (s *sightings) total() int { return s.unseen + s.countUnseen(s.hits) }

// maxInputDelay is how long to wait for a move to show. A move that never shows counts as this delay.
const maxInputDelay = 2 * time.Second

// sameDirection is the cosine of 20 degrees, which is narrow enough to tell the eight directions apart.
const sameDirection = 0.94

// inputDelayMeter measures the time from a change of the movement input until the rendered ship moves in the new
// direction.
type inputDelayMeter struct {
	waiting []moveCommand // oldest first
	held    world.Direction
	pos     world.Point // the ship's position in the previous frame, or zero if that frame was not measured
}

// moveCommand is a change of direction that has not shown on screen yet. Step is the direction as a unit vector.
type moveCommand struct {
	at   time.Duration
	step world.Point
}

// observe handles one rendered frame. It adds to delays, in milliseconds, the delay of each command (a new direction key) that shows in this
// frame or has timed out.
func (m *inputDelayMeter) observe(e *client.Rendered, delays *measure.Mean) {
	view, move := shooter.WorldView(e.View), e.Input.(world.Input).Move
	ship := view.ShipSprite(view.Seat)
	// Start afresh when the ship's movement may not follow the keys.
	if ship == nil || !view.Ship.Flying || nearWall(ship.Pos) {
		*m = inputDelayMeter{waiting: m.waiting[:0], held: move}
		return
	}
	// Take the ship's movement since the previous frame, which is zero on the first frame.
	movement := ship.Pos.Sub(cmp.Or(m.pos, ship.Pos))
	m.pos = ship.Pos
	// A command that has not shown within maxInputDelay counts as that delay.
	for ; len(m.waiting) > 0 && e.Now > m.waiting[0].at+maxInputDelay; m.waiting = m.waiting[1:] {
		delays.Add(maxInputDelay.Seconds() * 1000)
	}
	// A command shows once the ship moves in its direction: the cosine of the angle between the two exceeds
	// sameDirection. Older commands that never showed are dropped.
	if i := slices.IndexFunc(m.waiting, func(command moveCommand) bool { return movement.Dot(command.step) > sameDirection*movement.Len() }); i >= 0 {
		delays.Add((e.Now - m.waiting[i].at).Seconds() * 1000)
		m.waiting = slices.Delete(m.waiting, 0, i+1)
	}
	// Start timing a new command.
	if move != m.held && move != world.Still {
		m.waiting = append(m.waiting, moveCommand{e.Now, move.Unit()})
	}
	m.held = move
}

// nearWall reports whether the ship is so near a wall that the wall may block a move.
func nearWall(pos world.Point) bool {
	const margin = 20
	return min(pos.X, pos.Y, world.ArenaWidth.Pixels()-pos.X, world.ArenaHeight.Pixels()-pos.Y) < margin
}

// outcomeWait is how long after a shot is fired both the host and the client have decided what it hit. It covers the
// bullet's flight and a view that lags behind.
const outcomeWait = 2 * world.Second

// ownShots compares what a player's bullets hit on the host with what they hit on the player's screen. A bullet is a
// phantom if the two differ.
type ownShots struct {
	landed, phantoms int

	since world.Tick // only shots fired after this tick, the first measured frame's, are counted
	burst world.Tick // the tick of the last burst, according to whichever side reported it first
	open  map[world.ShotID]*shotOutcome
}

// shotOutcome is what a bullet hit on the host and on the client. A zero EnemyHit is a miss.
type shotOutcome struct{ host, client world.EnemyHit }

// observeView records the hits that a rendered frame shows for the player's bullets.
func (s *ownShots) observeView(view *world.View) {
	if s.open == nil {
		s.open, s.since = map[world.ShotID]*shotOutcome{}, world.Tick(view.Time)
	}
	for _, enemyHit := range view.EnemyHits {
		if outcome := s.outcomeOf(enemyHit.Shot, view.Seat); outcome != nil {
			outcome.client = cmp.Or(outcome.client, enemyHit)
		}
	}
}

// outcomeOf returns the record of what a bullet hit, which it creates if needed. It returns nil for a bullet that is
// not counted, because another seat fired it or it was fired before measuring began.
func (s *ownShots) outcomeOf(shot world.ShotID, seat world.Seat) *shotOutcome {
	if s.open == nil || shot.Seat != seat || shot.Fired <= s.since {
		return nil
	}
	// A late input makes the host fire a burst later than the client predicted. Give bursts that are close in time the
	// same tick, so that both sides find the same record.
	if shot.Weapon == world.Burst {
		if apart := shot.Fired - s.burst; max(apart, -apart) > world.BurstCooldown/2 {
			s.burst = shot.Fired
		}
		shot.Fired = s.burst
	}
	if s.open[shot] == nil {
		s.open[shot] = &shotOutcome{}
	}
	return s.open[shot]
}

// stepped records the host's hits by the player's bullets. Once a second it counts the shots that are old enough to be
// decided.
func (s *ownShots) stepped(frame *world.Frame, seat world.Seat, history *check.History) {
	for _, enemyHit := range frame.EnemyHits {
		if outcome := s.outcomeOf(enemyHit.Shot, seat); outcome != nil {
			outcome.host = enemyHit
		}
	}
	if frame.Tick%world.Second != 0 {
		return
	}
	for shot, outcome := range s.open {
		if frame.Tick < shot.Fired+outcomeWait {
			continue
		}
		delete(s.open, shot)
		if outcome.host.Target != 0 {
			s.landed++
		}
		if outcome.differ(history) {
			s.phantoms++
		}
	}
}

// differ reports whether the host and the client disagree about what the bullet hit. It excuses a hit on an enemy that
// had already died on the host, because the client could not know that yet.
func (o *shotOutcome) differ(history *check.History) bool {
	if o.host.Target == o.client.Target {
		return false
	}
	// Target 0 means no hit. There is no excuse if the client showed no hit, or if the bullet hit on the host first.
	if o.client.Target == 0 || o.host.Target != 0 && o.host.Tick < o.client.Tick {
		return true
	}
	// The client showed a hit that the host did not have. That is wrong if the enemy was still alive on that tick.
	life := history.Lifetime(o.client.Target)
	return life != nil && life.At(o.client.Tick) != nil
}

// probe measures one client.
type probe struct {
	checked    *check.Client
	baseline   shotCounts // the counts when the quality bounds began to apply
	idealFrom  world.Tick // the last tick on which the quality bounds did not apply
	run        *extension
	seat       world.Seat
	victories  int
	state      world.RoundState
	room       *check.Room
	inputDelay inputDelayMeter
	shots      ownShots
	sightings  sightings
}

// InputApplied notes the time in the host's world at which the player's input took effect.
func (p *probe) InputApplied(at world.FracTick) { p.sightings.inputApplied(at) }

// Observe takes the shooter's measurements from an event of the client or of its room. The room is nil if the host is
// not in this process. Shots and input delay are measured only after the warm-up.
func (p *probe) Observe(event protocol.Event, room *check.Room, warmedUp bool) {
	// In a new room, forget the old room's volleys and shots, but keep the count of hits by shots that were never drawn.
	if room != p.room {
		p.room = room
		p.sightings = sightings{unseen: p.sightings.total()}
		p.shots.open = nil
	}
	switch e := event.(type) {
	case *client.Welcomed:
		p.seat = e.Seat
	case *client.FieldsChanged:
		p.run.changes[shooter.Schema.KindName(e.Kind)]++
	case *host.Stepped:
		frame := shooter.WorldFrame(e.Frame)
		p.sightings.stepped(frame, p.seat)
		p.shots.stepped(frame, p.seat, room.History)
		if frame.Tick%world.Second == 0 {
			p.checkBounds(frame.Tick)
		}
	case *client.Rendered:
		view := shooter.WorldView(e.View)
		p.trackProgress(&view.Round)
		if room != nil {
			p.sightings.observeView(view, room.Rules.(*Room))
		}
		if warmedUp && room != nil {
			p.shots.observeView(view)
		}
		if warmedUp {
			p.inputDelay.observe(e, &p.run.inputDelay)
		}
	}
}

// trackProgress records the furthest sector and counts victories. It reads the client's view, so that it also works
// with a remote host.
func (p *probe) trackProgress(round *world.Round) {
	p.run.sector = max(p.run.sector, int(round.Sector))
	if round.State == world.Won && p.state != world.Won {
		p.victories++
		p.run.victories = max(p.run.victories, p.victories)
	}
	p.state = round.State
}

// shotCounts is how often a client's view has disagreed with the host about hits.
type shotCounts struct{ unseen, landed, phantoms int }

// checkBounds checks that, with the default settings on an ideal link, the player's view agrees with the host about
// nearly all hits. It counts from when those conditions last began to hold.
// An unseen hit is a hit on the player by a shot that was not drawn. A phantom is one of the player's shots for which the
// view and the host disagree about what it hit.
func (p *probe) checkBounds(tick world.Tick) {
	const (
		promisedRoundTrip = 300 * time.Millisecond
		// A partner's shot or a change of perk can still cause a few disagreements.
		maxUnseen, phantomBurst, phantomShare = 1, 5, 0.2
	)
	counts := shotCounts{p.sightings.unseen, p.shots.landed, p.shots.phantoms}
	defaults, _ := shooter.Schema.Profile(protocol.DefaultProfile)
	// A client learns of a pause a round trip late, and goes on predicting shots until then.
	if p.state != world.Playing || !p.checked.Ideal(promisedRoundTrip) || *p.checked.Settings() != defaults {
		p.idealFrom = tick
	}
	// A shot is counted outcomeWait after it was fired, so wait for the shots from before the link became ideal.
	if tick <= p.idealFrom+outcomeWait {
		p.baseline = counts
		return
	}
	const why = "the view disagrees with the host about hits too often, on a link that loses nothing"
	if unseen := counts.unseen - p.baseline.unseen; unseen > maxUnseen {
		p.checked.Report(check.NewFinding(check.Subject{Kind: "hits"}, "unseen", maxUnseen, unseen, why))
	}
	// Allow a few phantoms, plus a fraction of the shots that landed.
	maxPhantoms := phantomBurst + int(phantomShare*float64(counts.landed-p.baseline.landed))
	if phantoms := counts.phantoms - p.baseline.phantoms; phantoms > maxPhantoms {
		p.checked.Report(check.NewFinding(check.Subject{Kind: "shots"}, "phantom", maxPhantoms, phantoms, why))
	}
}
