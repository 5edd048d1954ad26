package protocol

import (
	"math"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/text"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// MaxDatagramInputs is the most inputs in a datagram. Older ones would come too late to be used.
const MaxDatagramInputs = 32

// ClientDatagram is a client's datagram.
type ClientDatagram struct {
	Number int64 // counts the connection's datagrams, to measure loss
	Stamp  Timestamp
	Epoch  Epoch
	Ack    Ack
	Newest model.Tick
	Inputs []any
}

// Ack names every datagram that has arrived since the last ack that the host is known to have.
type Ack struct {
	Arrivals motion.Arrival // in the epoch so far
	Last     Seq            // the one that came last
	Newest   Seq            // the highest
	Arrived  []bool         // for newest, newest-1, ...
}

func (u *ClientDatagram) Code(c *wire.Coder, schema *Schema) {
	wire.Uint(c, &u.Number, 12, int64(maxTick))
	wire.Fixed(c, &u.Stamp, TimestampBits)
	wire.Uint(c, &u.Epoch, 2, math.MaxInt32)

	a := &u.Ack
	wire.Uint(c, &a.Newest, 12, math.MaxInt64/2)
	lost, back := a.Newest-Seq(a.Arrivals), a.Newest-a.Last
	wire.Uint(c, &lost, 4, a.Newest)
	wire.Uint(c, &back, 0, a.Newest)
	a.Arrivals, a.Last = motion.Arrival(a.Newest-lost), a.Newest-back
	wire.List(c, &a.Arrived, int(min(AckWindow, a.Newest)), func(arrived *bool) { *arrived = c.Flag(*arrived) })

	wire.Uint(c, &u.Newest, 16, maxTick)
	previous := schema.ZeroInput
	wire.List(c, &u.Inputs, MaxDatagramInputs, func(input *any) {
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

// ClientMessage is a client's stream message. It asks for a snapshot to end an epoch, unless it has a line.
type ClientMessage struct {
	Chat  string
	Epoch Epoch
	Cause ResyncCause
}

func (r *ClientMessage) Code(c *wire.Coder) {
	if c.Flag(r.Chat != "") {
		c.Text(&r.Chat, text.MaxLine)
		c.Require(r.Chat != "")
		return
	}
	wire.Uint(c, &r.Epoch, 2, math.MaxInt32)
	wire.Enum(c, &r.Cause, ForcedResync+1)
}
