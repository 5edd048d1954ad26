package protocol

import (
	"math"

	"ghostfire/internal/engine/motion"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// MaxDatagramInputs is the most inputs in one datagram. Older inputs would arrive too late to be used.
const MaxDatagramInputs = 32

// ClientDatagram carries a client's recent inputs and its ack.
type ClientDatagram struct {
	Number int64     // counts the connection's datagrams, so that the host can measure loss
	Stamp  Timestamp // the client's clock when it sent the datagram
	Epoch  Epoch
	Ack    Ack
	Newest model.Tick // the tick of the last input
	Inputs []any      // for consecutive ticks, oldest first
}

// Ack lists every datagram that has arrived since the last ack that the host is known to have received.
type Ack struct {
	Arrivals motion.Arrival // how many datagrams of the epoch have arrived
	Last     Seq            // the datagram that arrived most recently
	Newest   Seq            // the highest sequence number that has arrived
	Arrived  []bool         // element i is for sequence number Newest-i
}

// Code writes or reads a client's datagram: its number and time, its ack, and its recent inputs.
// An input that equals the previous input takes one bit.
func (d *ClientDatagram) Code(c *wire.Coder, schema *Schema) {
	wire.Uint(c, &d.Number, mostlyBelow4096, int64(maxTick))
	wire.Fixed(c, &d.Stamp, TimestampBits)
	wire.Uint(c, &d.Epoch, mostlyBelow4, math.MaxInt32)

	// The number of arrivals and the last arrival are sent as distances from the highest sequence number.
	ack := &d.Ack
	wire.Uint(c, &ack.Newest, mostlyBelow4096, math.MaxInt64/2)
	lost, lastDistance := ack.Newest-Seq(ack.Arrivals), ack.Newest-ack.Last
	wire.Uint(c, &lost, mostlyBelow16, ack.Newest)
	wire.Uint(c, &lastDistance, mostlyZero, ack.Newest)
	ack.Arrivals, ack.Last = motion.Arrival(ack.Newest-lost), ack.Newest-lastDistance
	wire.List(c, &ack.Arrived, int(min(AckWindow, ack.Newest)), func(arrived *bool) { *arrived = c.Flag(*arrived) })

	wire.Uint(c, &d.Newest, mostlyBelow65536, maxTick)
	previous := schema.ZeroInput
	wire.List(c, &d.Inputs, MaxDatagramInputs, func(input *any) {
		if c.Flag(*input == previous) {
			*input = previous
			return
		}
		schema.codeInput(c, input)
		c.Name("a value of the input")
		previous = *input
	})
}

// ResyncCause says why the host sent a snapshot.
type ResyncCause uint8

// The causes of a snapshot. A client's request can give any cause up to ForcedResync.
const (
	UnknownID ResyncCause = iota
	EntityTableMismatch
	DatagramMismatch
	HealthMismatch
	ProjectileMismatch
	PositionMismatch
	ForcedResync
	CauseJoin
	CauseNewRound
	AcksStopped
)

func (c ResyncCause) String() string {
	return [...]string{
		"an entity id was unknown",
		"the entity table checksum failed",
		"a datagram's checksum failed",
		"the health checksum failed",
		"the projectile checksum failed",
		"the position checksum failed",
		"the scenario forced a resync",
		"the client joined",
		"a new round began",
		"acks stopped for too long",
	}[c]
}

// IsDesync reports whether the cause is a failed checksum, meaning that the client's state differed from the host's.
func (c ResyncCause) IsDesync() bool { return c >= EntityTableMismatch && c <= PositionMismatch }

// ClientMessage is a message on a client's stream. It has either a batch of the game's messages, or a request for a
// snapshot.
type ClientMessage struct {
	Batch Optional[Batch]
	Epoch Epoch // the epoch that the snapshot should replace
	Cause ResyncCause
}

// Code writes or reads the message.
func (m *ClientMessage) Code(c *wire.Coder) {
	if codeOptional(c, &m.Batch, func(batch *Batch) { batch.code(c) }) {
		return
	}
	wire.Uint(c, &m.Epoch, mostlyBelow4, math.MaxInt32)
	wire.Enum(c, &m.Cause, ForcedResync+1)
}

// TimestampPeriod is the time after which a timestamp wraps.
const TimestampPeriod = TimestampUnit << TimestampBits
