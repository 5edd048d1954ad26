package shooter

import (
	"math"
	"math/bits"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// This file has the shooter's wire formats. Each function both encodes and decodes, depending on the Coder's mode.

// aimBits is the size of an aim, and of a volley's angle.
const aimBits = 8

// The orders of the variable-length codes. A value below about 2^order gets the shortest code.
const (
	recentTickOrder = 1 // an event's tick, relative to the tick of the message
	windUpOrder     = 6 // the same for an enemy's volley, which may be fired up to a second later
	entityIDOrder   = 8
	bulletMaskOrder = 3
	laserHopOrder   = 8 // in pixels
	scoreOrder      = 4 // the change in a score
)

// maxEntityID is the largest id that the wire can hold.
const maxEntityID = 1 << 62

// bulletMask is the value of a removal event. It has a bit for each of a volley's bullets that is removed.
type bulletMask uint32

// events lists the shooter's event types. Applying any of them twice has no further effect, so the engine need not
// filter out repeats.
var events = []snapshot.EventType{
	snapshot.EventOf[world.Volley]{Name: "volley", Code: codeVolley, Mode: model.CreatesProjectile, Bytes: 14},
	snapshot.EventOf[bulletMask]{Name: "removal", Code: codeRemoval, Mode: model.UpdatesProjectile, Bytes: 6},
	snapshot.EventOf[world.Laser]{Name: "laser", Code: codeLaser, Mode: model.Repeating, Bytes: 40},
}

// codeInput encodes or decodes a player's input, depending on the mode of the coder.
func codeInput(c *wire.Coder, in *world.Input) {
	wire.Range(c, "the direction", &in.Move, world.Still, world.UpRight)
	wire.Fixed(c, &in.Aim, aimBits)
	in.Lock = c.Flag(in.Lock)
	wire.Enum(c, &in.Number, world.CalloutCount)
	codePresses(c, &in.Presses)
}

// codeShip encodes or decodes a ship's exact state, which its player needs for prediction. Enum takes the number of
// possible values, which is the maximum plus 1.
func codeShip(c *wire.Coder, ship *world.Ship) {
	wire.Enum(c, &ship.Pos.X, world.ArenaWidth+1)
	wire.Enum(c, &ship.Pos.Y, world.ArenaHeight+1)
	wire.Fixed(c, &ship.Aim, aimBits)
	ship.Flying = c.Flag(ship.Flying)
	ship.Crawling = c.Flag(ship.Crawling)
	codePerks(c, &ship.Perks)
	// The count of teleports, the weapon levels, the skills' cooldowns and the key press counters follow.
	wire.Fixed(c, &ship.Resets, world.CounterBits)
	for _, level := range [...]*uint8{&ship.Spread, &ship.Rate, &ship.Power} {
		wire.Enum(c, level, world.MaxLevel+1)
	}
	wire.Enum(c, &ship.BurstWait, world.BurstCooldown+1)
	wire.Enum(c, &ship.LaserWait, world.LaserCooldown+1)
	codePresses(c, &ship.Presses)
}

// codePerks encodes or decodes a set of perks, which has one bit for each perk.
func codePerks(c *wire.Coder, perks *world.Perks) { wire.Uint(c, perks, 0, 1<<world.PerkCount-1) }

// codePresses encodes or decodes the counters of a player's key presses.
func codePresses(c *wire.Coder, presses *world.Presses) {
	for _, counter := range [...]*world.Counter{&presses.Burst, &presses.Laser, &presses.Start, &presses.Pause, &presses.Number} {
		wire.Fixed(c, counter, world.CounterBits)
	}
}

// codeVolley encodes or decodes a volley (a group of bullets), except for its ID, which the event carries. A ship's
// volley names its seat, and an enemy's volley its owner. The pattern and the level determine the speed and the damage.
// The origin is in whole pixels, and the mask of removed bullets is sent only if it is not empty.
func codeVolley(c *wire.Coder, volley *world.Volley, messageTick world.Tick) {
	wire.Enum(c, &volley.Pattern, world.PatternCount)
	wire.Enum(c, &volley.Level, world.MaxLevel+1)
	// The firing tick is coded as a difference from the message's tick. Each Order constant tunes a variable-length
	// code to the usual size of its value. An enemy's volley can be announced early, during its warning (wind-up).
	if volley.Pattern.Friendly() {
		wire.Enum(c, &volley.Seat, world.Seats)
		wire.Near(c, &volley.Fired, messageTick, recentTickOrder)
	} else {
		volley.Seat = world.NoSeat
		wire.Uint(c, &volley.Owner, entityIDOrder, maxEntityID)
		wire.Near(c, &volley.Fired, messageTick, windUpOrder)
	}
	// Convert to the coarser units of the wire, code the values, and convert back for the sake of the decoder.
	x, y := volley.Origin.X/world.Px, volley.Origin.Y/world.Px
	angle := volley.Angle.Coarse()
	wire.Enum(c, &x, world.ArenaWidth/world.Px+1)
	wire.Enum(c, &y, world.ArenaHeight/world.Px+1)
	wire.Fixed(c, &angle, aimBits)
	volley.Origin = world.Vec{X: x * world.Px, Y: y * world.Px}
	volley.Angle = world.Angle(angle) * world.CoarseAngleStep
	if c.Flag(volley.Removed != 0) {
		codeMask(c, &volley.Removed)
	}
}

// codeMask encodes or decodes a mask that has a bit for each bullet of a volley. The common case, a single bullet, is
// coded compactly as an index.
func codeMask(c *wire.Coder, mask *uint32) {
	if !c.Flag(bits.OnesCount32(*mask) == 1) {
		wire.Uint(c, mask, bulletMaskOrder, math.MaxUint32)
		return
	}
	index := bits.TrailingZeros32(*mask)
	wire.Uint(c, &index, 0, world.MaxBullets-1)
	*mask = 1 << index
}

// codeLaser encodes or decodes a laser, with each point in whole pixels relative to the previous point. A valid laser
// has at least two points.
func codeLaser(c *wire.Coder, laser *world.Laser, messageTick world.Tick) {
	wire.Enum(c, &laser.Seat, world.Seats)
	wire.Near(c, &laser.Fired, messageTick, recentTickOrder)
	var lastX, lastY world.Length
	wire.List(c, &laser.Points, world.MaxLaserPoints, func(point *world.Vec) {
		nextX, nextY := point.X/world.Px, point.Y/world.Px
		wire.Near(c, &nextX, lastX, laserHopOrder)
		wire.Near(c, &nextY, lastY, laserHopOrder)
		lastX, lastY = nextX, nextY
		// Modify the points only when reading, because other connections share the laser that is being written.
		if c.Reading() {
			*point = world.Vec{X: lastX * world.Px, Y: lastY * world.Px}
		}
	})
	c.Require(len(laser.Points) > 1)
}

// codeRemoval encodes or decodes the event that removes bullets from a volley, which is a mask of those bullets.
func codeRemoval(c *wire.Coder, mask *bulletMask, _ world.Tick) { codeMask(c, (*uint32)(mask)) }

// maxTick is the largest tick or duration that the wire can hold. It is decades of play.
const maxTick world.Tick = 1 << 37

// codeRound encodes or decodes the round as a delta from the last round that was sent on the stream. Most changes
// affect only the scores, so the scores come first, and one flag says whether anything else has changed.
func codeRound(c *wire.Coder, round, lastSent *world.Round) {
	for seat := range world.Seats {
		wire.Near(c, &round.Scores[seat], lastSent.Scores[seat], scoreOrder)
	}
	withNewScores := *lastSent
	withNewScores.Scores = round.Scores
	codeIfChanged(c, round, &withNewScores, func(c *wire.Coder, round *world.Round) {
		codeProgress(c, round, lastSent)
		for seat := range world.Seats {
			codeIfChanged(c, &round.Players[seat], &lastSent.Players[seat], codePlayer)
			codeIfChanged(c, &round.Seats[seat], &lastSent.Seats[seat], codeSeatState)
		}
		codeIfChanged(c, &round.Result, &lastSent.Result, codeResult)
	})
}

// codeIfChanged encodes or decodes a flag that says whether a value differs from the baseline, followed by the value if
// it does. Otherwise the decoder copies the baseline.
func codeIfChanged[T comparable](c *wire.Coder, value, baseline *T, code func(*wire.Coder, *T)) {
	if c.Flag(*value != *baseline) {
		code(c, value)
	} else {
		*value = *baseline
	}
}

// codeProgress encodes or decodes the round's state and counters. Each counter is coded as its difference from the
// round that was last sent. The argument 0 of Uint and Near selects the variable-length code that suits the smallest values.
func codeProgress(c *wire.Coder, round, lastSent *world.Round) {
	wire.Range(c, "the round's state", &round.State, 0, world.StateCount-1)
	wire.Range(c, "the difficulty", &round.Difficulty, 0, world.DifficultyCount-1)
	wire.Range(c, "who paused", &round.PausedBy, world.NoSeat, world.Seats-1)
	wire.Uint(c, &round.Deadline, 0, maxTick)
	wire.Near(c, &round.Number, lastSent.Number, 0)
	wire.Near(c, &round.Sector, lastSent.Sector, 0)
	wire.Near(c, &round.Stage, lastSent.Stage, 0)
	wire.Near(c, &round.Wave, lastSent.Wave, 0)
	wire.Near(c, &round.SpareLives, lastSent.SpareLives, 0)
	wire.Near(c, &round.Best, lastSent.Best, 0)
}

// codePlayer encodes or decodes a player's name and presence. Coder.Name labels any error in those fields.
func codePlayer(c *wire.Coder, player *world.Player) {
	c.Text(&player.Name, protocol.MaxName)
	wire.Enum(c, &player.Presence, world.Away+1)
	c.Name("a player's name or presence")
}

// codeSeatState encodes or decodes a player's ready flag, callout and perks. Coder.Name labels any error in those
// fields.
func codeSeatState(c *wire.Coder, seat *world.SeatState) {
	seat.Ready = c.Flag(seat.Ready)
	wire.Enum(c, &seat.Callout, world.CalloutCount+1)
	codePerks(c, &seat.Perks)
	for i := range seat.Offers {
		wire.Enum(c, &seat.Offers[i], world.PerkCount)
	}
	wire.Enum(c, &seat.Picked, world.PerkCount)
	c.Name("a callout or a perk")
}

// codeResult encodes or decodes the summary of a finished run. Coder.Name labels any error in its fields.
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
