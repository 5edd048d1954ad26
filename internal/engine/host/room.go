package host

import (
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// maxCatchUp is how many ticks are run back to back after a stall. Beyond it
// the clock is rebased, so that no stretch of play runs unseen.
const maxCatchUp = 5

// Room is one game and its clients, on a clock of its own.
type Room struct {
	// These do not change once it is open, but for the game's settings, which only the room's goroutine then uses.
	host     *Host
	who      Source
	name     string
	game     protocol.RoomConfig
	scenario *model.Scenario
	crowd    int
	rate     model.Rate

	// The host's lock guards these. Only the room's goroutine sets the last two.
	places places
	census Counts
	ending *ending

	origin  time.Duration // the driver's time at tick 0
	tick    model.Tick
	work    time.Duration
	source  protocol.World // nil until the first peer enters
	seats   []seat
	pilots  []protocol.Player
	peers   []*Peer
	stepped Stepped
	closed  bool
}

// seat outlives its connection.
type seat struct {
	place   *place // nil while it is vacant
	name    string
	bot     bool
	peer    *Peer
	heardAt model.Tick
	missed  model.Tick // ticks that the game has gone on without the player, since heardAt
}

// ending is what the clients of a room that has ended are told.
type ending struct {
	code   protocol.CloseCode
	reason string
}

// Source returns the subject of the room's own events.
func (r *Room) Source() *Source { return &r.who }

// Closed reports whether the last client has left, so that the room needs no more calls.
func (r *Room) Closed() bool { return r.closed }

// Deadline returns when the next tick is due.
func (r *Room) Deadline() time.Duration { return r.origin + r.rate.Time(r.tick+1) }

// SetTickTime gives the time that the last tick took, which only the driver can know.
func (r *Room) SetTickTime(d time.Duration) { r.work = d }

// Advance runs the ticks that are due, and returns how many that was.
func (r *Room) Advance(now time.Duration) (ticks int) {
	if behind := r.rate.TickAt(max(0, now-r.origin)) - r.tick; behind > maxCatchUp {
		r.rebase(now - r.origin - r.rate.Time(r.tick+maxCatchUp))
	}
	for ; !r.closed && r.Deadline() <= now; ticks++ {
		r.tick++
		if r.ending == nil {
			r.guard(r.step)
		}
		r.closeIfEmpty()
	}
	return ticks
}

// Stop tells the clients that the host is going away.
func (r *Room) Stop() {
	r.end(protocol.CloseStopped, "the host has stopped")
	r.closeIfEmpty()
}

func (r *Room) observe(event protocol.Event) { r.host.config.Observe(&r.who, event) }

// start makes the game.
func (r *Room) start() {
	schema := r.host.config.Schema
	r.observe(&RoomOpened{Name: r.name, SmokeTest: r.game.SmokeTest, Scenario: r.scenario, Difficulty: r.game.Difficulty})
	r.seats = make([]seat, schema.Seats)
	r.pilots = make([]protocol.Player, schema.Seats)
	r.source = schema.NewWorld(r.game)
}

func (r *Room) rebase(skipped time.Duration) {
	r.origin += skipped
	r.observe(&ClockRebased{Skipped: skipped})
	for _, p := range r.peers {
		p.refill() // what piled up in the stall was no flood
		p.sender.Rebase(skipped)
	}
}

func (r *Room) step() {
	if life := r.host.config.Limits.MaxSmokeTest; r.game.SmokeTest && life > 0 && r.rate.Time(r.tick-r.game.Tick) > life+trialGrace {
		r.end(protocol.CloseRoomEnded, fmt.Sprintf("a smoke test may last %v on this host", life))
		return
	}
	r.retune()
	for _, p := range slices.Backward(r.peers) {
		p.step()
	}
	if err := r.stepSource(); err != nil {
		r.fail(&RoomFailed{Cause: err})
		return
	}
	r.count()
}

// retune follows the host's settings, once those have been changed.
func (r *Room) retune() {
	settings := r.host.retunedSettings()
	if settings == nil || r.game.SmokeTest {
		return
	}
	if source, heeds := r.source.Frame().World.(protocol.SettingsListener); heeds && *settings != r.game.Settings {
		source.SettingsChanged(*settings)
	}
	r.game.Settings = *settings
	for _, p := range r.peers {
		p.sender = p.sender.withSettings(*settings)
	}
}

// stepSource makes the next frame, and sends it.
func (r *Room) stepSource() error {
	schema, before := r.host.config.Schema, r.source.Frame()
	if r.tick == r.game.Tick+1 {
		if err := schema.CheckFrame(before); err != nil {
			return fmt.Errorf("the first frame: %w", err)
		}
	}
	due := before.Tick + 1
	for at := range r.pilots {
		r.pilots[at] = r.pilot(model.Seat(at), before)
	}
	r.expireSeats(before.Paused || protocol.Unattended(r.pilots))
	r.source.Step(r.pilots)
	frame := r.source.Frame()
	if frame.Tick != due {
		return fmt.Errorf("the frame of tick %d is followed by that of tick %d", due-1, frame.Tick)
	}
	if err := schema.CheckFrame(frame); err != nil {
		return fmt.Errorf("tick %d: %w", due, err)
	}
	r.stepped = Stepped{Frame: frame, Due: r.origin + r.rate.Time(r.tick)}
	r.observe(&r.stepped)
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

// clock converts the driver's time to that of the room's frames: a source may count its ticks from 0.
func (r *Room) clock(now time.Duration) time.Duration {
	return now - r.origin - r.rate.Time(r.tick-r.source.Frame().Tick)
}

// expireSeats frees the seats of players who have been away for too long.
// While the game is waiting, a person's absence counts only toward RoomHold.
func (r *Room) expireSeats(waiting bool) {
	hold := r.host.config.SeatHold
	for at := range r.seats {
		s := &r.seats[at]
		expired := r.rate.Time(r.tick-s.heardAt) > max(hold, RoomHold)
		if s.bot || !waiting {
			s.missed++
			expired = expired || r.rate.Time(s.missed) > hold
		}
		if expired && s.peer == nil {
			r.free(s)
		}
	}
}

// pilot returns who has a seat for the step after a frame.
func (r *Room) pilot(at model.Seat, frame *protocol.Frame) protocol.Player {
	s := &r.seats[at]
	pilot := protocol.Player{Name: s.name, Presence: r.presence(s), Bot: s.bot}
	if s.peer == nil {
		pilot.Input = r.host.config.Schema.IdleInput(frame.Avatars[at])
	} else {
		pilot.Input, pilot.Chat = s.peer.sender.Input(frame), s.peer.sender.takeChat()
	}
	return pilot
}

func (r *Room) presence(s *seat) model.Presence {
	switch {
	case s.place == nil:
		return model.Vacant
	case s.peer == nil, r.rate.Time(r.tick-s.heardAt) > protocol.SilenceLimit:
		return model.Away
	default:
		return model.Present
	}
}

func (r *Room) free(s *seat) {
	if s.place != nil {
		r.vacate(s.place)
		*s = seat{}
	}
}

// guard runs f, and ends the room instead of the host if it panics.
func (r *Room) guard(f func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.fail(&RoomFailed{Cause: cause, Stack: debug.Stack()})
		}
	}()
	f()
}

func (r *Room) fail(event *RoomFailed) {
	r.observe(event)
	r.end(protocol.CloseRoomEnded, "the room has failed: the host's log says why")
}

func (r *Room) end(code protocol.CloseCode, reason string) {
	r.host.mu.Lock()
	r.ending = &ending{code, reason}
	r.host.mu.Unlock()
	for _, p := range slices.Backward(r.peers) {
		p.close(code, reason)
	}
	for at := range r.seats {
		r.free(&r.seats[at])
	}
}

func (r *Room) closeIfEmpty() {
	if len(r.peers) == 0 && !r.closed && r.host.closeIfEmpty(r) {
		r.closed = true
		r.observe(&RoomClosed{})
	}
}
