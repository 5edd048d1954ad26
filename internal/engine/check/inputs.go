package check

import (
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// inputMemory is how many inputs and client datagrams are remembered. Anything older is too late for the host to use.
const inputMemory = 512

// inputCheck follows a player's input from the controls, through the client's datagrams, to the host's simulation.
type inputCheck struct {
	held    any
	issued  [inputMemory]client.InputIssued // a ring, indexed by stamp
	newest  model.Tick                      // the stamp of the last input issued
	unsent  bool                            // the last input has not been sent, and the send budget has not refused it
	arrived model.Tick                      // the newest stamp that has reached the host with no earlier input missing
	used    host.InputUsed
}

// clientDatagram describes a datagram that the client sent.
type clientDatagram struct {
	number int64
	sentAt time.Duration
	input  model.Tick // the stamp of its newest input
	// The newest update that the datagram acks.
	epoch protocol.Epoch
	tick  model.Tick
	seq   protocol.Seq
}

// issuedInput checks that a new input matches the controls that the player holds, and that the previous input was
// sent.
func (c *connection) issuedInput(e *client.InputIssued) {
	in := &c.inputs
	// The first input is issued as soon as the clock is ready, and may predate the current controls.
	if in.newest != 0 && e.Input != in.held {
		c.Report(NewFinding(inputSubject, "controls", "none", e.Input, "the input stamped %d differs from the controls that the player holds, %+v", e.Stamp, in.held))
	}
	if in.unsent {
		c.Report(NewFinding(inputSubject, "sent", "none", in.newest, "the client did not send the input with this stamp, although the link had room"))
	}
	in.issued[e.Stamp%inputMemory] = *e
	in.newest, in.unsent = e.Stamp, true
	c.clock.wait -= c.clock.wait / waitDecayInputs
	c.clock.waited(e.Late)
}

// inputsArrived records that a client datagram has reached the host. A datagram repeats the inputs for all ticks that
// the host has not simulated yet, but only up to a limit, so a datagram that is too far ahead does not count.
func (c *connection) inputsArrived(u *clientDatagram) {
	if !c.welcome.Settings.ClockSync || u.input-c.room.History.Newest < protocol.MaxDatagramInputs {
		c.inputs.arrived = max(c.inputs.arrived, u.input)
	}
}

// usedInput checks that the host simulated a tick with the newest input that was due and had arrived.
func (c *connection) usedInput(e *host.InputUsed) {
	in := &c.inputs
	if e.Stamp > in.used.Stamp {
		c.lastInputTick = e.Tick
	}
	in.used = *e
	due := in.arrived
	if c.welcome.Settings.ClockSync {
		due = min(due, e.Tick)
		c.room.inputOnTime[c.welcome.Seat] = e.Stamp == e.Tick && e.Tick > c.arrivals.reissued
	}
	issued := &in.issued[e.Stamp%inputMemory]
	switch {
	case e.Stamp < due || c.welcome.Settings.ClockSync && e.Stamp > e.Tick:
		c.Report(NewFinding(inputSubject, "stamp", e.Stamp, due, "on tick %d the host did not use the newest input that was due and had arrived", e.Tick))
	case e.Stamp > c.arrivals.reissued && issued.Stamp == e.Stamp && issued.Input != e.Input:
		c.Report(NewFinding(inputSubject, "controls", e.Input, issued.Input, "on tick %d the host's copy of the input stamped %d differs from what the client issued", e.Tick, e.Stamp))
	}
}
