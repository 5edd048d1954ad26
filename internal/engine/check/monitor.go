package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// maxKeptFindings is how many findings of each class are kept in full. Later findings are only counted, which bounds
// the memory of a run that fails continuously.
const maxKeptFindings = 20

// Monitor checks a host and its clients, which must all run in this process. It is not safe for concurrent use.
type Monitor struct {
	// Start is the time on the monitor's clock that Finding.Seconds counts from.
	Start time.Duration

	schema   *protocol.Schema
	rate     model.Rate
	newRules func(*History) Rules
	now      func() time.Duration
	found    func(*Finding)

	rooms       map[int]*Room
	connections map[protocol.PeerID]*connection // the connections that are open on the host
	unclaimed   []*connection                   // connections whose first snapshot has not reached a client yet
	clients     []*Client
	outcome     Outcome
	keptCounts  map[Class]int
	reached     reachedChecks
	pending     []pendingFinding

	// These are set by FaultsEnded.
	faultsEnded   bool
	faultsEndedAt time.Duration
}

// pendingFinding is a finding that lists a message which was still in flight when the finding was made.
type pendingFinding struct {
	*Finding
	log *sentLog
}

// Room is the monitor's state for one of the host's rooms.
type Room struct {
	History *History
	Rules   Rules
	Origin  time.Duration // the time of tick 0

	entities             int    // in the newest frame
	inputOnTime          []bool // by seat, for the tick being simulated
	connections          []*connection
	firstTickAfterFaults model.Tick
	rebased              bool // the host has rebased its clock since the last frame
}

// Outcome is everything that a Monitor has found.
type Outcome struct {
	Findings            []*Finding // the first maxKeptFindings of each class, likely root causes first
	Counts              map[Class]int
	Desyncs, LostSpawns int
	// Updates counts the updates that were due. Truncated counts the updates that the send budget cut short or
	// withheld.
	Updates, Truncated int
	// NotExercised names the checks that never applied.
	NotExercised []string
}

// NewMonitor returns a monitor. The function now must read the clock that drives the host. NewRules is called for each
// room, and may return nil. Found, if not nil, is called when a new finding first appears.
func NewMonitor(schema *protocol.Schema, newRules func(*History) Rules, now func() time.Duration, found func(*Finding)) *Monitor {
	return &Monitor{
		schema: schema, rate: schema.TickRate, newRules: newRules,
		now: now, found: found, rooms: map[int]*Room{}, connections: map[protocol.PeerID]*connection{},
		outcome: Outcome{Counts: map[Class]int{}}, keptCounts: map[Class]int{},
	}
}

// ObserveHost must be called with each of the host's events.
func (m *Monitor) ObserveHost(who *host.Source, event protocol.Event) {
	switch e := event.(type) {
	case *host.RoomOpened:
		m.rooms[who.Room] = m.newRoom()
	case *host.RoomClosed:
		delete(m.rooms, who.Room)
	case *host.Stepped:
		m.rooms[who.Room].stepped(e)
	case *host.ClockRebased:
		m.rooms[who.Room].rebased = true
	case *host.Joined:
		m.join(m.rooms[who.Room], who, e)
	case *host.Left:
		m.connections[who.Peer].left = true
		delete(m.connections, who.Peer)
	default:
		if c := m.connections[who.Peer]; c != nil {
			c.observeHost(event)
		}
	}
}

func (m *Monitor) newRoom() *Room {
	r := &Room{History: NewHistory(m.schema), inputOnTime: make([]bool, m.schema.Seats)}
	r.Rules = cmp.Or(m.newRules(r.History), Rules(noRules{}))
	return r
}

// Room returns the open room with the given number, or nil.
func (m *Monitor) Room(number int) *Room { return m.rooms[number] }

// join starts checking a connection that the host has accepted. A Client claims the connection when the first snapshot
// arrives.
func (m *Monitor) join(r *Room, who *host.Source, e *host.Joined) {
	c := &connection{monitor: m, room: r, welcome: e.Welcome, name: who.Name}
	c.clock.player = e.Seat != model.NoSeat
	c.checker = NewChecker(r.History, r.Rules, e.Settings, e.Seat, c.reportInFrame)
	r.connections = append(r.connections, c)
	m.connections[who.Peer] = c
	// A snapshot in flight can reach a client after the host has closed the connection, so keep closed connections for
	// as long as the history covers their last snapshot.
	m.unclaimed = slices.DeleteFunc(m.unclaimed, func(old *connection) bool { return old.left && !old.room.History.Has(old.sender.epochTick) })
	m.unclaimed = append(m.unclaimed, c)
}

// stepped adds the host's new frame to the history, and runs the checks that were waiting for that frame.
func (r *Room) stepped(e *host.Stepped) {
	f := e.Frame
	for _, c := range r.connections {
		if !c.left {
			c.checkUpdate(r.History.Newest)
		}
	}
	r.Origin = e.Due - r.History.Schema.TickRate.Time(f.Tick)
	r.History.Add(f, r.inputOnTime)
	r.entities = len(f.Entities)
	r.Rules.Step(f)
	clear(r.inputOnTime)
	for _, c := range r.connections {
		if r.rebased {
			c.clock.rebase(f.Tick)
		}
		if c.client != nil && !c.left {
			c.checkPaths()
			c.expectEvents(f)
			c.checker.checks.Observe(e, c)
		}
		c.checkWaiting(maxWaiting)
	}
	r.rebased = false
	r.connections = slices.DeleteFunc(r.connections, func(c *connection) bool { return c.left && len(c.waiting) == 0 })
}

// record counts a finding on connection c, and keeps it with the recent messages about its subject. It ignores a
// finding that is already open.
func (m *Monitor) record(c *connection, f *Finding) {
	f.Client = c.name
	findings := &c.findings
	if c.client != nil {
		findings = &c.client.findings
	}
	if f.Class == Suspect || f.Class == InjectedLoss {
		c.resyncCauses++
	}
	if !findings.Add(f) {
		return
	}
	m.outcome.Counts[f.Class]++
	if f.Desync {
		m.outcome.Desyncs++
	}
	if f.LostSpawn {
		m.outcome.LostSpawns++
	}
	if m.keptCounts[f.Class] == maxKeptFindings {
		return
	}
	m.keptCounts[f.Class]++
	f.Messages = c.notesAbout(f)
	m.outcome.Findings = append(m.outcome.Findings, f)
	m.pending = append(m.pending, pendingFinding{f, &c.log})
	if m.found != nil {
		m.found(f)
	}
}

// refreshNotes fills in the results of the messages that findings list as in flight. It must run before the sent logs
// drop those messages.
func (m *Monitor) refreshNotes() {
	m.pending = slices.DeleteFunc(m.pending, func(u pendingFinding) bool {
		u.log.refresh(u.Messages)
		return !slices.ContainsFunc(u.Messages, func(n Note) bool { return n.Result == inFlight })
	})
}

// Finish checks the rendered frames that are still waiting, and returns everything that was found.
func (m *Monitor) Finish() *Outcome {
	for _, client := range m.clients {
		client.finish()
	}
	m.refreshNotes()
	slices.SortStableFunc(m.outcome.Findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Tick, b.Tick))
	})
	m.outcome.NotExercised = m.reached.missing()
	return &m.outcome
}

// FaultsEnded starts timing the clients' recovery from injected faults.
func (m *Monitor) FaultsEnded() {
	m.faultsEnded = true
	m.faultsEndedAt = m.now()
	for _, r := range m.rooms {
		r.firstTickAfterFaults = r.History.Newest + 1
	}
}

// Recovery returns how long after FaultsEnded the last client recovered, and what delayed that client. If a client has
// not recovered yet, it returns the time so far and what is still wrong.
func (m *Monitor) Recovery() (longest time.Duration, why string) {
	for _, c := range m.clients {
		if c.recoveredAt == 0 {
			return m.now() - m.faultsEndedAt, fmt.Sprintf("%s has not recovered: %s", c.name, cmp.Or(c.problem, "it has rendered no frame since the faults ended"))
		}
		if took := c.recoveredAt - m.faultsEndedAt; took >= longest {
			longest, why = took, fmt.Sprintf("%s was the last to recover: until then %s", c.name, c.problem)
		}
	}
	return longest, why
}

// Client checks one client across all of its connections.
type Client struct {
	// Link, if the driver sets it, returns the true state of the client's network. Without it no quality bound applies.
	Link func() Link

	quality  quality
	monitor  *Monitor
	name     string
	replica  *client.Replica
	current  *connection
	findings OpenFindings
	// frames counts the rendered frames. uncheckedFrames counts the frames rendered on a connection that the monitor
	// could not match with one of the host's.
	frames, uncheckedFrames int

	recoveredAt time.Duration // when the client recovered after the faults ended, or 0
	problem     string        // what was last wrong before the client recovered
}

// AddClient starts checking a client. The caller must pass the client's events to Observe.
func (m *Monitor) AddClient(name string) *Client {
	c := &Client{monitor: m, name: name}
	m.clients = append(m.clients, c)
	return c
}

// Observe must be called with each of the client's events.
func (c *Client) Observe(event protocol.Event) {
	switch e := event.(type) {
	case *client.Received:
		if e.Replica != c.replica && e.IsSnapshot() {
			c.switchConnection(e.Replica)
		}
		if e.Replica != c.replica {
			return
		}
	case *client.Rendered:
		c.frames++
		if c.current == nil {
			c.uncheckedFrames++
		}
	}
	if c.current != nil {
		c.current.observeClient(event)
	}
}

// finish checks the frames that are still waiting. It reports a client if most of its frames could not be checked, so
// that the client does not pass by default.
func (c *Client) finish() {
	if c.current != nil {
		c.current.checkWaiting(0)
	}
	if 2*c.uncheckedFrames > c.frames {
		f := NewFinding(welcomeSubject, "peer", "a known connection", "an unknown connection", "%d of the client's %d frames could not be checked", c.uncheckedFrames, c.frames)
		c.monitor.record(&connection{name: c.name, client: c}, f)
	}
}

// Room returns the client's room, or nil if the client is not connected to the monitored host.
func (c *Client) Room() *Room {
	if c.current == nil {
		return nil
	}
	return c.current.room
}

// switchConnection matches a replica that has just received its first snapshot with the host's end of its connection,
// and checks that both ends have the same settings.
func (c *Client) switchConnection(replica *client.Replica) {
	m, welcome := c.monitor, replica.Welcome()
	if c.current != nil {
		c.current.checkWaiting(0)
	}
	if c.Ideal(maxRoundTrip) {
		c.Report(NewFinding(Subject{Kind: "connection"}, "exists", true, false, "the client reconnected, although its link is steady and loses nothing"))
	}
	c.replica, c.current = replica, nil
	i := slices.IndexFunc(m.unclaimed, func(n *connection) bool { return n.welcome.Peer == welcome.Peer && n.welcome.Host == welcome.Host })
	if i < 0 {
		return
	}
	c.current = m.unclaimed[i]
	m.unclaimed = slices.Delete(m.unclaimed, i, i+1)
	c.current.client = c
	given, taken := c.current.welcome.Settings.Values(), welcome.Settings.Values()
	for _, row := range protocol.SettingTable() {
		if given[row.Name] != taken[row.Name] {
			c.current.Report(NewFinding(welcomeSubject, row.Name, given[row.Name], taken[row.Name], "the client's settings differ from its room's"))
		}
	}
}

// frameChecked runs after each frame is checked. It closes the findings that have healed, and notes whether the client
// has recovered from the faults.
func (c *Client) frameChecked(from *connection, d *waitingFrame) {
	c.findings.Advance(d.hostTick, d.snapshot)
	m := c.monitor
	m.reached |= from.checker.reached
	if len(m.pending) > 0 {
		m.refreshNotes()
	}
	if !m.faultsEnded || d.at < m.faultsEndedAt || c.recoveredAt > 0 {
		return
	}
	if problem := c.recoveryProblem(from, d); problem != "" {
		c.problem = problem
	} else {
		c.recoveredAt = d.at
	}
}

// recoveryProblem returns why the client has not recovered as of frame d, or "" if it has.
func (c *Client) recoveryProblem(from *connection, d *waitingFrame) string {
	faultsEnded := from.room.firstTickAfterFaults
	switch {
	case d.UpdateTick < faultsEnded || d.hostTick > d.UpdateTick+c.monitor.rate.Second():
		return "its updates are out of date"
	case d.StreamTick < faultsEnded:
		return "its stream is behind"
	case !c.findings.AllHealed():
		return "its view is wrong"
	case from.welcome.Seat != model.NoSeat && d.lastInputTick < faultsEnded:
		return "its inputs are not reaching its avatar"
	default:
		return ""
	}
}

// rank orders findings from cause to effect. A suspect names a wrong value. An unexplained correction, snapshot or hit
// is only the consequence of some wrong value, even if it was noticed first.
func (f *Finding) rank() int {
	if f.Class == Suspect || f.Class == InjectedLoss {
		return 0
	}
	return 1
}

// Report records a finding from a game's own quality bounds.
func (c *Client) Report(f *Finding) {
	if c.current != nil {
		c.current.Report(f)
	}
}

// Settings returns the settings of the client's room. It must be called only while Room is not nil.
func (c *Client) Settings() *protocol.Settings { return &c.current.welcome.Settings }
