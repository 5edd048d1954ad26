package host

import (
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// maxCatchUp is the most ticks that are run back to back after a stall. After a longer stall the room skips the lost
// time, so that the game does not run ahead without the players seeing it.
const maxCatchUp = 5

// Room is one world and its clients. Each room has its own tick clock.
type Room struct {
	// These fields are constant once the room is open, except config.Settings, which only the room's goroutine then
	// uses.
	host        *Host
	who         Source
	name        string
	config      protocol.RoomConfig
	scenario    *model.Scenario
	maxEntities int // an estimate, for the load limit
	rate        model.Rate

	// The host's lock guards these fields. Only the room's goroutine writes counts and endReason.
	slots     slotList
	counts    Counts
	endReason *closeReason // nil while the room is running

	origin   time.Duration // the driver's time at tick 0
	tick     model.Tick
	tickTime time.Duration  // how long the last tick took
	world    protocol.World // nil until the first peer enters
	seats    []seat
	players  []protocol.Player
	peers    []*Peer
	stepped  Stepped
	closed   bool

	sessions    []*session
	undelivered []protocol.GameMessage // for the world's next step
}

// seat is the state of one player's seat. It outlives the player's connection.
type seat struct {
	slot    *slot // nil while the seat is vacant
	name    string
	bot     bool
	peer    *Peer // nil while the player is disconnected
	heardAt model.Tick
	missed  model.Tick // how many ticks the game has run since heardAt, not counting pauses
}

// closeReason is what clients are told when their room has ended.
type closeReason struct {
	code   protocol.CloseCode
	reason string
}

// Source returns the source of events that concern the room itself.
func (r *Room) Source() *Source { return &r.who }

// Closed reports whether the room has closed. The driver can then forget it.
func (r *Room) Closed() bool { return r.closed }

// Deadline returns when the next tick is due.
func (r *Room) Deadline() time.Duration { return r.origin + r.rate.Time(r.tick+1) }

// SetTickTime records how long the last tick took, for clients to display. The driver must measure it, because the
// room has no clock.
func (r *Room) SetTickTime(d time.Duration) { r.tickTime = d }

// Advance runs the ticks that are due, and returns how many it ran. If more than maxCatchUp ticks are due, it skips
// the rest of the lost time.
func (r *Room) Advance(now time.Duration) (ticks int) {
	if ticksBehind := r.rate.TickAt(max(0, now-r.origin)) - r.tick; ticksBehind > maxCatchUp {
		r.rebase(now - r.origin - r.rate.Time(r.tick+maxCatchUp))
	}
	for ; !r.closed && r.Deadline() <= now; ticks++ {
		r.tick++
		if r.endReason == nil {
			r.recovering(r.step)
		}
		r.closeIfEmpty()
	}
	return ticks
}

// Stop ends the room, and tells its clients that the host has stopped.
func (r *Room) Stop() {
	r.end(protocol.CloseStopped, "the host has stopped")
	r.closeIfEmpty()
}

func (r *Room) observe(event protocol.Event) { r.host.config.Observe(&r.who, event) }

// createWorld reports that the room has opened, and creates its seats and its world.
func (r *Room) createWorld() {
	schema := r.host.config.Schema
	r.observe(&RoomOpened{Name: r.name, SmokeTest: r.config.SmokeTest, Scenario: r.scenario, Difficulty: r.config.Difficulty})
	r.seats = make([]seat, schema.Seats)
	r.players = make([]protocol.Player, schema.Seats)
	r.world = schema.NewWorld(r.config)
}

// rebase moves the room's clock so that it skips time lost in a stall.
func (r *Room) rebase(skipped time.Duration) {
	r.origin += skipped
	r.observe(&ClockRebased{Skipped: skipped})
	for _, p := range r.peers {
		p.refillTokens() // messages that queued up during the stall must not count as a flood
		p.sender.Rebase(skipped)
	}
}

// step runs one tick. It ends the room if a smoke test has run out of time or if the world's frame is invalid.
func (r *Room) step() {
	if lifetime := r.host.config.Limits.MaxSmokeTest; r.config.SmokeTest && lifetime > 0 && r.rate.Time(r.tick-r.config.Tick) > lifetime+smokeTestGrace {
		r.end(protocol.CloseRoomEnded, fmt.Sprintf("a smoke test may last %v on this host", lifetime))
		return
	}
	r.applyProfileChange()
	for _, p := range slices.Backward(r.peers) { // backward, because a step can remove the peer
		p.step()
	}
	if err := r.stepWorld(); err != nil {
		r.fail(&RoomFailed{Cause: err})
		return
	}
	r.updateCounts()
}

// applyProfileChange passes the settings from [Host.SetProfile] to the world and to each sender. Smoke tests keep
// their own settings.
func (r *Room) applyProfileChange() {
	settings := r.host.changedSettings()
	if settings == nil || r.config.SmokeTest {
		return
	}
	if listener, ok := r.world.Frame().World.(protocol.SettingsListener); ok && *settings != r.config.Settings {
		listener.SettingsChanged(*settings)
	}
	r.config.Settings = *settings
	for _, p := range r.peers {
		p.sender = p.sender.withSettings(*settings)
	}
}

// stepWorld steps the world with the players' inputs, validates the new frame, and sends it to every client.
func (r *Room) stepWorld() error {
	schema, before := r.host.config.Schema, r.world.Frame()
	if r.tick == r.config.Tick+1 { // no step has checked the frame that the world started with
		if err := schema.CheckFrame(before); err != nil {
			return fmt.Errorf("the first frame: %w", err)
		}
	}
	nextTick := before.Tick + 1
	// Collect each seat's input, and free the seats of players who have been away for too long.
	for index := range r.players {
		r.players[index] = r.player(model.Seat(index), before)
	}
	r.expireSeats(before.Paused || protocol.Unattended(r.players))
	before.Undelivered, r.undelivered = r.undelivered, nil
	r.world.Step(r.players)
	frame := r.world.Frame()
	// The frame comes from the game's code, so validate it before it is sent.
	if frame.Tick != nextTick {
		return fmt.Errorf("Frame.Tick is %d, but must be %d: a world must not change it", frame.Tick, nextTick)
	}
	if err := schema.CheckFrame(frame); err != nil {
		return fmt.Errorf("tick %d: %w", nextTick, err)
	}
	r.stepped = Stepped{Frame: frame, Due: r.origin + r.rate.Time(r.tick)}
	r.observe(&r.stepped)
	r.postMessages(frame)
	// Every avatar's next steps must be in the frame before the frame is sent to anyone.
	for _, p := range r.peers {
		p.sender.relayInputs(frame)
	}
	for _, p := range r.peers {
		if err := p.sender.Step(frame); err != nil {
			return err
		}
	}
	return nil
}

// frameTime converts a time on the driver's clock to the time since tick 0 of the world's frames. A world may number
// its ticks differently from the room.
func (r *Room) frameTime(now time.Duration) time.Duration {
	return now - r.origin - r.rate.Time(r.tick-r.world.Frame().Tick)
}

// expireSeats frees the seats of disconnected players who have been away for too long. A seat is held for SeatHold
// of running game time. While the game is idle, because it is paused or everyone is away, that timer runs only for bots,
// and people have until RoomHold.
func (r *Room) expireSeats(gameIdle bool) {
	seatHold := r.host.config.SeatHold
	for index := range r.seats {
		s := &r.seats[index]
		// The first limit is on all the time since the player was heard from.
		expired := r.rate.Time(r.tick-s.heardAt) > max(seatHold, RoomHold)
		// The second limit is on missed, the ticks that count toward SeatHold.
		if s.bot || !gameIdle {
			s.missed++
			expired = expired || r.rate.Time(s.missed) > seatHold
		}
		if expired && s.peer == nil {
			r.freeSeat(s)
		}
	}
}

// player returns a seat's state for the tick after a frame. It consumes the player's input and messages.
func (r *Room) player(index model.Seat, frame *protocol.Frame) protocol.Player {
	s := &r.seats[index]
	player := protocol.Player{Name: s.name, Presence: r.presence(s), Bot: s.bot}
	if s.peer == nil {
		player.Input = r.host.config.Schema.IdleInput(frame.Avatars[index])
	} else {
		sender := s.peer.sender
		player.Input = sender.Input(frame)
		player.Messages = sender.takeMessages(frame.Tick)
	}
	return player
}

// presence returns whether a seat is vacant, or its player is present or away.
func (r *Room) presence(s *seat) model.Presence {
	switch {
	case s.slot == nil:
		return model.Vacant
	case s.peer == nil, r.rate.Time(r.tick-s.heardAt) > protocol.SilenceLimit:
		return model.Away
	default:
		return model.Present
	}
}

// freeSeat makes a seat vacant, so that another player can take it. It does nothing if the seat is already vacant.
func (r *Room) freeSeat(s *seat) {
	if s.slot != nil {
		r.releaseSlot(s.slot)
		*s = seat{}
	}
}

// recovering calls f. If f panics, it ends this room and lets the host continue.
func (r *Room) recovering(f func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.fail(&RoomFailed{Cause: cause, Stack: debug.Stack()})
		}
	}()
	f()
}

// fail reports a failure and ends the room.
func (r *Room) fail(event *RoomFailed) {
	r.observe(event)
	r.end(protocol.CloseRoomEnded, "the room has failed: see the host's log for the cause")
}

// end disconnects every client and frees every seat. The room then accepts nobody.
func (r *Room) end(code protocol.CloseCode, reason string) {
	r.host.mu.Lock()
	r.endReason = &closeReason{code, reason}
	r.host.mu.Unlock()
	for _, p := range slices.Backward(r.peers) {
		p.close(code, reason)
	}
	for index := range r.seats {
		r.freeSeat(&r.seats[index])
	}
}

// closeIfEmpty closes the room if no client is connected, is about to enter, or has a seat held.
func (r *Room) closeIfEmpty() {
	if len(r.peers) == 0 && !r.closed && r.host.removeIfEmpty(r) {
		r.closed = true
		r.observe(&RoomClosed{})
	}
}

// updateCounts recounts the room's clients and entities. If the counts have changed, it stores them under the host's
// lock, because other goroutines read them.
func (r *Room) updateCounts() {
	var counts Counts
	if r.world != nil {
		counts.Entities = len(r.world.Frame().Entities)
	}
	for _, p := range r.peers {
		if p.who.Seat == model.NoSeat {
			counts.Watchers++
		}
	}
	for i := range r.seats {
		switch r.presence(&r.seats[i]) {
		case model.Present:
			counts.Players++
		case model.Away:
			counts.HeldSeats++
		}
	}
	if counts == r.counts {
		return
	}
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	r.counts = counts
}
