package snapshot

// The layout of the client's messages:
//
//	datagram: number · stamp:20 · epoch · ack · newest input's tick · inputs, oldest first
//	ack:      arrivals · last arrival · newest seq · a bit for each seq below it
//	request:  0 · epoch · cause
//	line:     1 · text

import (
	"math"

	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/text"
	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

// MaxRepeats is the most inputs in a datagram. Older ones would come too late to be used.
const MaxRepeats = 32

// clientDatagram is a client's datagram.
type clientDatagram struct {
	number int64 // counts the connection's datagrams, to measure loss
	stamp  timestamp
	epoch  Epoch
	ack    ack
	newest unit.Tick
	inputs []any
}

// ack names every datagram that has arrived since the last ack that the host is known to have.
type ack struct {
	arrivals motion.Arrival // in the epoch so far
	last     Seq            // the one that came last
	newest   Seq            // the highest
	arrived  []bool         // for newest, newest-1, ...
}

func (u *clientDatagram) code(c *wire.Coder, schema *Schema) {
	wire.Uint(c, &u.number, 12, int64(maxTick))
	wire.Fixed(c, &u.stamp, timestampBits)
	wire.Uint(c, &u.epoch, 2, math.MaxInt32)

	a := &u.ack
	wire.Uint(c, &a.newest, 12, math.MaxInt64/2)
	lost, back := a.newest-Seq(a.arrivals), a.newest-a.last
	wire.Uint(c, &lost, 4, a.newest)
	wire.Uint(c, &back, 0, a.newest)
	a.arrivals, a.last = motion.Arrival(a.newest-lost), a.newest-back
	wire.List(c, &a.arrived, int(min(AckWindow, a.newest)), func(arrived *bool) { *arrived = c.Flag(*arrived) })

	wire.Uint(c, &u.newest, 16, maxTick)
	previous := schema.zeroInput
	wire.List(c, &u.inputs, MaxRepeats, func(input *any) {
		if c.Flag(*input == previous) {
			*input = previous
			return
		}
		schema.Avatar.codeInput(c, input)
		c.Name("a value of the input")
		previous = *input
	})
}

// ResyncCause says why an epoch ended.
type ResyncCause uint8

// The causes. A client gives those up to Drill in its requests.
const (
	UnknownID ResyncCause = iota
	EntityTableMismatch
	DatagramMismatch
	HealthMismatch
	ProjectileMismatch
	ForcedResync
	CauseJoin
	CauseNewRound
	AcksStopped
)

func (c ResyncCause) String() string {
	return [...]string{
		"an id is unknown", "the roster's checksum failed", "a datagram's checksum failed",
		"the checksum of health failed", "the checksum of events failed", "the tour asks for one",
		"the client joined", "a new round began", "acks stopped for longer than the history",
	}[c]
}

// IsDesync reports whether the client held something other than what the host had.
func (c ResyncCause) IsDesync() bool { return c >= EntityTableMismatch && c <= ProjectileMismatch }

// MaxLine is the most bytes in a line that a player says.
const MaxLine = text.MaxLine

// clientMessage is a client's stream message. It asks for a snapshot to end an epoch, unless it has a line.
type clientMessage struct {
	line  string
	epoch Epoch
	cause ResyncCause
}

func (r *clientMessage) code(c *wire.Coder) {
	if c.Flag(r.line != "") {
		c.Text(&r.line, MaxLine)
		c.Require(r.line != "")
		return
	}
	wire.Uint(c, &r.epoch, 2, math.MaxInt32)
	wire.Enum(c, &r.cause, ForcedResync+1)
}
