package check

import (
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// RenderedFrame is a view that a client rendered, with what the client had received by then.
type RenderedFrame struct {
	View       protocol.View
	SpriteTime model.FracTick // the time at which entities are drawn; interpolation puts it behind View.Time
	// StreamTick and UpdateTick are the ticks of the newest stream message and the newest update that the client had
	// applied.
	StreamTick, UpdateTick model.Tick
	Arrived                Arrivals // since the previous RenderedFrame
	// ClientTime is the client's local time at the frame. Error smoothing decays with this clock.
	ClientTime time.Duration
	// Frames is how many frames were rendered since the previous RenderedFrame, including this frame. It is 0 for a
	// recording.
	Frames int
	// Reissued is the newest tick for which the client issued a second input, because its clock stepped back.
	Reissued model.Tick
}

// Arrivals lists the ticks of the updates that a client has applied, by what they contained.
type Arrivals struct {
	Snapshots []model.Tick
	Avatars   []model.Tick // updates with the player's own avatar
	Events    []model.Tick // updates with all events and health values that were due
	Motion    []model.Tick // updates with all samples that were due
	Late      []model.Tick // updates that arrived after a newer update
	// EstimatedTick is for a recording that has none of these lists. It is a tick so old that everything the host
	// repeats must have arrived since.
	EstimatedTick model.Tick
}

// ArrivalTracker tracks which of the host's messages a client has applied on its newest connection. The zero value is
// ready to use.
type ArrivalTracker struct {
	replica          *client.Replica
	stream, newest   model.Tick
	issued, reissued model.Tick
	updates          [updateRing]partialUpdate
	arrived          Arrivals
}

// updateRing is how many updates are tracked. It exceeds the most ticks by which a usable datagram can be late.
const updateRing = 32

// partialUpdate is an update whose datagrams are still arriving. Each mask has one bit per datagram: arrived has the
// datagrams received so far, and events and motion have the datagrams needed for all events and for all samples.
type partialUpdate struct {
	tick                    model.Tick
	arrived, events, motion uint64
}

// Observe must be called with each of the client's events.
func (r *ArrivalTracker) Observe(event protocol.Event) {
	switch e := event.(type) {
	case *client.InputIssued:
		if e.Stamp <= r.issued {
			r.reissued = r.issued
		}
		r.issued = max(r.issued, e.Stamp)
	case *client.Received:
		if e.IsSnapshot() && e.Replica != r.replica {
			*r = ArrivalTracker{replica: e.Replica}
		}
		if e.Result.Used() && !e.Keepalive {
			r.received(e)
		}
	}
}

func (r *ArrivalTracker) received(e *client.Received) {
	a := &r.arrived
	if e.HasAvatar() {
		a.Avatars = append(a.Avatars, e.Tick)
	}
	if e.Channel == protocol.Stream {
		r.stream = e.Tick
		if !e.IsSnapshot() {
			return
		}
		a.Snapshots = append(a.Snapshots, e.Tick)
	} else {
		r.addDatagram(e)
	}
	r.newest = max(r.newest, e.Tick)
}

// addDatagram records one datagram of an update, and lists the update in r.arrived once its events or its samples are
// complete.
func (r *ArrivalTracker) addDatagram(e *client.Received) {
	a, u := &r.arrived, &r.updates[e.Tick%updateRing]
	if u.tick != e.Tick {
		*u = partialUpdate{tick: e.Tick}
	}
	if e.Result == client.AppliedLate {
		a.Late = append(a.Late, e.Tick)
	}
	upToThis := uint64(1)<<e.Coverage.Ordinal - 1
	u.arrived |= 1 << (e.Coverage.Ordinal - 1)
	if e.Coverage.Events && (u.events == 0 || upToThis < u.events) {
		u.events = upToThis
	}
	if e.Coverage.Motion {
		u.motion = upToThis
	}
	if u.events != 0 && u.arrived&u.events == u.events {
		a.Events = append(a.Events, e.Tick)
	}
	if u.motion != 0 && u.arrived&u.motion == u.motion {
		a.Motion = append(a.Motion, e.Tick)
	}
}

// Fill sets p's fields that say what the client has received, and starts an empty list of arrivals for the next frame.
// It reuses the memory of p.Arrived.
func (r *ArrivalTracker) Fill(p *RenderedFrame) {
	p.StreamTick = r.stream
	p.UpdateTick = r.newest
	p.Reissued = r.reissued
	p.Arrived, r.arrived = r.arrived, p.Arrived
	a := &r.arrived
	*a = Arrivals{Snapshots: a.Snapshots[:0], Avatars: a.Avatars[:0], Events: a.Events[:0], Motion: a.Motion[:0], Late: a.Late[:0]}
}
