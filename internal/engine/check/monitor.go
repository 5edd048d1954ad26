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

	rooms       map[int][]*Room
	connections map[protocol.PeerID]*connection // the connections that are open on the host
	unclaimed   []*connection                   // connections whose first snapshot has not reached a client yet
	clients     []*Client
	outcome     Outcome
	reached     reachedChecks

	// These are set by FaultsEnded.
	faultsEnded   bool
	faultsEndedAt time.Duration
}

// Room is the monitor's state for one of the host's rooms. If the game hides entities, each seat and the watchers have a
// Room of their own, whose history has only what they may see.
type Room struct {
	History *History
	Rules   Rules
	Origin  time.Duration // the time of tick 0

	// Entities is the number of entities in the newest frame.
	Entities int

	viewer      model.Seat
	visible     protocol.VisibleFrame
	wholeFrame  *protocol.Frame                   // the newest frame, with its hidden entities
	messages    map[protocol.PeerID]*messageCheck // by Welcome.FirstPeer
	round       int                               // in the newest frame
	inputOnTime [protocol.MaxSeats]bool           // by seat, for the tick being simulated
	// unbufferedAt has, by seat, the last tick on which the host had no input for the next tick. A room's Rooms share it.
	unbufferedAt         *[protocol.MaxSeats]model.Tick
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
		now: now, found: found, rooms: map[int][]*Room{}, connections: map[protocol.PeerID]*connection{},
		outcome: Outcome{Counts: map[Class]int{}}, reached: unusedChecks(schema),
	}
}

// ObserveHost must be called with each of the host's events. It tracks the host's rooms and connections, and passes any
// other event to the checks of the connection that it concerns.
func (m *Monitor) ObserveHost(source *host.Source, event protocol.Event) {
	switch e := event.(type) {
	case *host.RoomOpened:
		m.rooms[source.Room] = m.newRooms()
	case *host.RoomClosed:
		delete(m.rooms, source.Room)
	case *host.Stepped:
		for _, room := range m.rooms[source.Room] {
			room.stepped(e, m.now())
		}
	case *host.ClockRebased:
		for _, room := range m.rooms[source.Room] {
			room.rebased = true
		}
	case *host.Joined:
		rooms := m.rooms[source.Room]
		m.join(rooms[min(int(e.Seat-model.NoSeat), len(rooms)-1)], source, e)
	case *host.Left:
		m.connections[source.Peer].left = true
		delete(m.connections, source.Peer)
	default:
		if c := m.connections[source.Peer]; c != nil {
			c.observeHost(event)
		}
	}
}

// newRooms returns the state for a room that has opened: a Room for the watchers and, if the game hides entities, a Room
// for each seat. Otherwise all clients share the first Room.
func (m *Monitor) newRooms() (rooms []*Room) {
	unbufferedAt := new([protocol.MaxSeats]model.Tick)
	for viewer := model.NoSeat; viewer == model.NoSeat || m.schema.Hides && int(viewer) < m.schema.Seats; viewer++ {
		history := NewHistory(m.schema)
		rules := cmp.Or(m.newRules(history), Rules(noRules{}))
		rooms = append(rooms, &Room{History: history, Rules: rules, viewer: viewer, unbufferedAt: unbufferedAt, messages: map[protocol.PeerID]*messageCheck{}})
	}
	return rooms
}

// Rooms returns the state of the open room with the given number.
func (m *Monitor) Rooms(number int) []*Room { return m.rooms[number] }

// join starts checking a connection that the host has accepted. Which client it belongs to is not known until its first
// snapshot arrives, so until then it is listed in m.unclaimed.
func (m *Monitor) join(room *Room, source *host.Source, e *host.Joined) {
	c := &connection{monitor: m, room: room, welcome: e.Welcome, name: source.Name}
	c.clock.player = e.Seat != model.NoSeat
	c.messages = cmp.Or(room.messages[e.FirstPeer], &messageCheck{seat: e.Seat})
	room.messages[e.FirstPeer] = c.messages
	c.checker = NewChecker(room.History, room.Rules, e.Settings, e.Seat, c.reportInFrame)
	room.connections = append(room.connections, c)
	m.connections[source.Peer] = c
	// A snapshot in flight can reach a client after the host has closed the connection, so keep closed connections for
	// as long as the history covers their last snapshot.
	m.unclaimed = slices.DeleteFunc(m.unclaimed, func(old *connection) bool { return old.left && !old.room.History.Has(old.sender.epochTick) })
	m.unclaimed = append(m.unclaimed, c)
}

// stepped adds the host's new frame to the history, and runs the checks that were waiting for that frame.
func (r *Room) stepped(e *host.Stepped, now time.Duration) {
	frame := r.visible.Update(r.History.Schema, e.Frame, r.viewer)
	r.wholeFrame = e.Frame
	// The previous tick's updates have all been sent by now, so check them.
	for _, c := range r.connections {
		if !c.left {
			c.checkUpdate(r.History.Newest)
		}
	}
	// Record the new frame. Origin, the time of tick 0, moves if the host has rebased its clock.
	r.Origin = e.Due - r.History.Schema.TickRate.Time(frame.Tick)
	r.History.Add(frame, r.inputOnTime[:])
	r.round, r.Entities = frame.Round, len(frame.Entities)
	r.Rules.Step(frame)
	clear(r.inputOnTime[:])
	for _, messages := range r.messages {
		messages.expect(frame, now)
	}
	// Run each connection's checks for this tick. A closed connection only finishes its waiting frames.
	for _, c := range r.connections {
		if r.rebased {
			c.clock.rebase(frame.Tick)
		}
		if c.client != nil && !c.left {
			c.checkPaths()
			c.checkWorldLevel(frame)
			c.checkStepsRepeat(frame)
			c.expectEvents(frame)
		}
		if !c.left {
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
	// Once the connection's client is known, use the client's open findings, which outlast a reconnect.
	findings := &c.findings
	if c.client != nil {
		findings = &c.client.findings
	}
	// A wrong value justifies the client's next resync request.
	if f.isRootCause() {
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
	// Later findings of the class are only counted, which bounds memory.
	if m.outcome.Counts[f.Class] > maxKeptFindings {
		return
	}
	f.Messages, f.log = c.notesAbout(f), &c.log
	m.outcome.Findings = append(m.outcome.Findings, f)
	if m.found != nil {
		m.found(f)
	}
}

// refreshNotes fills in the results of the messages that findings list as in flight. It must run before the sent logs
// drop those messages.
func (m *Monitor) refreshNotes() {
	for _, f := range m.outcome.Findings {
		f.log.refresh(f.Messages)
	}
}

// Finish checks the rendered frames that are still waiting, and returns everything that was found.
func (m *Monitor) Finish() *Outcome {
	for _, client := range m.clients {
		client.finish()
	}
	m.refreshNotes()
	// Root causes come first, and otherwise the earlier finding.
	slices.SortStableFunc(m.outcome.Findings, func(a, b *Finding) int {
		switch {
		case a.isRootCause() == b.isRootCause():
			return cmp.Compare(a.Tick, b.Tick)
		case a.isRootCause():
			return -1
		default:
			return 1
		}
	})
	m.outcome.NotExercised = m.reached.missing()
	return &m.outcome
}

// FaultsEnded records that the last injected fault has ended, and starts timing the clients' recovery.
func (m *Monitor) FaultsEnded() {
	m.faultsEnded = true
	m.faultsEndedAt = m.now()
	for _, rooms := range m.rooms {
		for _, r := range rooms {
			r.firstTickAfterFaults = r.History.Newest + 1
		}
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

// Observe must be called with each of the client's events, and passes them to the checks of its current connection. A
// snapshot for a new replica (the client's copy of the world) starts a new connection. Other messages for any replica
// but the current one are ignored. Frames rendered with no known connection are counted as unchecked.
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
// and checks that both ends have the same settings. It finishes checking any previous connection, and reports a
// reconnect on a link that gave no reason for it.
func (c *Client) switchConnection(replica *client.Replica) {
	m, welcome := c.monitor, replica.Welcome()
	if c.current != nil {
		c.current.checkWaiting(0)
	}
	// Ideal is false for the first connection, so only a reconnect is reported.
	if c.Ideal(maxRoundTrip) {
		c.Report(NewFinding(Subject{Kind: "connection"}, "exists", true, false, "the client reconnected, although its link is steady and loses nothing"))
	}
	c.replica, c.current = replica, nil
	// Find the host's end among the connections that have no client yet. There is none if the host is not monitored.
	i := slices.IndexFunc(m.unclaimed, func(conn *connection) bool {
		return conn.welcome.Peer == welcome.Peer && conn.welcome.Host == welcome.Host
	})
	if i < 0 {
		return
	}
	c.current = m.unclaimed[i]
	m.unclaimed = slices.Delete(m.unclaimed, i, i+1)
	c.current.client = c
	onHost, onClient := c.current.welcome.Settings.Values(), welcome.Settings.Values()
	for _, setting := range protocol.SettingTable() {
		if onHost[setting.Name] != onClient[setting.Name] {
			c.current.Report(NewFinding(welcomeSubject, setting.Name, onHost[setting.Name], onClient[setting.Name], "the client's settings differ from its room's"))
		}
	}
}

// frameChecked runs after each frame is checked. It closes the findings whose problems have gone. Once the injected
// faults have ended, it also records when the client first is back to normal.
func (c *Client) frameChecked(conn *connection, frame *waitingFrame) {
	c.findings.Advance(frame.hostTick, frame.snapshot)
	m := c.monitor
	m.reached |= conn.checker.reached
	m.refreshNotes()
	if !m.faultsEnded || frame.at < m.faultsEndedAt || c.recoveredAt > 0 {
		return
	}
	if problem := c.recoveryProblem(conn, frame); problem != "" {
		c.problem = problem
	} else {
		c.recoveredAt = frame.at
	}
}

// recoveryProblem returns why a frame shows that the client is not yet back to normal after the injected faults, or ""
// if it is.
func (c *Client) recoveryProblem(conn *connection, frame *waitingFrame) string {
	firstTick := conn.room.firstTickAfterFaults
	switch {
	case frame.UpdateTick < firstTick || frame.hostTick > frame.UpdateTick+c.monitor.rate.Second():
		return "its updates are out of date"
	case frame.StreamTick < firstTick:
		return "its stream is behind"
	case !c.findings.AllHealed():
		return "its view is wrong"
	case conn.welcome.Seat != model.NoSeat && frame.lastInputTick < firstTick:
		return "its inputs are not reaching its avatar"
	default:
		return ""
	}
}

// Report records a finding from a game's own quality bounds.
func (c *Client) Report(f *Finding) {
	if c.current != nil {
		c.current.Report(f)
	}
}

// Settings returns the settings of the client's room. It must be called only while Room is not nil.
func (c *Client) Settings() *protocol.Settings { return &c.current.welcome.Settings }
