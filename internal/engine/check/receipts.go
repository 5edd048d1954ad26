package check

import (
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// RenderedFrame is what a client showed, and what it had been told by then.
type RenderedFrame struct {
	View       protocol.View
	SpriteTime model.FracTick // where the entities stand, which interpolation holds back
	// StreamTick and Newest are the ticks of the newest stream message and the newest update that it had applied.
	StreamTick, UpdateTick model.Tick
	Arrived                Arrivals // since the picture before
	// ClientTime is the client's time at its last frame. Eases decay with it.
	ClientTime time.Duration
	// Frames counts those since the last picture, this one included. A recording does not know, and has 0.
	Frames int
	// Reissued is the newest tick that has had two inputs, because the client's clock stepped back.
	Reissued model.Tick
}

// Arrivals lists, by their ticks, the parts of updates that a client has applied.
type Arrivals struct {
	Snapshots []model.Tick
	Avatars   []model.Tick // the player's own
	Events    []model.Tick // every event and health that was due
	Motion    []model.Tick // every entity that was due
	Late      []model.Tick // a newer update came first
	// EstimatedTick is for a recording that lists none of those: a tick so old that all that is repeated has come by now.
	EstimatedTick model.Tick
}

// ArrivalTracker follows which of the host's messages a client's newest connection has applied. Its zero value is ready.
type ArrivalTracker struct {
	replica          *client.Replica
	stream, newest   model.Tick
	issued, reissued model.Tick
	updates          [updateRing]partialUpdate
	arrived          Arrivals
}

// updateRing is more ticks than a datagram may be late by.
const updateRing = 32

// partialUpdate is an update whose datagrams are coming in. Each mask has a bit for each of them.
type partialUpdate struct {
	tick                    model.Tick
	arrived, events, motion uint64
}

// Observe follows one of the client's events.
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

// Fill fills in what a picture's client had been told, and starts on the next picture's arrivals.
func (r *ArrivalTracker) Fill(p *RenderedFrame) {
	p.StreamTick = r.stream
	p.UpdateTick = r.newest
	p.Reissued = r.reissued
	p.Arrived, r.arrived = r.arrived, p.Arrived
	a := &r.arrived
	*a = Arrivals{Snapshots: a.Snapshots[:0], Avatars: a.Avatars[:0], Events: a.Events[:0], Motion: a.Motion[:0], Late: a.Late[:0]}
}
