package audit

import (
	"math"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/audit/truth"
	"ghostfire/world"
)

// Checker holds the pictures of one connection against the host's history, one after another.
// It may start anywhere: what it has not seen arrive, it does not expect.
type Checker struct {
	history  *truth.History
	settings snapshot.Settings
	seat     world.Seat
	found    func(*Finding)

	delivery delivery
	*Picture        // being judged
	before   before // it

	figures, spare []*figure // by rising id
	shooter        shooter
}

// before is what the checks remember of the last picture.
type before struct {
	judged         bool
	moment         world.Moment
	stream, newest world.Tick
	animated       time.Duration
}

// figure is what they remember of one entity of the client's roster.
type figure struct {
	life     *truth.Life
	listedAt world.Tick // of the stream, when it was first known to have spawned it
	drawn    bool
	// healthFrom is the first tick of which the health shown can be. Older state must never overwrite newer.
	healthFrom world.Tick
	trail      trail
	look       look
}

// NewChecker returns a checker that passes everything that is wrong with a picture to found, again for each picture.
func NewChecker(history *truth.History, settings snapshot.Settings, seat world.Seat, found func(*Finding)) *Checker {
	c := &Checker{history: history, settings: settings, seat: seat, found: found}
	c.delivery = newDelivery(&c.settings, seat)
	return c
}

// Ripe reports whether the host has passed everything that a picture shows. An unripe one is judged as far as it can be.
func (c *Checker) Ripe(p *Picture) bool {
	return c.history.Newest > floor(max(p.View.Moment, p.Sprites))+1
}

// Judge checks the connection's next picture.
func (c *Checker) Judge(p *Picture) {
	c.Picture = p
	c.delivery.take(&p.Arrived)
	if p.View.Seat != c.seat {
		c.found(differs(theWelcome, "seat", c.seat, p.View.Seat, "the host gave it another"))
		return
	}
	// After a long outage the history has moved on, and the picture is as it was when it was last judged.
	if c.history.Has(p.Stream) {
		c.checkStreamed(theRound, snapshot.Differences(0, *c.history.Round(p.Stream), p.View.Round))
		c.checkRoster()
	} else {
		c.figures = c.figures[:0]
	}
	// A recorded client may have been in another room by then.
	if !c.history.Sketchy || c.history.Has(p.Stream) {
		c.checkShooter()
	}
	c.before = before{true, p.View.Moment, p.Stream, p.Newest, p.Animated}
}

// known returns the newest tick that the client has heard of at all.
func (c *Checker) known() world.Tick { return max(c.Stream, c.Newest) }

// faded returns what is left of an ease with the given time constant, since the last picture.
func (c *Checker) faded(constant time.Duration) float64 {
	return math.Exp(-float64(c.Animated-c.before.animated) / float64(constant))
}

func floor(m world.Moment) world.Tick { return world.Tick(math.Floor(float64(m))) }

func entity(id world.EntityID, kind world.Kind) Thing { return Thing{Entity: id, Kind: kind.String()} }
