package shooter

import (
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
	"ghostfire/world/bot"
)

const (
	// volleyLifetime is the longest that a volley can matter.
	volleyLifetime = 8 * world.Second
	// CosmeticLifetime is how long a laser or a ship's shot is worth showing.
	CosmeticLifetime = world.Second
)

// World is what a room steps: a game or a trace.
type World interface {
	Frame() *world.Frame
	Step([world.Seats]world.Input)
	SetPlayer(world.Seat, world.Player)
}

// hostWorld gives the engine a world's frames. While nobody has a seat, a bot flies the ship.
type hostWorld struct {
	world World
	// announceEarly says that volleys are announced when their wind-up starts, and not when they are fired.
	announceEarly bool
	lastAnnounced world.VolleyID
	bots          [world.Seats]bot.Bot
	botInputs     [world.Seats]world.Input // by the bots
	botView       world.View               // for the bots
}

// Frame returns the shooter's own frame, for its checks and its recorder.
func (s *hostWorld) Frame() *world.Frame { return s.world.Frame() }

func (s *hostWorld) Step(frame *engineFrame, pilots []snapshot.Player[world.Input]) {
	var inputs [world.Seats]world.Input
	for seat := range world.Seat(world.Seats) {
		inputs[seat] = s.input(seat, &pilots[seat])
	}
	if game, ok := s.world.(*world.Game); ok {
		game.SetUnattended(frame.Unattended)
	}
	s.world.Step(inputs)
	s.publish(frame)
}

func (s *hostWorld) input(seat world.Seat, pilot *snapshot.Player[world.Input]) world.Input {
	input := pilot.Input
	if pilot.Presence != model.Vacant {
		presence := world.Present
		if pilot.Presence == model.Away {
			presence = world.Away
		}
		s.world.SetPlayer(seat, world.Player{Name: pilot.Name, Presence: presence})
		if game, ok := s.world.(*world.Game); ok && pilot.Chat != "" {
			game.Say(seat, pilot.Chat)
		}
		return input
	}
	s.world.SetPlayer(seat, world.Player{Name: "bot", Presence: world.Vacant})
	return s.botInput(seat, input)
}

// botInput lets the host's bot fly a seat. It is always ready without saying so, and leaves a pause to the players.
func (s *hostWorld) botInput(seat world.Seat, idle world.Input) world.Input {
	frame, held := s.world.Frame(), &s.botInputs[seat]
	held.Presses = idle.Presses
	ship := &frame.Ships[seat]
	if (ship.Active() || frame.Round.State == world.Picking) && s.bots[seat].Due(ship, *held, world.FracTick(frame.Tick)) {
		frame.View(seat, &s.botView)
		*held = s.bots[seat].Play(&s.botView, *held)
	}
	return *held
}

func (s *hostWorld) SettingsChanged(settings protocol.Settings) {
	s.announceEarly = settings.ReliableEvents
}

// RunDebugCommand passes one on, if the world is a game.
func (s *hostWorld) RunDebugCommand(name string) {
	if game, ok := s.world.(*world.Game); ok {
		game.QueueDebugCommand(name)
	}
}

func (s *hostWorld) publish(to *engineFrame) {
	f := s.world.Frame()
	to.Tick, to.Round = f.Tick, int(f.Round.Number)
	to.Global, to.Paused = f.Round, f.Round.State == world.Paused
	to.Entities, to.Kills = convertEntities(f, to.Entities), f.Kills
	copy(to.Avatars, f.Ships[:])
	events := to.Events
	for i := range f.Volleys {
		if v := &f.Volleys[i]; s.announcesNow(v, f.Tick) {
			events = append(events, volleyEvent(v, f.Tick))
		}
	}
	s.lastAnnounced = f.LastVolley
	for _, r := range f.Removals {
		v := f.Volley(r.Volley)
		events = append(events, snapshot.Event{
			Value: bulletMask(r.Bullets), Projectile: model.ProjectileID(r.Volley),
			Expires: f.Tick + volleyLifetime, Urgent: v != nil && !v.Pattern.Friendly(),
		})
	}
	for _, laser := range f.Lasers {
		events = append(events, snapshot.Event{Value: laser, Expires: f.Tick + CosmeticLifetime})
	}
	to.Events = events
}

func (s *hostWorld) announcesNow(v *world.Volley, now world.Tick) bool {
	if s.announceEarly {
		return v.ID > s.lastAnnounced
	}
	return v.Fired == now || v.Fired < now && v.ID > s.lastAnnounced // one that a pause has held
}

// ToEngineFrame fills the engine's frame from a recorded frame, for the checker.
func ToEngineFrame(f *world.Frame, to *protocol.Frame) *protocol.Frame {
	to.Tick, to.Round = f.Tick, int(f.Round.Number)
	to.Global, to.World = f.Round, recordedWorld{f}
	to.Entities, to.Kills = convertEntities(f, to.Entities), f.Kills
	to.Avatars = append(to.Avatars[:0], f.Ships[0], f.Ships[1])
	return to
}

// recordedWorld stands in for the world of a recorded frame.
type recordedWorld struct{ frame *world.Frame }

func (w recordedWorld) Frame() *world.Frame { return w.frame }

// convertEntities returns a frame's entities for the engine, in the memory of entities.
func convertEntities(f *world.Frame, entities []model.Entity) []model.Entity {
	entities = slices.Grow(entities[:0], len(f.Entities))[:len(f.Entities)]
	for i := range f.Entities {
		from, e := &f.Entities[i], &entities[i]
		e.ID, e.Health = from.ID, from.Health
		e.Pos, e.Angle = from.Pos.Point(), from.Angle
		e.Ahead = model.EntityPose{Pos: from.Future.Pos.Point(), Angle: from.Future.Angle}
		setFields(&e.Fields, &from.Traits)
	}
	return entities
}

func volleyEvent(v *world.Volley, now world.Tick) snapshot.Event {
	e := snapshot.Event{Projectile: model.ProjectileID(v.ID), Expires: v.LastTick(), Urgent: true}
	if v.Pattern.Friendly() {
		e.Expires, e.Urgent = now+CosmeticLifetime, false
	}
	unnamed := *v
	unnamed.ID = 0 // the subject carries it
	e.Value = unnamed
	return e
}

func (s *hostWorld) Live() (events []snapshot.Event) {
	f := s.world.Frame()
	for i := range f.Volleys {
		if v := &f.Volleys[i]; s.announceEarly || v.Fired <= f.Tick {
			events = append(events, volleyEvent(v, f.Tick))
		}
	}
	return events
}

func (s *hostWorld) NewestID() model.ProjectileID { return model.ProjectileID(s.lastAnnounced) }

func (s *hostWorld) Checksum() (sum uint16) {
	f := s.world.Frame()
	for i := range f.Volleys {
		sum += hostileVolleyDigest(&f.Volleys[i], f.Tick)
	}
	return sum
}

// hostileVolleyDigest is 0 for a volley that can hurt no ship, since the two ends forget those at different times.
func hostileVolleyDigest(v *world.Volley, tick world.Tick) uint16 {
	if v.Pattern.Friendly() {
		return 0
	}
	live := v.LiveMask(tick)
	if live == 0 {
		return 0
	}
	d := wire.Digest(0).Add(uint64(v.ID)).Add(uint64(v.Pattern)).Add(uint64(v.Level)).Add(uint64(v.Owner)).Add(uint64(v.Fired))
	d = d.Add(uint64(v.Origin.X)).Add(uint64(v.Origin.Y)).Add(uint64(v.Angle)).Add(uint64(live))
	return uint16(d.Top(16))
}
