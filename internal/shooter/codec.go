package shooter

import (
	"math"
	"math/bits"

	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// The layouts of the shooter's own things. Each function codes both ways.

const aimBits = 8

// bulletMask is a removal: a bit for each of a volley's that is gone.
type bulletMask uint32

// Facts only ever add to what a client has, so the game takes the repeats itself.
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

// codeVolley codes all but the id. The pattern and the level give the side, the speed and the damage.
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

// codeMask is short for the usual case, one bullet.
func codeMask(c *wire.Coder, gone *uint32) {
	if !c.Flag(bits.OnesCount32(*gone) == 1) {
		wire.Uint(c, gone, 3, math.MaxUint32)
		return
	}
	index := bits.TrailingZeros32(*gone)
	wire.Uint(c, &index, 0, 31)
	*gone = 1 << index
}

func codeLaser(c *wire.Coder, l *world.Laser, tick world.Tick) {
	wire.Enum(c, &l.Seat, world.Seats)
	wire.Near(c, &l.Fired, tick, 1)
	var x, y world.Length
	wire.List(c, &l.Points, world.MaxLaserPoints, func(p *world.Vec) {
		nextX, nextY := p.X/world.Px, p.Y/world.Px
		wire.Near(c, &nextX, x, 8)
		wire.Near(c, &nextY, y, 8)
		x, y = nextX, nextY
		// Others share the points of a laser that is being written.
		if c.Reading() {
			*p = world.Vec{X: x * world.Px, Y: y * world.Px}
		}
	})
	c.Require(len(l.Points) > 1)
}

func codeRemoval(c *wire.Coder, gone *bulletMask, _ world.Tick) { codeMask(c, (*uint32)(gone)) }
