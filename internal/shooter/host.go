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
	// volleyLifetime is the longest time for which a volley can affect the game.
	volleyLifetime = 8 * world.Second
	// CosmeticLifetime is how long the host repeats a laser or a player's shot. After that it is too late to be worth
	// showing.
	CosmeticLifetime = world.Second
)

// World is the simulation that a room runs: a game, or the playback of a trace.
type World interface {
	Frame() *world.Frame
	Step([world.Seats]world.Input)
	SetPlayer(world.Seat, world.Player)
}

// hostWorld adapts a World to the engine's snapshot.World. A bot plays each vacant seat.
type hostWorld struct {
	world World
	// announceEarly makes the host send a volley when its wind-up starts, rather than when it is fired.
	announceEarly bool
	lastAnnounced world.VolleyID
	bots          [world.Seats]bot.Bot
	botInputs     [world.Seats]world.Input // the input that each bot holds
	botView       world.View               // reused for each bot's view
}

// Frame returns the shooter's own frame. See [WorldFrame].
func (h *hostWorld) Frame() *world.Frame { return h.world.Frame() }

// Step simulates one tick with the players' inputs, and writes the result to frame.
func (h *hostWorld) Step(frame *engineFrame, players []snapshot.Player[world.Input]) {
	var inputs [world.Seats]world.Input
	for seat := range world.Seat(world.Seats) {
		inputs[seat] = h.seatInput(seat, &players[seat])
	}
	if game, ok := h.world.(*world.Game); ok {
		game.SetUnattended(frame.Unattended)
	}
	h.world.Step(inputs)
	h.publish(frame)
}

// seatInput passes a seat's name, presence and chat line to the world, and returns the input to simulate for that seat.
func (h *hostWorld) seatInput(seat world.Seat, player *snapshot.Player[world.Input]) world.Input {
	input := player.Input
	if player.Presence != model.Vacant {
		presence := world.Present
		if player.Presence == model.Away {
			presence = world.Away
		}
		h.world.SetPlayer(seat, world.Player{Name: player.Name, Presence: presence})
		if game, ok := h.world.(*world.Game); ok && player.Chat != "" {
			game.Say(seat, player.Chat)
		}
		return input
	}
	h.world.SetPlayer(seat, world.Player{Name: "bot", Presence: world.Vacant})
	return h.botInput(seat, input)
}

// botInput returns the bot's input for a vacant seat. It starts from the press counters in idle, the engine's input
// for the seat, so that the bot never presses start or pause.
func (h *hostWorld) botInput(seat world.Seat, idle world.Input) world.Input {
	frame, held := h.world.Frame(), &h.botInputs[seat]
	held.Presses = idle.Presses
	ship := &frame.Ships[seat]
	if (ship.Active() || frame.Round.State == world.PickingPerks) && h.bots[seat].Due(ship, *held, world.FracTick(frame.Tick)) {
		frame.View(seat, &h.botView)
		*held = h.bots[seat].Play(&h.botView, *held)
	}
	return *held
}

func (h *hostWorld) SettingsChanged(settings protocol.Settings) {
	h.announceEarly = settings.ReliableEvents
}

// RunDebugCommand queues a debug command. A trace ignores it.
func (h *hostWorld) RunDebugCommand(name string) {
	if game, ok := h.world.(*world.Game); ok {
		game.QueueDebugCommand(name)
	}
}

// publish converts the world's current frame to the engine's frame, including this tick's events.
func (h *hostWorld) publish(to *engineFrame) {
	f := h.world.Frame()
	to.Tick, to.Round = f.Tick, int(f.Round.Number)
	to.Global, to.Paused = f.Round, f.Round.State == world.Paused
	to.Entities, to.Kills = convertEntities(f, to.Entities), f.Kills
	copy(to.Avatars, f.Ships[:])
	events := to.Events
	for i := range f.Volleys {
		if v := &f.Volleys[i]; h.announcesNow(v, f.Tick) {
			events = append(events, volleyEvent(*v, f.Tick))
		}
	}
	h.lastAnnounced = f.LastVolley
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

// announcesNow reports whether the host sends the volley for the first time on tick now.
func (h *hostWorld) announcesNow(v *world.Volley, now world.Tick) bool {
	if h.announceEarly {
		return v.ID > h.lastAnnounced
	}
	return v.Fired == now || v.Fired < now && v.ID > h.lastAnnounced // the second case is a volley delayed by a pause
}

// ToEngineFrame fills an engine frame from a recorded shooter frame, for the checker. It returns to.
func ToEngineFrame(f *world.Frame, to *protocol.Frame) *protocol.Frame {
	to.Tick, to.Round = f.Tick, int(f.Round.Number)
	to.Global, to.World = f.Round, recordedWorld{f}
	to.Entities, to.Kills = convertEntities(f, to.Entities), f.Kills
	to.Avatars = append(to.Avatars[:0], f.Ships[0], f.Ships[1])
	return to
}

// recordedWorld lets [WorldFrame] work on a recorded frame, which has no running world.
type recordedWorld struct{ frame *world.Frame }

func (w recordedWorld) Frame() *world.Frame { return w.frame }

// convertEntities returns a frame's entities in the engine's form. It reuses the memory of entities.
func convertEntities(f *world.Frame, entities []model.Entity) []model.Entity {
	entities = slices.Grow(entities[:0], len(f.Entities))[:len(f.Entities)]
	for i := range f.Entities {
		from, e := &f.Entities[i], &entities[i]
		e.ID, e.Health = from.ID, from.Health
		e.Pos, e.Angle = from.Pos.Point(), from.Angle
		e.Ahead = model.EntityPose{Pos: from.Future.Pos.Point(), Angle: from.Future.Angle}
		SetFields(&e.Fields, &from.Traits)
	}
	return entities
}

// volleyEvent returns the event that announces a volley. An enemy volley is urgent, and is repeated until it ends. A
// player's volley is only cosmetic.
func volleyEvent(v world.Volley, now world.Tick) snapshot.Event {
	e := snapshot.Event{Projectile: model.ProjectileID(v.ID), Expires: v.LastTick(), Urgent: true}
	if v.Pattern.Friendly() {
		e.Expires, e.Urgent = now+CosmeticLifetime, false
	}
	v.ID = 0 // e.Projectile carries the ID
	e.Value = v
	return e
}

// Live returns an event for each announced volley that is still active, for a snapshot.
func (h *hostWorld) Live() (events []snapshot.Event) {
	f := h.world.Frame()
	for i := range f.Volleys {
		if v := &f.Volleys[i]; h.announceEarly || v.Fired <= f.Tick {
			events = append(events, volleyEvent(*v, f.Tick))
		}
	}
	return events
}

func (h *hostWorld) NewestID() model.ProjectileID { return model.ProjectileID(h.lastAnnounced) }

// Checksum returns the host's checksum of the enemy volleys, which clients compare with their own to detect a desync.
func (h *hostWorld) Checksum() (sum uint16) {
	f := h.world.Frame()
	for i := range f.Volleys {
		sum += hashEnemyVolley(&f.Volleys[i], f.Tick)
	}
	return sum
}

// hashEnemyVolley hashes an enemy volley and its live bullets. It returns 0 for a volley that cannot hurt a ship,
// because the host and the client drop such volleys at different times.
func hashEnemyVolley(v *world.Volley, tick world.Tick) uint16 {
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

// Freeze pauses the world, if it is a game.
func (h *hostWorld) Freeze(frozen bool) {
	if game, ok := h.world.(*world.Game); ok {
		game.Freeze(frozen)
	}
}
