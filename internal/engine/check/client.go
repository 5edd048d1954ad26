package check

import (
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Client checks one client across all of its connections.
type Client struct {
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
	case c.monitor.ampleBandwidth && !d.untruncated:
		return "the send budget truncates its updates"
	default:
		return ""
	}
}
