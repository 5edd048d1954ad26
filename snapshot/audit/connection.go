package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/client"
	"ghostfire/snapshot/host"
	"ghostfire/world"
)

// maxWaiting is the most pictures that wait for the host. Only a stalled host or a wild clock gets them there.
const maxWaiting = 3 * world.TickRate

// stuckFor is how long a picture may stay on one tick before it is judged again.
const stuckFor = 100 * time.Millisecond

// connection is one of the host's connections, and the client at its other end.
type connection struct {
	auditor *Auditor
	room    *Room
	welcome snapshot.Welcome
	name    string
	client  *Client // nil until its first snapshot has come
	left    bool    // the host has closed it

	ledger  ledger
	uplinks [inputMemory]uplink // by number
	conduct conduct
	clock   clockCheck
	inputs  inputCheck
	play    play

	// What the client has applied.
	receipts  Receipts
	applied   uplink     // as its next ack will say
	confirmed world.Tick // the player's ship

	requested *snapshot.Requested // and not yet answered
	drilled   bool
	planted   []world.EntityID    // the spawns that the user had it forget
	unjudged  *snapshot.Requested // made since its last picture
	troubles  int                 // things found or planted since its last request
	misreadIn snapshot.Epoch
	docket    Docket     // until a client claims it
	steeredAt world.Tick // when the host last used a new input
	healing   string     // the snapshot that it has had since its last picture

	checker               *Checker
	waiting, spare        []*drawing
	judging               *drawing
	drawnTick             world.Tick
	drawnAt               time.Duration
	frames                int           // since the last picture
	uplinkedAt, arrivedAt time.Duration // of the last datagram up
}

// drawing is a picture that waits for the host, and what happened around it.
type drawing struct {
	Picture
	present   world.Tick
	at        time.Duration
	snapshot  string
	request   *snapshot.Requested
	steering  world.Tick // when the host last used a new input
	unthinned bool
}

// file reports something that is wrong now.
func (c *connection) file(f *Finding) {
	f.Tick, f.Seconds = c.room.History.Newest, c.auditor.now().Seconds()
	c.auditor.file(c, f)
}

// found reports something that is wrong with the picture being judged.
func (c *connection) found(f *Finding) {
	f.Tick, f.Picture = c.judging.present, floor(c.judging.View.Moment)
	f.Seconds = c.judging.at.Seconds()
	if (f.Lost || f.Field == effectField) && slices.Contains(c.planted, f.Entity) {
		f.Class, f.Why = PlantedLoss, "the client was told to forget it"
	}
	c.auditor.file(c, f)
}

// host takes one of the host's events about the connection.
func (c *connection) host(event snapshot.Event) {
	switch e := event.(type) {
	case *snapshot.Sent:
		sent := c.ledger.add(e.Message, c.room.Origin+world.Clock.Time(e.Tick))
		if e.HasTrips() {
			sent.echo = c.clock.sendEcho()
		}
		c.conduct.sent(e.Message)
	case *snapshot.Offered:
		c.conduct.offered(e)
	case *snapshot.Settled:
		if sent := c.ledger.find(e.Envelope); e.Acked && sent != nil {
			sent.ackedAt = c.room.History.Newest
		}
	case *host.Arrived:
		c.arrivedAt = e.At
	case *snapshot.Heard:
		if u := &c.uplinks[e.Number%inputMemory]; u.number == e.Number {
			c.clock.lastUp = c.arrivedAt - u.sentAt
			c.clock.up.add(c.clock.lastUp)
			c.conduct.heard(u)
			c.heardInputs(u)
		} else {
			c.clock.rebase(c.room.History.Newest) // its trip is unknown, and the client will heed it
		}
	case *snapshot.InputUsed:
		c.usedInput(e)
	case *snapshot.Opened:
		c.opened(e)
	}
}

// take takes one of the client's events.
func (c *connection) take(event snapshot.Event) {
	c.receipts.Take(event)
	switch e := event.(type) {
	case *snapshot.Received:
		c.received(e)
	case *snapshot.Issued:
		c.issuedInput(e)
		for _, d := range c.waiting {
			d.Reissued = c.receipts.reissued // they were predicted from inputs that are now taken back
		}
	case *snapshot.Offered:
		c.inputs.unsent = c.inputs.unsent && e.Bytes > 0
		if e.Bytes == 0 {
			c.clock.waited(c.auditor.now() - c.uplinkedAt)
		}
	case *snapshot.Uplinked:
		if e.Kind == snapshot.KindInput {
			c.uplinkedAt, c.inputs.unsent = c.auditor.now(), false
			u := c.applied
			u.number, u.sentAt, u.input = e.Number, c.uplinkedAt, c.inputs.newest
			c.uplinks[e.Number%inputMemory] = u
		}
	case *snapshot.Corrected:
		c.checkCorrection(e)
	case *snapshot.Requested:
		c.requested = new(*e)
		c.unjudged = c.requested
	case *snapshot.Planted:
		c.troubles++
		c.planted = append(c.planted, e.Forgotten)
	case *client.Steered:
		c.inputs.held = e.Intent
		c.play.steered(e.Intent)
	case *client.Drawn:
		c.drawn(e)
	}
}

func (c *connection) received(e *snapshot.Received) {
	now, sent := c.auditor.now(), c.ledger.find(&e.Envelope)
	if e.Carrier == snapshot.Datagram {
		c.checkDecoding(sent, e)
	}
	if sent != nil && !sent.arrived {
		sent.arrived, sent.fate = true, e.Fate
	}
	if e.Fate.Used() || e.Fate == snapshot.TooLate {
		c.timeTrip(now, sent, e)
	}
	if !e.Fate.Used() {
		return
	}
	if e.HasShip() {
		c.confirmed = max(c.confirmed, e.Tick)
	}
	switch {
	case e.IsSnapshot():
		c.applied = uplink{epoch: e.Epoch, tick: e.Tick}
		c.healing = "a snapshot"
		if r := c.requested; r != nil {
			c.healing = fmt.Sprintf("a snapshot, asked for because %v on tick %d", r.Cause, r.Tick)
		}
		c.requested = nil
	case e.Carrier == snapshot.Datagram:
		c.applied.tick, c.applied.seq = max(c.applied.tick, e.Tick), max(c.applied.seq, e.Seq)
	}
}

func (c *connection) timeTrip(now time.Duration, sent *entry, e *snapshot.Received) {
	trip := now - c.room.Origin - world.Clock.Time(e.Tick)
	if sent != nil {
		trip = now - sent.due
	}
	if e.Carrier == snapshot.Datagram || e.IsSnapshot() {
		c.clock.down.add(trip)
	}
	if !e.Fate.Used() || !e.HasTrips() {
		return
	}
	if sent == nil {
		c.clock.rebase(c.room.History.Newest)
		return
	}
	// An echo that is late may be from before a rebase, for all that the client knows.
	if e.Fate == snapshot.Overtaken && len(c.clock.echoes) == 0 && c.clock.rebasedAt > 0 {
		return
	}
	c.clock.hearEcho(now, e.Tick, sent.echo, trip)
}

// decodedPrefix marks the fields of desyncs that lie in a datagram's decoding, which only a snapshot heals.
const decodedPrefix = "decoded_"

func (f *Finding) isDecoding() bool { return strings.HasPrefix(f.Field, decodedPrefix) }

// checkDecoding names the first value of a datagram that did not come out as it went in, and requires a cause for dropping one.
func (c *connection) checkDecoding(sent *entry, got *snapshot.Received) {
	var f *Finding
	switch {
	case sent == nil && got.Fate == snapshot.Corrupt:
		f = differs(theUpdate, decodedPrefix+"checksum", "right", "wrong", "a datagram failed its checksum")
	case sent == nil:
	case got.Fate.Used() || got.Fate == snapshot.Corrupt:
		f = c.misread(sent, got)
	case sent.Epoch == c.applied.epoch && !sent.arrived && sent.Tick >= c.applied.tick-snapshot.MaxLateness && sent.Seq > c.applied.seq-snapshot.AckWindow:
		f = differs(theUpdate, "fate", "sent it once", got.Fate, "datagram #%d of tick %d is new, in time and of the client's epoch", sent.Seq, sent.Tick)
	}
	if f != nil {
		f.Desync = f.isDecoding()
		if sent != nil {
			sent.arrived, sent.fate = true, got.Fate
		}
		c.file(f)
	}
}

func (c *connection) misread(sent *entry, got *snapshot.Received) *Finding {
	d, found := got.Misread(&sent.Message)
	if !found && got.Fate != snapshot.Corrupt {
		return nil
	}
	// One wrong baseline spoils all that is coded against it, so the first of an epoch stands for the rest.
	if c.misreadIn == sent.Epoch {
		return nil
	}
	c.misreadIn = sent.Epoch
	if !found {
		d = snapshot.Difference{Field: "checksum", Host: "right", Client: "wrong"}
	}
	thing := theUpdate
	if life := c.room.History.Life(d.Entity); life != nil {
		thing = thingOf(life)
	}
	return differs(thing, decodedPrefix+d.Field, d.Host, d.Client,
		"datagram #%d of tick %d came out other than it went in; the client's newest arrival was #%d", sent.Seq, sent.Tick, c.applied.seq)
}

// drawn takes a frame. The first of each tick is kept as a picture.
func (c *connection) drawn(e *client.Drawn) {
	tick := floor(e.View.Moment)
	now := c.auditor.now()
	c.frames++
	if tick == c.drawnTick && now < c.drawnAt+stuckFor {
		return
	}
	c.drawnTick, c.drawnAt = tick, now
	c.checkClock(now, e)

	d := &drawing{}
	if last := len(c.spare) - 1; last >= 0 {
		d, c.spare = c.spare[last], c.spare[:last]
	}
	e.View.CopyTo(&d.View)
	d.Sprites, d.Animated = e.Replica.SpriteMoment(e.Now), e.Now
	d.Frames, c.frames = c.frames, 0
	c.receipts.Sign(&d.Picture)
	d.present, d.at = c.room.History.Newest, now
	d.snapshot, c.healing = c.healing, ""
	d.request, c.unjudged = c.unjudged, nil
	d.steering, d.unthinned = c.steeredAt, !c.conduct.thinned
	c.waiting = append(c.waiting, d)
	c.judge(maxWaiting)
}

func (c *connection) checkClock(now time.Duration, e *client.Drawn) {
	if c.left {
		return // the host may have rebased its clock, and cannot say so
	}
	present := now - c.room.Origin
	reading := clockReading{own: e.Now, picture: world.Clock.MomentTime(e.View.Moment) - present, estimate: e.Now + e.Replica.Network().ClockOffset - present}
	synchronised := c.welcome.Settings.ClockSync
	if !synchronised {
		// Its moment is its newest update's, plus the time since that came.
		c.clock.down.add(present - world.Clock.Time(c.applied.tick))
	}
	if f := c.clock.check(now, reading, synchronised); f != nil {
		c.file(f)
	}
}

// judge checks the pictures that the host has passed, and the oldest of the others until only so many wait.
func (c *connection) judge(keep int) {
	judged := 0
	for _, d := range c.waiting {
		if len(c.waiting)-judged <= keep && !c.checker.Ripe(&d.Picture) {
			break
		}
		judged++
		c.judging = d
		c.checker.Judge(&d.Picture)
		c.checkHits(&d.Picture)
		if d.request != nil {
			c.checkRequest(d.request)
		}
		c.client.judged(c, d)
	}
	c.spare = append(c.spare, c.waiting[:judged]...)
	c.waiting = slices.Delete(c.waiting, 0, judged)
}

// checkRequest requires a cause for each snapshot that the client asks for. It runs once the pictures up to then are judged.
func (c *connection) checkRequest(r *snapshot.Requested) {
	if r.Cause == snapshot.Drill && c.welcome.Scenario == world.Tour && !c.drilled {
		c.drilled = true
	} else if c.troubles == 0 {
		c.found(differs(theSnapshot, "cause", "has none", r.Cause,
			"the client asked for one on tick %d, and no picture or datagram of its was wrong", r.Tick).as(UnexplainedSnapshot))
	}
	c.troubles = 0
}
