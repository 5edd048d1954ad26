package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// maxKeptFindings bounds the memory of a run that goes wrong all the time. Later findings of a class are only counted.
const maxKeptFindings = 20

// Monitor watches a host and its clients, all in one process. It is not safe for concurrent use.
type Monitor struct {
	// Start is the driver's time from which the seconds of findings count.
	Start time.Duration

	schema   *protocol.Schema
	rate     model.Rate
	newRules func(*History) Rules
	now      func() time.Duration
	found    func(*Finding)

	rooms       map[int]*Room
	connections map[protocol.PeerID]*connection // that the host has open
	unclaimed   []*connection                   // whose first snapshot no client has had
	clients     []*Client
	outcome     Outcome
	keptCounts  map[Class]int
	pending     []pendingFinding

	// Faults stop at faultsEndedAt, if calm is set.
	faultsEnded    bool
	faultsEndedAt  time.Duration
	ampleBandwidth bool
}

// pendingFinding is a finding that lists a message which was still on its way.
type pendingFinding struct {
	*Finding
	log *sentLog
}

// Room is what the auditor knows of one of the host's rooms.
type Room struct {
	History *History
	Rules   Rules
	Origin  time.Duration // the time of tick 0

	inputOnTime          []bool
	connections          []*connection
	firstTickAfterFaults model.Tick
	rebased              bool // since the last frame
}

// Outcome is what an audit has found.
type Outcome struct {
	Findings            []*Finding // the first of each class, by tick
	Counts              map[Class]int
	Desyncs, LostSpawns int
	// Updates counts those that were due, and Thinned those of them that the link's budget cut short or held back.
	Updates, Truncated int
}

// NewMonitor returns an auditor that reads the host's driver's clock. It passes each finding to found as it begins.
// NewRules may return nil, and found may be nil.
func NewMonitor(schema *protocol.Schema, newRules func(*History) Rules, now func() time.Duration, found func(*Finding)) *Monitor {
	return &Monitor{
		schema: schema, rate: schema.TickRate, newRules: newRules,
		now: now, found: found, rooms: map[int]*Room{}, connections: map[protocol.PeerID]*connection{},
		outcome: Outcome{Counts: map[Class]int{}}, keptCounts: map[Class]int{},
	}
}

// ObserveHost takes one of the host's events.
func (a *Monitor) ObserveHost(who *host.Source, event protocol.Event) {
	switch e := event.(type) {
	case *host.RoomOpened:
		a.rooms[who.Room] = a.newRoom()
	case *host.RoomClosed:
		delete(a.rooms, who.Room)
	case *host.Stepped:
		a.rooms[who.Room].stepped(e)
	case *host.ClockRebased:
		a.rooms[who.Room].rebased = true
	case *host.Joined:
		a.join(a.rooms[who.Room], who, e)
	case *host.Left:
		a.connections[who.Peer].left = true
		delete(a.connections, who.Peer)
	default:
		if c := a.connections[who.Peer]; c != nil {
			c.observeHost(event)
		}
	}
}

func (a *Monitor) newRoom() *Room {
	r := &Room{History: NewHistory(a.schema), inputOnTime: make([]bool, a.schema.Seats)}
	r.Rules = cmp.Or(a.newRules(r.History), Rules(noRules{}))
	return r
}

// Room returns the open room with a number.
func (a *Monitor) Room(number int) *Room { return a.rooms[number] }

func (a *Monitor) join(r *Room, who *host.Source, e *host.Joined) {
	c := &connection{monitor: a, room: r, welcome: e.Welcome, name: who.Name}
	c.clock.player = e.Seat != model.NoSeat
	c.checker = NewChecker(r.History, r.Rules, e.Settings, e.Seat, c.reportInFrame)
	r.connections = append(r.connections, c)
	a.connections[who.Peer] = c
	// A snapshot may still reach a connection that the host has closed, but not for long.
	a.unclaimed = slices.DeleteFunc(a.unclaimed, func(old *connection) bool { return old.left && !old.room.History.Has(old.conduct.epochTick) })
	a.unclaimed = append(a.unclaimed, c)
}

func (r *Room) stepped(e *host.Stepped) {
	f := e.Frame
	for _, c := range r.connections {
		if !c.left {
			c.checkUpdate(r.History.Newest)
		}
	}
	r.Origin = e.Due - r.History.Schema.TickRate.Time(f.Tick)
	r.History.Add(f, r.inputOnTime)
	r.Rules.Step(f)
	clear(r.inputOnTime)
	for _, c := range r.connections {
		if r.rebased {
			c.clock.rebase(f.Tick)
		}
		if c.client != nil && !c.left {
			c.checkPromises()
			c.checker.checks.Observe(e, c)
		}
		c.checkWaiting(maxWaiting)
	}
	r.rebased = false
	r.connections = slices.DeleteFunc(r.connections, func(c *connection) bool { return c.left && len(c.waiting) == 0 })
}

func (a *Monitor) record(c *connection, f *Finding) {
	f.Client = c.name
	docket := &c.findings
	if c.client != nil {
		docket = &c.client.findings
	}
	if f.Class == Suspect || f.Class == InjectedLoss {
		c.resyncCauses++
	}
	if !docket.Add(f) {
		return
	}
	a.outcome.Counts[f.Class]++
	if f.Desync {
		a.outcome.Desyncs++
	}
	if f.LostSpawn {
		a.outcome.LostSpawns++
	}
	if a.keptCounts[f.Class] == maxKeptFindings {
		return
	}
	a.keptCounts[f.Class]++
	f.Messages = c.log.notesAbout(f)
	a.outcome.Findings = append(a.outcome.Findings, f)
	a.pending = append(a.pending, pendingFinding{f, &c.log})
	if a.found != nil {
		a.found(f)
	}
}

// refreshNotes says what became of the messages that were on their way, while the ledgers still know.
func (a *Monitor) refreshNotes() {
	a.pending = slices.DeleteFunc(a.pending, func(u pendingFinding) bool {
		u.log.refresh(u.Messages)
		return !slices.ContainsFunc(u.Messages, func(n Note) bool { return n.Result == inFlight })
	})
}

// Finish judges the pictures that are still waiting, and returns all that was found.
func (a *Monitor) Finish() *Outcome {
	for _, client := range a.clients {
		client.finish()
	}
	a.refreshNotes()
	slices.SortStableFunc(a.outcome.Findings, func(a, b *Finding) int { return cmp.Compare(a.Tick, b.Tick) })
	return &a.outcome
}

// FaultsEnded says that the last fault is over. With roomy, the link can carry every update whole from now on.
func (a *Monitor) FaultsEnded(roomy bool) {
	a.faultsEnded = true
	a.faultsEndedAt = a.now()
	a.ampleBandwidth = roomy
	for _, r := range a.rooms {
		r.firstTickAfterFaults = r.History.Newest + 1
	}
}

// Recovery returns how long after Calm the last client was whole again. For one that is not yet, it is the time so far, and why.
func (a *Monitor) Recovery() (longest time.Duration, why string) {
	for _, c := range a.clients {
		if c.recoveredAt == 0 {
			return a.now() - a.faultsEndedAt, fmt.Sprintf("%s is not whole again: %s", c.name, cmp.Or(c.problem, "it has drawn nothing since"))
		}
		if took := c.recoveredAt - a.faultsEndedAt; took >= longest {
			longest, why = took, fmt.Sprintf("%s was the last to be whole again: until then %s", c.name, c.problem)
		}
	}
	return longest, why
}
