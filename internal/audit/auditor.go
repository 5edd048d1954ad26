package audit

import (
	"fmt"
	"slices"
	"strings"

	"ghostfire/internal/client"
	"ghostfire/internal/host"
	"ghostfire/snapshot"
	"ghostfire/world"
)

// maxExplained bounds the memory of a run that goes wrong all the time. Later desyncs are only counted.
const maxExplained = 20

// maxPromises bounds it while the stream is stuck. Beyond it the newest replaces
// the last, and a difference that lasts is found when that one arrives.
const maxPromises = 64

// Auditor watches one client and its host.
type Auditor struct {
	Explained        []*Desync
	Desyncs, Missing int

	name    string
	found   func(*Desync)
	frame   *world.Frame
	replica *snapshot.Replica
	ledger  ledger

	promised []*promise // for the stream messages on their way, oldest first
	spare    []*promise
	expected *promise // for the last one applied
	open     []*Desync
	request  *snapshot.Requested
	healing  string // how anything that heals now has been healed
}

// promise is the world as a stream message should leave it. It is taken from the
// frame and not from the message, so it also shows what the sender forgot.
type promise struct {
	tick     world.Tick // a tick has one stream message at most
	round    world.Round
	entities []world.Entity
}

func (p *promise) roster(yield func(world.EntityID, *world.Traits) bool) {
	for i := 0; i < len(p.entities) && yield(p.entities[i].ID, &p.entities[i].Traits); {
		i++
	}
}

// New returns the auditor of the client with a name. It passes each desync to found, as it begins.
func New(name string, found func(*Desync)) *Auditor { return &Auditor{name: name, found: found} }

// Host takes one of the host's events.
func (a *Auditor) Host(who *host.Who, event snapshot.Event) {
	if stepped, ok := event.(*host.Stepped); ok {
		a.frame = stepped.Frame
		a.compareRoster()
		a.healing = "a later change on the stream"
	}
	if who.Name != a.name {
		return
	}
	if e, ok := event.(*snapshot.Sent); ok {
		if a.ledger.add(e.Message); e.Carrier == snapshot.Stream {
			a.promise(&e.Envelope)
		}
	}
}

// Dropped says that the link has lost the datagram that the host has just sent.
func (a *Auditor) Dropped() { a.ledger.entries[len(a.ledger.entries)-1].fate = "lost" }

// Client takes one of the client's events.
func (a *Auditor) Client(event snapshot.Event) {
	switch e := event.(type) {
	case *client.Ticked:
		a.replica = e.Replica
	case *client.Welcomed:
		a.replica, a.healing = nil, "the snapshot of a new connection"
	case *snapshot.Requested:
		request := *e
		a.request = &request
	case *snapshot.Received:
		a.received(e)
	}
}

func (a *Auditor) promise(e *snapshot.Envelope) {
	p := &promise{}
	if last := len(a.promised) - 1; last >= maxPromises {
		p, a.promised = a.promised[last], a.promised[:last]
	} else if last := len(a.spare) - 1; last >= 0 {
		p, a.spare = a.spare[last], a.spare[:last]
	}
	*p = promise{e.Tick, a.frame.Round, append(p.entities[:0], a.frame.Entities...)}
	a.promised = append(a.promised, p)
}

func (a *Auditor) received(e *snapshot.Received) {
	sent := a.ledger.find(&e.Envelope)
	if sent != nil && sent.fate == inFlight {
		sent.fate = e.Fate.String()
		a.updateNotes(sent)
	}
	switch {
	case e.Carrier == snapshot.Stream:
		a.keepPromise(e)
	case (e.Fate.Used() || e.Fate == snapshot.Corrupt) && !slices.ContainsFunc(a.open, isDecoding):
		a.compareUpdate(sent, e)
	}
}

// compareUpdate names the first value of a datagram that did not come out as it went in.
func (a *Auditor) compareUpdate(sent *entry, got *snapshot.Received) {
	var difference snapshot.Difference
	var differs bool
	if sent != nil {
		difference, differs = got.Misread(&sent.Message)
	}
	if !differs && (sent == nil || got.Fate == snapshot.Corrupt) {
		difference, differs = snapshot.Difference{Field: "datagram", Host: "another", Client: fmt.Sprintf("#%d of tick %d", got.Seq, got.Tick)}, true
	}
	if differs {
		difference.Field = decodedPrefix + difference.Field
		a.begin(difference, false)
	}
}

func (a *Auditor) keepPromise(e *snapshot.Received) {
	if a.expected != nil {
		a.spare = append(a.spare, a.expected)
	}
	a.expected = nil
	if i := slices.IndexFunc(a.promised, func(p *promise) bool { return p.tick == e.Tick }); i >= 0 {
		a.expected = a.promised[i]
		a.promised = slices.Delete(a.promised, 0, i+1)
	}
	if !e.IsSnapshot() {
		return
	}
	if a.healing = "a snapshot"; a.request != nil {
		a.healing = fmt.Sprintf("a snapshot, asked for because %v on tick %d", a.request.Cause, a.request.Tick)
	}
	a.request = nil
	a.heal(isDecoding)
}

func (a *Auditor) updateNotes(sent *entry) {
	for _, d := range a.Explained {
		for i := range d.Before {
			if n := &d.Before[i]; n.Seq == sent.Seq && n.Tick == sent.Tick && n.Carrier == sent.Carrier.String() {
				n.Fate = sent.fate
			}
		}
	}
}

// decodedPrefix marks the fields of desyncs that lie in a datagram's decoding, which only a snapshot heals.
const decodedPrefix = "decoded_"

func isDecoding(d *Desync) bool { return strings.HasPrefix(d.Field, decodedPrefix) }

// compareRoster holds the replica against the last promise that it should have kept.
func (a *Auditor) compareRoster() {
	if a.replica == nil || a.expected == nil {
		return
	}
	a.reconcile(append(snapshot.Differences(0, a.expected.round, a.replica.Round()), a.replica.Differences(a.expected.roster)...))
}

// reconcile begins the desyncs that are new, and heals those that are gone.
func (a *Auditor) reconcile(found []snapshot.Difference) {
	if len(found) == 0 && len(a.open) == 0 {
		return
	}
	type key struct {
		entity world.EntityID
		field  string
	}
	present, known := map[key]bool{}, map[key]bool{}
	for _, d := range a.open {
		known[key{d.Entity, d.Field}] = true
	}
	for _, d := range found {
		if present[key{d.Entity, d.Field}] = true; !known[key{d.Entity, d.Field}] {
			a.begin(d, d == snapshot.Existence(d.Entity, true))
		}
	}
	a.heal(func(d *Desync) bool { return !isDecoding(d) && !present[key{d.Entity, d.Field}] })
}

func (a *Auditor) begin(difference snapshot.Difference, lost bool) {
	d := &Desync{Tick: a.frame.Tick, Client: a.name, Difference: difference, Lost: lost}
	if a.open = append(a.open, d); lost {
		a.Missing++
	} else {
		a.Desyncs++
	}
	if len(a.Explained) < maxExplained {
		d.Before = a.ledger.about(d.Entity)
		a.Explained = append(a.Explained, d)
		a.found(d)
	}
}

func (a *Auditor) heal(healed func(*Desync) bool) {
	a.open = slices.DeleteFunc(a.open, func(d *Desync) bool {
		if !healed(d) {
			return false
		}
		d.HealedAt, d.Healing = a.frame.Tick, a.healing
		return true
	})
}
