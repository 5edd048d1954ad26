package host

import (
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"ghostfire/snapshot"
	"ghostfire/snapshot/admission"
	"ghostfire/snapshot/text"
	"ghostfire/snapshot/unit"
)

// joinGrace keeps a player who is still loading the snapshot from showing as away.
const joinGrace = 2 * time.Second

// room is one game and its clients.
type room struct {
	host     *Host
	who      Who
	name     string
	trial    bool
	scenario *snapshot.Scenario
	settings snapshot.Settings
	crowd    int
	openedAt unit.Tick

	source  snapshot.Source
	seats   []seat
	pilots  []snapshot.Pilot
	peers   []*Peer
	stepped snapshot.Stepped
}

// seat outlives its connection.
type seat struct {
	token   string
	name    string
	peer    *Peer
	heardAt unit.Tick
}

func (s *seat) taken() bool { return s.token != "" }

func (r *room) freeSeat() unit.Seat {
	return unit.Seat(slices.IndexFunc(r.seats, func(s seat) bool { return !s.taken() }))
}

func (r *room) watchers() (n int) {
	for _, p := range r.peers {
		if p.who.Seat == unit.NoSeat {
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

func (r *room) admit(conn Conn, hello *admission.Hello, at unit.Seat, resumed bool) *Peer {
	h := r.host
	h.peers++
	p := &Peer{room: r, conn: conn, who: Who{r.who.Room, h.peers, hello.Name, at}, token: hello.Token, heardAt: h.tick}
	p.refill()
	welcome := snapshot.Welcome{Seat: at, Host: h.config.Name, Peer: h.peers, Scenario: r.scenario, Settings: r.settings}
	welcome.Program = text.Cut(h.config.Program, snapshot.MaxRemark)
	if r.trial {
		welcome.Refusal = h.refusal()
	}
	p.sender = snapshot.NewSender(h.config.Schema, welcome, conn, func(e snapshot.Event) { h.config.Observe(&p.who, e) })
	if i := slices.IndexFunc(r.peers, func(old *Peer) bool { return sameToken(old.token, p.token) }); i >= 0 {
		r.peers[i].close(admission.Superseded, "another connection has taken over this seat")
	}
	if at != unit.NoSeat {
		r.seats[at] = seat{token: hello.Token, name: hello.Name, peer: p, heardAt: h.tick + h.rate.TickAt(joinGrace)}
	}
	r.peers = append(r.peers, p)
	h.config.Observe(&p.who, &snapshot.Joined{Welcome: welcome, Resumed: resumed})
	return p
}

func (r *room) step() {
	h := r.host
	if life := h.config.Limits.TrialLife; r.trial && life > 0 && r.host.rate.Time(h.tick-r.openedAt) > life+trialGrace {
		r.end(admission.RoomEnded, fmt.Sprintf("a smoke test may last %v on this host", life))
		return
	}
	for _, p := range slices.Backward(r.peers) {
		p.step()
	}
	if err := r.stepSource(); err != nil {
		r.fail(&snapshot.RoomFailed{Cause: err})
	}
}

// stepSource makes the next frame, and sends it.
func (r *room) stepSource() error {
	h, before := r.host, r.source.Frame()
	if h.tick == r.openedAt+1 {
		if err := h.config.Schema.CheckFrame(before); err != nil {
			return fmt.Errorf("the first frame: %w", err)
		}
	}
	due := before.Tick + 1
	for at := range r.pilots {
		r.pilots[at] = r.pilot(unit.Seat(at), before)
	}
	before.Kills, before.Events = before.Kills[:0], before.Events[:0]
	r.source.Step(r.pilots)
	frame := r.source.Frame()
	if frame.Tick != due {
		return fmt.Errorf("the frame of tick %d is followed by that of tick %d", due-1, frame.Tick)
	}
	if err := h.config.Schema.CheckFrame(frame); err != nil {
		return fmt.Errorf("tick %d: %w", due, err)
	}
	r.stepped = snapshot.Stepped{Frame: frame, Due: h.origin + h.rate.Time(h.tick)}
	h.config.Observe(&r.who, &r.stepped)
	for _, p := range r.peers {
		if err := p.sender.Step(frame); err != nil {
			return err
		}
	}
	return nil
}

// Sources yields what each room steps.
func (h *Host) Sources(yield func(snapshot.Source) bool) {
	for _, r := range h.rooms {
		if !yield(r.source) {
			return
		}
	}
}

// clock converts the driver's time to that of the room's frames: a source may count its ticks from 0.
func (r *room) clock(now time.Duration) time.Duration {
	return now - r.host.origin - r.host.rate.Time(r.host.tick-r.source.Frame().Tick)
}

// pilot returns who has a seat for the step after a frame.
func (r *room) pilot(at unit.Seat, frame *snapshot.Frame) snapshot.Pilot {
	s, schema := &r.seats[at], r.host.config.Schema
	silence := r.host.rate.Time(r.host.tick - s.heardAt)
	if s.taken() && s.peer == nil && silence > r.host.config.SeatHold {
		*s = seat{}
	}
	pilot := snapshot.Pilot{Name: s.name, Presence: snapshot.Present}
	switch {
	case !s.taken():
		pilot.Presence = snapshot.Vacant
	case s.peer == nil, silence > snapshot.Silence:
		pilot.Presence = snapshot.Away
	}
	if s.peer == nil {
		pilot.Input = schema.IdleInput(frame.Avatars[at])
	} else {
		pilot.Input = s.peer.sender.Input(frame)
	}
	return pilot
}

// guard runs f, and ends the room instead of the host if it panics.
func (r *room) guard(f func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.fail(&snapshot.RoomFailed{Cause: cause, Stack: debug.Stack()})
		}
	}()
	f()
}

func (r *room) fail(event *snapshot.RoomFailed) {
	r.host.config.Observe(&r.who, event)
	r.end(admission.RoomEnded, "the room has failed: the host's log says why")
}

func (r *room) end(code admission.Code, reason string) {
	for _, p := range slices.Backward(r.peers) {
		p.close(code, reason)
	}
	clear(r.seats)
}

func (r *room) closeIfEmpty() bool {
	if r.clients() > 0 {
		return false
	}
	r.host.config.Observe(&r.who, &snapshot.RoomClosed{})
	return true
}
