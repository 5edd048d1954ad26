package check

import (
	"fmt"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

const (
	// packingSlack is the bytes that a full update may leave unused or go over by: a header, and the largest part.
	packingSlack = 80
	// eventShare is how much of its room an update fills at least when it has none for an event, since it plans with upper bounds.
	eventShare = 8
	// An entity starves if it has moved for starvationTime while starvationRounds samples of each of the others were sent.
	starvationTime   = 2 * time.Second
	starvationRounds = 4
	// leastMove is the pixels in a second, beyond the threshold, from which an entity counts as moving.
	leastMove = 1
)

// conduct holds a sender to its duties, so that what it fails to send is not put down to the link.
type conduct struct {
	epoch     protocol.Epoch
	epochTick model.Tick
	round     int
	streamed  model.Tick // of the last stream message
	seq       protocol.Seq

	// The newest datagram whose ack has reached the host.
	ackedTick model.Tick
	ackedSeq  protocol.Seq
	mayLapse  bool // acks have stopped for so long that the sender may have given the epoch up

	update     update
	thinned    bool // the link's budget, and not the profile's cap, thinned the last update
	starvation starvation
}

// update is what the sender has done on one tick.
type update struct {
	offer       protocol.BudgetOffered
	yields      bool // to a snapshot that is still on its way
	delta, sent int  // bytes
	coverage    protocol.Coverage
}

// starvation follows which entities are left out while updates are thin.
type starvation struct {
	samples int
	waiting map[model.EntityID]wait
}

type wait struct {
	since   model.Tick
	samples int // sent by then
}

func (d *conduct) offered(e *protocol.BudgetOffered) {
	d.update.offer = *e
	d.update.yields = e.Backlogged && d.ackedSeq == 0
}

func (d *conduct) sent(m *protocol.Message) {
	switch {
	case m.Channel == protocol.Stream:
		d.streamed, d.update.delta = m.Tick, m.Bytes
	case m.Keepalive:
		d.seq = m.Seq
	default:
		d.seq, d.update.coverage = m.Seq, m.Coverage
		d.update.sent += m.Bytes
	}
	if starved := &d.starvation; len(starved.waiting) > 0 {
		starved.samples += len(m.Samples)
		for i := range m.Samples {
			delete(starved.waiting, model.EntityID(m.Samples[i].ID))
		}
	}
}

func (d *conduct) heard(u *clientDatagram) {
	if u.epoch == d.epoch {
		d.ackedTick, d.ackedSeq = max(d.ackedTick, u.tick), max(d.ackedSeq, u.seq)
	}
}

// opened requires a cause for each snapshot that the host sends.
func (c *connection) opened(e *host.EpochStarted) {
	d := &c.conduct
	round := c.room.History.Round(e.Tick)
	var caused bool
	switch e.Cause {
	case protocol.CauseJoin:
		caused = d.epoch == 0
	case protocol.CauseNewRound:
		caused = round != d.round
	case protocol.AcksStopped:
		caused = d.mayLapse
	default:
		caused = c.requested != nil
	}
	if !caused {
		c.Report(NewFinding(snapshotSubject, "cause", e.Cause, "gave none", "nothing of the kind happened: the last ack was of tick %d", d.ackedTick).WithClass(UnexplainedSnapshot))
	}
	*d = conduct{epoch: e.Epoch, epochTick: e.Tick, round: round, ackedTick: e.Tick}
}

// checkUpdate looks back at what the sender did on a tick.
func (c *connection) checkUpdate(tick model.Tick) {
	d, settings := &c.conduct, &c.welcome.Settings
	u := d.update
	d.update = update{}
	d.mayLapse = d.mayLapse || tick-d.ackedTick > protocol.AckHistory-protocol.MaxLateness || d.seq-d.ackedSeq > protocol.AckWindow/2
	if tick <= d.epochTick || d.epoch == 0 || !settings.UpdateDue(tick) {
		return
	}
	if u.offer.Tick != tick {
		c.Report(NewFinding(updateSubject, "sent", "nothing", "was due one", "update_rate makes tick %d an update's", tick))
		return
	}
	room := u.offer.Bytes - u.delta
	if u.offer.Backlogged {
		room = u.offer.Bytes / 2
	} else if d.streamed != tick && !sameRoster(c.room.History, d.streamed, tick) {
		c.Report(NewFinding(updateSubject, "delta", "nothing", "was due one", "the roster or the global state has changed since tick %d, and the stream is free", d.streamed))
	}
	capped := settings.SnapshotSize > 0 && settings.SnapshotSize < room
	if capped {
		room = settings.SnapshotSize
	}
	whole := u.coverage.Events && u.coverage.Motion
	d.thinned = !whole && !capped
	c.monitor.outcome.Updates++
	if d.thinned {
		c.monitor.outcome.Truncated++
	}
	if !d.mayLapse && !u.yields {
		c.checkFill(&u, room)
	}
	if u.coverage.Motion {
		d.starvation.waiting = nil
	} else if tick%c.monitor.rate.Second() < c.checker.Delivery.UpdateInterval() {
		c.checkStarvation(tick)
	}
}

func (c *connection) checkFill(u *update, room int) {
	slack := packingSlack * max(1, u.coverage.Ordinal)
	var why string
	switch {
	case u.sent > max(room, 0)+slack:
		why = "it is larger than the link's budget or snapshot_size allows"
	case u.sent == 0 && room > 0:
		why = "the link had room for it"
	case !u.coverage.Motion && u.sent < room-slack:
		why = "it left entities out, and room unused"
	case !u.coverage.Events && u.sent < (room-slack)/eventShare:
		why = "it left events or health out, and room unused"
	default:
		return
	}
	c.Report(NewFinding(updateSubject, "bytes", u.sent, fmt.Sprint("had room for ", room), "on tick %d; %s", u.offer.Tick, why))
}

func sameRoster(h *History, before, now model.Tick) bool {
	if h.ChangedAt <= before || !h.Has(before) {
		return true
	}
	for _, life := range h.Lifetimes {
		a, b := life.At(before), life.At(now)
		if (a == nil) != (b == nil) || a != nil && *a.Fields.At(before) != *b.Fields.At(now) {
			return false
		}
	}
	return h.Global(before) == h.Global(now)
}

// checkStarvation runs about once a second while updates are thin.
func (c *connection) checkStarvation(tick model.Tick) {
	starved, history := &c.conduct.starvation, c.room.History
	settings, second := &c.welcome.Settings, c.monitor.rate.Second()
	waiting := map[model.EntityID]wait{}
	for _, life := range history.Lifetimes {
		own := history.Schema.IsAvatar(settings.PredictedSeat(c.welcome.Seat), life.ID, &life.Fields[0].Value)
		if own || life.DespawnTick != Never || life.SpawnTick > min(c.conduct.streamed, tick-second) ||
			life.Pos(tick).Sub(life.Pos(tick-second)).Len() <= 2*settings.Threshold+leastMove {
			continue
		}
		w, waits := starved.waiting[life.ID]
		if !waits {
			w = wait{tick, starved.samples}
		}
		waiting[life.ID] = w
		if c.monitor.rate.Time(tick-w.since) >= starvationTime && starved.samples-w.samples > starvationRounds*len(history.Lifetimes) {
			c.Report(NewFinding(c.checker.SubjectOf(life), "sample", fmt.Sprint("none since tick ", w.since), "was due one",
				"it moves, and %d samples of the others have been sent meanwhile", starved.samples-w.samples))
		}
	}
	starved.waiting = waiting
}
