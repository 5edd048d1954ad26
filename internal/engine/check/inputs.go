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
	used    model.Tick                      // the stamp of the input that the host last used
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
	inputs := &c.inputs
	// The first input is issued as soon as the clock is ready, and may predate the current controls.
	if inputs.newest != 0 && e.Input != inputs.held {
		c.Report(NewFinding(inputSubject, "controls", "none", e.Input, "the input stamped %d differs from the controls that the player holds, %+v", e.Stamp, inputs.held))
	}
	if inputs.unsent {
		c.Report(NewFinding(inputSubject, "sent", "none", inputs.newest, "the client did not send the input with this stamp, although the link had room"))
	}
	inputs.issued[e.Stamp%inputMemory] = *e
	inputs.newest, inputs.unsent = e.Stamp, true
	// A late input lets the client run further ahead of the host, for a while.
	c.clock.inputWait -= c.clock.inputWait / waitDecayInputs
	c.clock.waited(e.Late)
}

// inputsArrived records that a client datagram has reached the host. A datagram repeats the inputs for all ticks that
// the host has not simulated yet, but only up to a limit, so a datagram that is too far ahead does not count.
func (c *connection) inputsArrived(datagram *clientDatagram) {
	if !c.welcome.Settings.ClockSync || datagram.input-c.room.History.Newest < protocol.MaxDatagramInputs {
		c.inputs.arrived = max(c.inputs.arrived, datagram.input)
	}
}

// usedInput checks that the host simulated a tick with the newest input that was due and had arrived, and that the
// input is what the client issued. An input's stamp is the tick that it is meant for. It also records whether the input
// was on time, which decides whether the client's prediction must be exact.
func (c *connection) usedInput(e *host.InputUsed) {
	inputs := &c.inputs
	// The host repeats an old input when none has arrived, so note when it last had a new input.
	if e.Stamp > inputs.used {
		c.lastInputTick = e.Tick
	}
	inputs.used = e.Stamp
	if c.client != nil {
		c.client.checkInputOnTime(c, e)
	}
	if inputs.arrived <= e.Tick {
		c.room.unbufferedAt[c.welcome.Seat] = e.Tick
	}
	// Without clock sync an input is due as soon as it arrives. With clock sync it waits for its own tick.
	due := inputs.arrived
	if c.welcome.Settings.ClockSync {
		due = min(due, e.Tick)
		c.room.inputOnTime[c.welcome.Seat] = e.Stamp == e.Tick && e.Tick > c.arrivals.reissued
	}
	issued := &inputs.issued[e.Stamp%inputMemory]
	switch {
	case e.Stamp < due || c.welcome.Settings.ClockSync && e.Stamp > e.Tick:
		c.Report(NewFinding(inputSubject, "stamp", e.Stamp, due, "on tick %d the host did not use the newest input that was due and had arrived", e.Tick))
	case e.Stamp > c.arrivals.reissued && issued.Stamp == e.Stamp && issued.Input != e.Input:
		// A stamp that was issued twice is exempt, because the host may have either version.
		c.Report(NewFinding(inputSubject, "controls", e.Input, issued.Input, "on tick %d the host's copy of the input stamped %d differs from what the client issued", e.Tick, e.Stamp))
	}
}
