package check

import (
	"time"

	"ghostfire/internal/engine/client"
	"ghostfire/internal/engine/host"
	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// inputMemory is the inputs and the uplinks to remember: longer than any that is still of use can take.
const inputMemory = 512

// inputCheck follows a player's controls into inputs, and those to the host's step.
type inputCheck struct {
	held    any
	issued  [inputMemory]client.InputIssued // by stamp
	newest  model.Tick                      // the stamp of the last one issued
	unsent  bool                            // it has not been put in a datagram, and the link has not refused one
	arrived model.Tick                      // the newest stamp that has reached the host within the repeats' reach
	used    host.InputUsed
}

// clientDatagram is one of the client's datagrams.
type clientDatagram struct {
	number int64
	sentAt time.Duration
	input  model.Tick // the newest stamp in it
	// What it acks.
	epoch protocol.Epoch
	tick  model.Tick
	seq   protocol.Seq
}

func (c *connection) issuedInput(e *client.InputIssued) {
	in := &c.inputs
	// The first input is made when the clock becomes ready, too late for anything new.
	if in.newest != 0 && e.Input != in.held {
		c.Report(NewFinding(inputSubject, "controls", "none", e.Input, "the input stamped %d is not what the player holds, which is %+v", e.Stamp, in.held))
	}
	if in.unsent {
		c.Report(NewFinding(inputSubject, "sent", "none", in.newest, "the input with that stamp was not sent, though the link had room"))
	}
	in.issued[e.Stamp%inputMemory] = *e
	in.newest, in.unsent = e.Stamp, true
	c.clock.wait -= c.clock.wait / waitDecayInputs
	c.clock.waited(e.Late)
}

// inputsArrived notes a datagram's inputs reaching the host. It repeats all that the host has yet to pass, up to a limit.
func (c *connection) inputsArrived(u *clientDatagram) {
	if !c.welcome.Settings.ClockSync || u.input-c.room.History.Newest < protocol.MaxDatagramInputs {
		c.inputs.arrived = max(c.inputs.arrived, u.input)
	}
}

// usedInput requires the host to step with the newest input that is due and has arrived.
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
		c.Report(NewFinding(inputSubject, "stamp", e.Stamp, due, "on tick %d the host used another input than the newest that was due and had arrived", e.Tick))
	case e.Stamp > c.arrivals.reissued && issued.Stamp == e.Stamp && issued.Input != e.Input:
		c.Report(NewFinding(inputSubject, "controls", e.Input, issued.Input, "on tick %d the host used something else as the input stamped %d", e.Tick, e.Stamp))
	}
}
