package shooter

import (
	"math"
	"math/bits"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// This file has the shooter's wire formats. Each function both encodes and decodes, depending on the Coder's mode.

const aimBits = 8

// bulletMask is the value of a removal event. It has a bit for each of a volley's bullets that is removed.
type bulletMask uint32

// events lists the shooter's event types. Applying any of them twice has no further effect, so the engine need not
// filter out repeats.
var events = []snapshot.EventType{
	snapshot.EventOf[world.Volley]{Name: "volley", Code: codeVolley, Mode: model.CreatesProjectile, Bytes: 14},
	snapshot.EventOf[bulletMask]{Name: "removal", Code: codeRemoval, Mode: model.UpdatesProjectile, Bytes: 6},
	snapshot.EventOf[world.Laser]{Name: "laser", Code: codeLaser, Mode: model.Repeating, Bytes: 40},
}

func codeInput(c *wire.Coder, in *world.Input) {
	wire.Range(c, "the direction", &in.Move, world.Still, world.UpRight)
	wire.Fixed(c, &in.Aim, aimBits)
	in.Lock = c.Flag(in.Lock)
	wire.Enum(c, &in.Number, world.CalloutCount)
	codePresses(c, &in.Presses)
}

func codeShip(c *wire.Coder, s *world.Ship) {
	wire.Enum(c, &s.Pos.X, world.ArenaWidth+1)
	wire.Enum(c, &s.Pos.Y, world.ArenaHeight+1)
	wire.Fixed(c, &s.Aim, aimBits)
	s.Flying = c.Flag(s.Flying)
	s.Crawling = c.Flag(s.Crawling)
	codePerks(c, &s.Perks)
	wire.Fixed(c, &s.Resets, world.CounterBits)
	for _, level := range [...]*uint8{&s.Spread, &s.Rate, &s.Power} {
		wire.Enum(c, level, world.MaxLevel+1)
	}
	wire.Enum(c, &s.BurstWait, world.BurstCooldown+1)
	wire.Enum(c, &s.LaserWait, world.LaserCooldown+1)
	codePresses(c, &s.Presses)
}

func codePerks(c *wire.Coder, perks *world.Perks) { wire.Uint(c, perks, 0, 1<<world.PerkCount-1) }

func codePresses(c *wire.Coder, p *world.Presses) {
	for _, counter := range [...]*world.Counter{&p.Burst, &p.Laser, &p.Start, &p.Pause, &p.Number} {
		wire.Fixed(c, counter, world.CounterBits)
	}
}

// codeVolley codes a volley, except for its ID, which the event carries. The pattern and the level determine the side,
// the speed and the damage. Tick is the tick of the message.
func codeVolley(c *wire.Coder, v *world.Volley, tick world.Tick) {
	wire.Enum(c, &v.Pattern, world.PatternCount)
	wire.Enum(c, &v.Level, world.MaxLevel+1)
	if v.Pattern.Friendly() {
		wire.Enum(c, &v.Seat, world.Seats)
		wire.Near(c, &v.Fired, tick, 1)
	} else {
		v.Seat = world.NoSeat
		wire.Uint(c, &v.Owner, 8, 1<<62)
		wire.Near(c, &v.Fired, tick, 6)
	}
	x, y := v.Origin.X/world.Px, v.Origin.Y/world.Px
	angle := v.Angle.Coarse()
	wire.Enum(c, &x, world.ArenaWidth/world.Px+1)
	wire.Enum(c, &y, world.ArenaHeight/world.Px+1)
	wire.Fixed(c, &angle, aimBits)
	v.Origin = world.Vec{X: x * world.Px, Y: y * world.Px}
	v.Angle = world.Angle(angle) << aimBits
	if c.Flag(v.Removed != 0) {
		codeMask(c, &v.Removed)
	}
}

// codeMask codes a mask of bullets. The common case, a single bullet, is coded compactly as an index.
func codeMask(c *wire.Coder, gone *uint32) {
	if !c.Flag(bits.OnesCount32(*gone) == 1) {
		wire.Uint(c, gone, 3, math.MaxUint32)
		return
	}
	index := bits.TrailingZeros32(*gone)
	wire.Uint(c, &index, 0, 31)
	*gone = 1 << index
}

// codeLaser codes a laser, with each point in whole pixels relative to the previous point.
func codeLaser(c *wire.Coder, l *world.Laser, tick world.Tick) {
	wire.Enum(c, &l.Seat, world.Seats)
	wire.Near(c, &l.Fired, tick, 1)
	var x, y world.Length
	wire.List(c, &l.Points, world.MaxLaserPoints, func(p *world.Vec) {
		nextX, nextY := p.X/world.Px, p.Y/world.Px
		wire.Near(c, &nextX, x, 8)
		wire.Near(c, &nextY, y, 8)
		x, y = nextX, nextY
		// Modify the points only when reading, because other connections share the laser that is being written.
		if c.Reading() {
			*p = world.Vec{X: x * world.Px, Y: y * world.Px}
		}
	})
	c.Require(len(l.Points) > 1)
}

func codeRemoval(c *wire.Coder, gone *bulletMask, _ world.Tick) { codeMask(c, (*uint32)(gone)) }

// maxTick is the largest tick or duration that the wire can hold. It is decades of play.
const maxTick world.Tick = 1 << 37

// codeRound codes the round as a delta from before, the last round sent on the stream. Most changes affect only the
// scores, so one flag covers all other fields.
func codeRound(c *wire.Coder, r, before *world.Round) {
	for seat := range world.Seats {
		wire.Near(c, &r.Scores[seat], before.Scores[seat], 4)
	}
	onlyScores := *before
	onlyScores.Scores = r.Scores
	codeIfChanged(c, r, &onlyScores, func(c *wire.Coder, r *world.Round) {
		codeProgress(c, r, before)
		for seat := range world.Seats {
			codeIfChanged(c, &r.Players[seat], &before.Players[seat], codePlayer)
			codeIfChanged(c, &r.Seats[seat], &before.Seats[seat], codeSeatState)
		}
		codeIfChanged(c, &r.Result, &before.Result, codeResult)
	})
}

// codeIfChanged codes a flag that says whether value differs from before, followed by the value if it does.
func codeIfChanged[T comparable](c *wire.Coder, value, before *T, code func(*wire.Coder, *T)) {
	if c.Flag(*value != *before) {
		code(c, value)
	} else {
		*value = *before
	}
}

func codeProgress(c *wire.Coder, r, before *world.Round) {
	wire.Range(c, "the round's state", &r.State, 0, world.StateCount-1)
	wire.Range(c, "the difficulty", &r.Difficulty, 0, world.DifficultyCount-1)
	wire.Range(c, "who paused", &r.PausedBy, world.NoSeat, world.Seats-1)
	wire.Uint(c, &r.Deadline, 0, maxTick)
	wire.Near(c, &r.Number, before.Number, 0)
	wire.Near(c, &r.Sector, before.Sector, 0)
	wire.Near(c, &r.Stage, before.Stage, 0)
	wire.Near(c, &r.Wave, before.Wave, 0)
	wire.Near(c, &r.SpareLives, before.SpareLives, 0)
	wire.Near(c, &r.Best, before.Best, 0)
}

func codePlayer(c *wire.Coder, player *world.Player) {
	c.Text(&player.Name, protocol.MaxName)
	wire.Enum(c, &player.Presence, world.Away+1)
	c.Name("a player's name or presence")
}

func codeSeatState(c *wire.Coder, seat *world.SeatState) {
	seat.Ready = c.Flag(seat.Ready)
	wire.Enum(c, &seat.Callout, world.CalloutCount+1)
	c.Text(&seat.Chat, text.MaxLine)
	codePerks(c, &seat.Perks)
	for i := range seat.Offers {
		wire.Enum(c, &seat.Offers[i], world.PerkCount)
	}
	wire.Enum(c, &seat.Picked, world.PerkCount)
	c.Name("a callout, a chat line or a perk")
}

func codeResult(c *wire.Coder, result *world.Result) {
	result.Won = c.Flag(result.Won)
	wire.Uint(c, &result.Time, 0, maxTick)
	for seat := range world.Seats {
		wire.Uint(c, &result.Kills[seat], 0, math.MaxInt32)
		wire.Uint(c, &result.Revivals[seat], 0, math.MaxInt32)
	}
	wire.Enum(c, &result.Cause.Kind, world.KindCount)
	result.Cause.Collision = c.Flag(result.Cause.Collision)
	c.Name("the result")
}
