package snapshot

import (
	"time"

	"ghostfire/snapshot/motion"
	"ghostfire/snapshot/unit"
	"ghostfire/snapshot/wire"
)

// Replica is a client's copy of the world, for one connection. Times are on the client's own clock.
type Replica struct {
	schema   *Schema
	rate     unit.Rate
	maxAhead float64
	conn     Conn
	observe  Observer
	hooks    Hooks
	welcome  Welcome
	settings *Settings

	// Each epoch starts these afresh.
	near     references
	stream   streamState
	received *receivedDatagrams
	decoder  *motion.Decoder
	heard    heardEvents

	entities  entities
	clock     clock
	predictor predictor
	controls  any
	animation animation
	resync    resync
	uplink    uplink
	counts    counts

	newestAt   time.Duration // when the update of near.tick arrived
	avatarTick unit.Tick     // of the message that confirmed the avatar

	coder   wire.Coder
	message Message
	report  Received
}

// NewReplica returns a replica that waits for its first snapshot.
func NewReplica(schema *Schema, conn Conn, observe Observer) *Replica {
	r := &Replica{schema: schema, rate: schema.TickRate, conn: conn, observe: observe, controls: schema.zeroInput}
	r.maxAhead = float64(MaxExtrapolation(r.rate))
	r.welcome.Seat = unit.NoSeat
	r.settings = &r.welcome.Settings
	r.clock.rate = r.rate
	r.message.Schema = schema
	r.report = Received{Message: &r.message, Replica: r}
	r.predictor = predictor{schema: schema, stepping: r.tellPredicted, rewound: r.tellRewound}
	if schema.NewHooks != nil {
		r.hooks = schema.NewHooks(r)
	}
	return r
}

// Ready reports whether the first snapshot has come. Until then only the Receive methods do anything.
func (r *Replica) Ready() bool { return r.near.epoch > 0 }

// Welcome returns what the host said of the client's place.
func (r *Replica) Welcome() *Welcome { return &r.welcome }

// Global returns the global state as the stream has it.
func (r *Replica) Global() any { return r.stream.global }

// Applied counts the messages that have brought news.
func (r *Replica) Applied() int64 { return r.counts.applied }

// Input returns the input that the player holds.
func (r *Replica) Input() any { return r.controls }

// SetInput changes the controls. They show in the next view, and go out with the next input.
// An input of another type than the game's makes Advance fail.
func (r *Replica) SetInput(input any) {
	if err := r.schema.Avatar.checkInput(input); err != nil {
		r.uplink.err = err
		return
	}
	r.controls = input
}

// Resume is Steer for controls that were held before this replica's first snapshot.
func (r *Replica) Resume(held any) {
	r.SetInput(held)
	if r.isPlayer() {
		r.controls = r.schema.Avatar.takeOver(r.predictor.avatar(), r.controls)
	}
}

func (r *Replica) isPlayer() bool { return r.welcome.Seat != unit.NoSeat }

func (r *Replica) tellPredicted(tick unit.Tick, before, input any) {
	if r.hooks.Predicted != nil {
		r.hooks.Predicted(r.clock.slewedAt, tick, before, input)
	}
}

func (r *Replica) tellRewound(tick unit.Tick, avatar any) {
	if r.hooks.Rewound != nil {
		r.hooks.Rewound(tick, avatar)
	}
}

// tellFate says what became of the message just received.
func (r *Replica) tellFate(fate ReceiveResult, late time.Duration) {
	if fate.Used() && !r.message.Keepalive {
		r.counts.applied++
	}
	r.report.Result, r.report.Late = fate, late
	r.observe(&r.report)
}
