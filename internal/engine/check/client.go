package check

import (
	"slices"
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// Client audits one client, through all of its connections.
type Client struct {
	monitor  *Monitor
	name     string
	replica  *client.Replica
	current  *connection
	findings OpenFindings
	// The frames that it has drawn, and those of them on a connection that the host is not known to have.
	frames, uncheckedFrames int

	recoveredAt time.Duration // when it was first whole after the faults, or 0
	problem     string        // until then
}

// AddClient adds a client.
func (a *Monitor) AddClient(name string) *Client {
	c := &Client{monitor: a, name: name}
	a.clients = append(a.clients, c)
	return c
}

// Observe takes one of the client's events.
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

// finish judges what is still waiting. A client that could mostly not be judged must not pass for that.
func (c *Client) finish() {
	if c.current != nil {
		c.current.checkWaiting(0)
	}
	if 2*c.uncheckedFrames > c.frames {
		f := NewFinding(welcomeSubject, "peer", "one of its connections", "another", "%d of its %d frames could not be judged", c.uncheckedFrames, c.frames)
		c.monitor.record(&connection{name: c.name, client: c}, f)
	}
}

// Room returns the client's, or nil if its host is not the auditor's.
func (c *Client) Room() *Room {
	if c.current == nil {
		return nil
	}
	return c.current.room
}

// switchConnection follows the client to a connection that has just had its first snapshot.
func (c *Client) switchConnection(replica *client.Replica) {
	a, welcome := c.monitor, replica.Welcome()
	if c.current != nil {
		c.current.checkWaiting(0)
	}
	c.replica, c.current = replica, nil
	i := slices.IndexFunc(a.unclaimed, func(n *connection) bool { return n.welcome.Peer == welcome.Peer && n.welcome.Host == welcome.Host })
	if i < 0 {
		return
	}
	c.current = a.unclaimed[i]
	a.unclaimed = slices.Delete(a.unclaimed, i, i+1)
	c.current.client = c
	given, taken := c.current.welcome.Settings.Values(), welcome.Settings.Values()
	for _, row := range protocol.SettingTable() {
		if given[row.Name] != taken[row.Name] {
			c.current.Report(NewFinding(welcomeSubject, row.Name, given[row.Name], taken[row.Name], "the client plays with other settings than its room's"))
		}
	}
}

// frameChecked closes the books on one picture.
func (c *Client) frameChecked(from *connection, d *waitingFrame) {
	c.findings.Advance(d.hostTick, d.snapshot)
	a := c.monitor
	if len(a.pending) > 0 {
		a.refreshNotes()
	}
	if !a.faultsEnded || d.at < a.faultsEndedAt || c.recoveredAt > 0 {
		return
	}
	if lacks := c.recoveryProblem(from, d); lacks != "" {
		c.problem = lacks
	} else {
		c.recoveredAt = d.at
	}
}

// recoveryProblem says why a client is not whole, or returns nothing.
func (c *Client) recoveryProblem(from *connection, d *waitingFrame) string {
	calm := from.room.firstTickAfterFaults
	switch {
	case d.UpdateTick < calm || d.hostTick > d.UpdateTick+c.monitor.rate.Second():
		return "its updates are old"
	case d.StreamTick < calm:
		return "its stream is behind"
	case !c.findings.AllHealed():
		return "its picture is wrong"
	case from.welcome.Seat != model.NoSeat && d.lastInputTick < calm:
		return "its inputs do not steer its avatar"
	case c.monitor.ampleBandwidth && !d.untruncated:
		return "the send budget thins its updates"
	default:
		return ""
	}
}
