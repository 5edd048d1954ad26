package host

import (
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
	"ghostfire/world"
	"ghostfire/world/bot"
)

// joinGrace keeps a player who is still loading the snapshot from showing as away.
const joinGrace = 2 * world.Second

// room is one game and its clients.
type room struct {
	host     *Host
	who      Who
	name     string
	trial    bool
	scenario world.Scenario
	settings snapshot.Settings
	crowd    int
	openedAt world.Tick

	source  Source
	seats   [world.Seats]seat
	peers   []*Peer
	view    world.View // for the bots
	stepped Stepped
}

// seat outlives its connection. While nobody has it, a bot flies the ship.
type seat struct {
	token   string
	name    string
	peer    *Peer
	heardAt world.Tick
	bot     bot.Bot
}

func (s *seat) taken() bool { return s.token != "" }

func (r *room) freeSeat() world.Seat {
	return world.Seat(slices.IndexFunc(r.seats[:], func(s seat) bool { return !s.taken() }))
}

func (r *room) watchers() (n int) {
	for _, p := range r.peers {
		if p.who.Seat == world.NoSeat {
			n++
		}
	}
	return n
}

// clients counts the watchers and the seats that are taken, held ones included.
func (r *room) clients() int {
	n := r.watchers()
	for i := range r.seats {
		if r.seats[i].taken() {
			n++
		}
	}
	return n
}

func (r *room) admit(line Line, hello *admission.Hello, at world.Seat, resumed bool) *Peer {
	h := r.host
	h.peers++
	p := &Peer{room: r, line: line, who: Who{r.who.Room, h.peers, hello.Name, at}, token: hello.Token, heardAt: h.tick}
	p.refill()
	welcome := snapshot.Welcome{Seat: at, Host: h.config.Name, Peer: h.peers, Scenario: r.scenario, Settings: r.settings, Program: remark(h.config.Program)}
	if r.trial {
		welcome.Refusal = h.refusal()
	}
	p.sender = snapshot.NewSender(welcome, line, func(e snapshot.Event) { h.config.Observe(&p.who, e) })
	if i := slices.IndexFunc(r.peers, func(old *Peer) bool { return sameToken(old.token, p.token) }); i >= 0 {
		r.peers[i].close(admission.Superseded, "another connection has taken over this seat")
	}
	if at != world.NoSeat {
		r.seats[at] = seat{token: hello.Token, name: hello.Name, peer: p, heardAt: h.tick + joinGrace}
	}
	r.peers = append(r.peers, p)
	h.config.Observe(&p.who, &Joined{welcome, resumed})
	return p
}

func (r *room) step() {
	h := r.host
	if life := h.config.Limits.TrialLife; r.trial && life > 0 && world.Clock.Time(h.tick-r.openedAt) > life+trialGrace {
		r.end(admission.RoomEnded, fmt.Sprintf("a smoke test may last %v on this host", life))
		return
	}
	for _, p := range slices.Backward(r.peers) {
		p.step()
	}
	var inputs [world.Seats]world.Input
	for at := range world.Seat(world.Seats) {
		inputs[at] = r.input(at)
	}
	r.source.Step(inputs)
	r.stepped = Stepped{r.source.Frame(), h.origin + world.Clock.Time(h.tick)}
	h.config.Observe(&r.who, &r.stepped)
	for _, p := range r.peers {
		if err := p.sender.Step(r.stepped.Frame); err != nil {
			r.fail(&RoomFailed{Cause: err})
			return
		}
	}
}

// Sources yields what each room steps.
func (h *Host) Sources(yield func(Source) bool) {
	for _, r := range h.rooms {
		if !yield(r.source) {
			return
		}
	}
}

// clock converts the driver's time to that of the room's frames: a trace counts its ticks from 0.
func (r *room) clock(now time.Duration) time.Duration {
	return now - r.host.origin - world.Clock.Time(r.host.tick-r.source.Frame().Tick)
}

// input tells the game who has a seat, and returns that pilot's input.
func (r *room) input(at world.Seat) world.Input {
	s, frame := &r.seats[at], r.source.Frame()
	silence := world.Clock.Time(r.host.tick - s.heardAt)
	if s.taken() && s.peer == nil && silence > r.host.config.SeatHold {
		*s = seat{}
	}
	idle := world.Input{Presses: frame.Ships[at].Presses}
	switch {
	case !s.taken():
		r.source.SetPilot(at, world.Pilot{Name: "bot", Presence: world.Vacant})
		if !frame.Ships[at].Flying {
			return idle
		}
		frame.View(at, &r.view)
		return idle.With(s.bot.Steer(&r.view))
	case s.peer == nil:
		r.source.SetPilot(at, world.Pilot{Name: s.name, Presence: world.Away})
		return idle
	case silence > snapshot.Silence:
		r.source.SetPilot(at, world.Pilot{Name: s.name, Presence: world.Away})
	default:
		r.source.SetPilot(at, world.Pilot{Name: s.name, Presence: world.Present})
	}
	return s.peer.sender.Input(frame)
}

// guard runs f, and ends the room instead of the host if it panics.
func (r *room) guard(f func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.fail(&RoomFailed{cause, debug.Stack()})
		}
	}()
	f()
}

func (r *room) fail(event *RoomFailed) {
	r.host.config.Observe(&r.who, event)
	r.end(admission.RoomEnded, "the room has failed: the host's log says why")
}

func (r *room) end(code admission.Code, reason string) {
	for _, p := range slices.Backward(r.peers) {
		p.close(code, reason)
	}
	r.seats = [world.Seats]seat{}
}

func (r *room) closeIfEmpty() bool {
	if r.clients() > 0 {
		return false
	}
	r.host.config.Observe(&r.who, &RoomClosed{})
	return true
}
