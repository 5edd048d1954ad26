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
	auditor *Monitor
	name    string
	replica *client.Replica
	current *connection
	docket  OpenFindings
	// The frames that it has drawn, and those of them on a connection that the host is not known to have.
	frames, strayFrames int

	wholeAt time.Duration // when it was first whole after the faults, or 0
	lacks   string        // until then
}

// Client adds a client.
func (a *Monitor) Client(name string) *Client {
	c := &Client{auditor: a, name: name}
	a.clients = append(a.clients, c)
	return c
}

// Observe takes one of the client's events.
func (c *Client) Observe(event protocol.Event) {
	switch e := event.(type) {
	case *client.Received:
		if e.Replica != c.replica && e.IsSnapshot() {
			c.adopt(e.Replica)
		}
		if e.Replica != c.replica {
			return
		}
	case *client.Rendered:
		c.frames++
		if c.current == nil {
			c.strayFrames++
		}
	}
	if c.current != nil {
		c.current.take(event)
	}
}

// finish judges what is still waiting. A client that could mostly not be judged must not pass for that.
func (c *Client) finish() {
	if c.current != nil {
		c.current.judge(0)
	}
	if 2*c.strayFrames > c.frames {
		f := NewFinding(theWelcome, "peer", "one of its connections", "another", "%d of its %d frames could not be judged", c.strayFrames, c.frames)
		c.auditor.file(&connection{name: c.name, client: c}, f)
	}
}

// Room returns the client's, or nil if its host is not the auditor's.
func (c *Client) Room() *Room {
	if c.current == nil {
		return nil
	}
	return c.current.room
}

// adopt follows the client to a connection that has just had its first snapshot.
func (c *Client) adopt(replica *client.Replica) {
	a, welcome := c.auditor, replica.Welcome()
	if c.current != nil {
		c.current.judge(0)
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
			c.current.File(NewFinding(theWelcome, row.Name, given[row.Name], taken[row.Name], "the client plays with other settings than its room's"))
		}
	}
}

// judged closes the books on one picture.
func (c *Client) judged(from *connection, d *drawing) {
	c.docket.Advance(d.present, d.snapshot)
	a := c.auditor
	if len(a.unsettled) > 0 {
		a.settleNotes()
	}
	if !a.calm || d.at < a.calmAt || c.wholeAt > 0 {
		return
	}
	if lacks := c.lacking(from, d); lacks != "" {
		c.lacks = lacks
	} else {
		c.wholeAt = d.at
	}
}

// lacking says why a client is not whole, or returns nothing.
func (c *Client) lacking(from *connection, d *drawing) string {
	calm := from.room.calmTick
	switch {
	case d.Newest < calm || d.present > d.Newest+c.auditor.rate.Second():
		return "its updates are old"
	case d.Stream < calm:
		return "its stream is behind"
	case !c.docket.Clear():
		return "its picture is wrong"
	case from.welcome.Seat != model.NoSeat && d.steering < calm:
		return "its inputs do not steer its avatar"
	case c.auditor.roomy && !d.unthinned:
		return "the send budget thins its updates"
	default:
		return ""
	}
}
