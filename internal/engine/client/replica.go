package client

import (
	"time"

	"ghostfire/internal/engine/motion"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
)

// Replica is a client's copy of the world, for one connection. Times are on the client's own clock.
type Replica struct {
	schema   *protocol.Schema
	rate     model.Rate
	maxAhead float64
	conn     protocol.Conn
	observe  protocol.Observer
	hooks    protocol.Hooks
	welcome  protocol.Welcome
	settings *protocol.Settings

	// Each epoch starts these afresh.
	near     protocol.UnwrapBase
	stream   protocol.StreamState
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
	avatarTick model.Tick    // of the message that confirmed the avatar

	coder   wire.Coder
	message protocol.Message
	report  Received
}

// NewReplica returns a replica that waits for its first snapshot.
func NewReplica(schema *protocol.Schema, conn protocol.Conn, observe protocol.Observer) *Replica {
	r := &Replica{schema: schema, rate: schema.TickRate, conn: conn, observe: observe, controls: schema.ZeroInput}
	r.maxAhead = float64(protocol.MaxExtrapolation(r.rate))
	r.welcome.Seat = model.NoSeat
	r.settings = &r.welcome.Settings
	r.clock.rate = r.rate
	r.message.Schema = schema
	r.report = Received{Message: &r.message, Replica: r}
	r.predictor = predictor{schema: schema, stepping: r.tellPredicted, rewound: r.tellRewound}
	if schema.NewHooks != nil {
		r.hooks = schema.NewHooks(r)
	}
	if r.hooks.Event == nil {
		r.hooks.Event = r.animation.queueEvent
	}
	return r
}

// Ready reports whether the first snapshot has come. Until then only the Receive methods do anything.
func (r *Replica) Ready() bool { return r.near.Epoch > 0 }

// Welcome returns what the host said of the client's place.
func (r *Replica) Welcome() *protocol.Welcome { return &r.welcome }

// Global returns the global state as the stream has it.
func (r *Replica) Global() any { return r.stream.Global }

// Applied counts the messages that have brought news.
func (r *Replica) Applied() int64 { return r.counts.applied }

// Input returns the input that the player holds.
func (r *Replica) Input() any { return r.controls }

// SetInput changes the held input. It shows in the next view, and is sent on the next tick.
func (r *Replica) SetInput(input any) { r.controls = input }

// Resume is Steer for controls that were held before this replica's first snapshot.
func (r *Replica) Resume(held any) {
	r.SetInput(held)
	if r.isPlayer() {
		r.controls = r.schema.Avatar.TakeOver(r.predictor.avatar(), r.controls)
	}
}

func (r *Replica) isPlayer() bool { return r.welcome.Seat != model.NoSeat }

func (r *Replica) tellPredicted(tick model.Tick, before, input any) {
	if r.hooks.Predicted != nil {
		r.hooks.Predicted(r.clock.slewedAt, tick, before, input)
	}
}

func (r *Replica) tellRewound(tick model.Tick, avatar any) {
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
