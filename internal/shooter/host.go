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
		relayChat(frame, seat, players[seat].Messages)
	}
	// The world may also be the playback of a trace, which does not care whether anybody is present.
	if game, ok := h.world.(*world.Game); ok {
		game.SetUnattended(frame.Unattended)
	}
	h.world.Step(inputs)
	h.publish(frame)
}

// seatInput passes a seat's name and presence to the world, and returns the input to simulate for that seat.
// A bot plays a vacant seat.
func (h *hostWorld) seatInput(seat world.Seat, player *snapshot.Player[world.Input]) world.Input {
	input := player.Input
	if player.Presence != model.Vacant {
		presence := world.Present
		if player.Presence == model.Away {
			presence = world.Away
		}
		h.world.SetPlayer(seat, world.Player{Name: player.Name, Presence: presence})
		return input
	}
	h.world.SetPlayer(seat, world.Player{Name: "bot", Presence: world.Vacant})
	return h.botInput(seat, input)
}

// botInput returns the input of the bot that plays a vacant seat. The bot decides only now and then, and holds its
// input in between. On each tick it starts from the key press counters of engineInput, the input that the engine holds
// for the seat, so that it never seems to press start or pause.
func (h *hostWorld) botInput(seat world.Seat, engineInput world.Input) world.Input {
	frame, held := h.world.Frame(), &h.botInputs[seat]
	held.Presses = engineInput.Presses
	ship := &frame.Ships[seat]
	// The bot has something to decide only while its ship is in play or the perk menu is open.
	if (ship.Active() || frame.Round.State == world.PickingPerks) && h.bots[seat].Due(ship, *held, world.FracTick(frame.Tick)) {
		frame.View(seat, &h.botView)
		*held = h.bots[seat].Play(&h.botView, *held)
	}
	return *held
}

// SettingsChanged applies new sync settings. With reliable events, the host sends each volley as soon as its warning
// starts, instead of when it is fired.
func (h *hostWorld) SettingsChanged(settings protocol.Settings) {
	h.announceEarly = settings.ReliableEvents
}

// RunDebugCommand queues a debug command. A trace ignores it.
func (h *hostWorld) RunDebugCommand(name string) {
	if game, ok := h.world.(*world.Game); ok {
		game.QueueDebugCommand(name)
	}
}

// publish converts the world's current frame to the engine's frame, and adds an event for each new volley, bullet
// removal and laser. The removal of an enemy's bullet is urgent, because a player would otherwise dodge a bullet that
// is gone.
func (h *hostWorld) publish(engine *engineFrame) {
	frame := h.world.Frame()
	engine.Tick, engine.Round = frame.Tick, int(frame.Round.Number)
	engine.Global, engine.Paused = frame.Round, frame.Round.State == world.Paused
	engine.Entities, engine.Kills = convertEntities(frame, engine.Entities), frame.Kills
	copy(engine.Avatars, frame.Ships[:])
	events := engine.Events
	// Announce the volleys that are due, and remember the newest volley's ID for the next tick.
	for i := range frame.Volleys {
		if volley := &frame.Volleys[i]; h.announcesNow(volley, frame.Tick) {
			events = append(events, volleyEvent(*volley, frame.Tick))
		}
	}
	h.lastAnnounced = frame.LastVolley
	// A removal is an update to its volley, and matters for as long as that volley can live.
	for _, removal := range frame.Removals {
		volley := frame.Volley(removal.Volley)
		events = append(events, snapshot.Event{
			Value: bulletMask(removal.Bullets), Projectile: model.ProjectileID(removal.Volley),
			Expires: frame.Tick + volleyLifetime, Urgent: volley != nil && !volley.Pattern.Friendly(),
		})
	}
	for _, laser := range frame.Lasers {
		events = append(events, snapshot.Event{Value: laser, Expires: frame.Tick + CosmeticLifetime})
	}
	engine.Events = events
}

// announcesNow reports whether the host sends the volley for the first time on the given tick: as soon as it is created
// if announceEarly is set, and otherwise when it is fired. Ids increase, so a volley is new if its id is above
// lastAnnounced.
func (h *hostWorld) announcesNow(volley *world.Volley, tick world.Tick) bool {
	if h.announceEarly {
		return volley.ID > h.lastAnnounced
	}
	return volley.Fired == tick || volley.Fired < tick && volley.ID > h.lastAnnounced // the second case is a volley restored after a pause
}

// ToEngineFrame fills an engine frame from a recorded shooter frame, for the desync checker, and returns the engine
// frame.
func ToEngineFrame(frame *world.Frame, engine *protocol.Frame) *protocol.Frame {
	engine.Tick, engine.Round = frame.Tick, int(frame.Round.Number)
	engine.Global, engine.World = frame.Round, recordedWorld{frame}
	engine.Entities, engine.Kills = convertEntities(frame, engine.Entities), frame.Kills
	engine.Avatars = append(engine.Avatars[:0], frame.Ships[0], frame.Ships[1])
	return engine
}

// recordedWorld lets [WorldFrame] work on a recorded frame, which has no running world.
type recordedWorld struct{ frame *world.Frame }

// Frame returns the recorded frame.
func (w recordedWorld) Frame() *world.Frame { return w.frame }

// convertEntities returns a frame's entities in the engine's form. It reuses the memory of the given slice.
func convertEntities(frame *world.Frame, entities []model.Entity) []model.Entity {
	entities = slices.Grow(entities[:0], len(frame.Entities))[:len(frame.Entities)]
	for i := range frame.Entities {
		from, to := &frame.Entities[i], &entities[i]
		to.ID, to.Health = from.ID, from.Health
		to.Pos, to.Angle = from.Pos.Point(), from.Angle
		// Ahead is where the entity will be a few ticks from now, which helps clients to extrapolate.
		to.Ahead = model.EntityPose{Pos: from.Future.Pos.Point(), Angle: from.Future.Angle}
		SetFields(&to.Fields, &from.Traits)
	}
	return entities
}

// volleyEvent returns the event that tells clients about a volley. An enemy's volley is urgent, and is resent until it
// ends. A player's volley cannot hurt a ship, so it is not urgent and is resent only briefly.
func volleyEvent(volley world.Volley, now world.Tick) snapshot.Event {
	event := snapshot.Event{Projectile: model.ProjectileID(volley.ID), Expires: volley.LastTick(), Urgent: true}
	if volley.Pattern.Friendly() {
		event.Expires, event.Urgent = now+CosmeticLifetime, false
	}
	volley.ID = 0 // event.Projectile carries the ID
	event.Value = volley
	return event
}

// Live returns an event for each active volley that clients should already know about. The engine puts these events in
// a full snapshot.
func (h *hostWorld) Live() (events []snapshot.Event) {
	frame := h.world.Frame()
	for i := range frame.Volleys {
		if volley := &frame.Volleys[i]; h.announceEarly || volley.Fired <= frame.Tick {
			events = append(events, volleyEvent(*volley, frame.Tick))
		}
	}
	return events
}

// NewestID returns the highest volley id that the host had assigned when it last published a frame.
func (h *hostWorld) NewestID() model.ProjectileID { return model.ProjectileID(h.lastAnnounced) }

// Checksum returns the host's checksum of the enemy volleys, which clients compare with their own to detect a desync.
func (h *hostWorld) Checksum() (sum uint16) {
	frame := h.world.Frame()
	for i := range frame.Volleys {
		sum += hashEnemyVolley(&frame.Volleys[i], frame.Tick)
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
	hash := wire.Digest(0).Add(uint64(v.ID)).Add(uint64(v.Pattern)).Add(uint64(v.Level)).Add(uint64(v.Owner)).Add(uint64(v.Fired))
	hash = hash.Add(uint64(v.Origin.X)).Add(uint64(v.Origin.Y)).Add(uint64(v.Angle)).Add(uint64(live))
	return uint16(hash.Top(16))
}

// Freeze holds the game paused, or releases it, so that a test can check that the clients converge. A trace ignores it.
func (h *hostWorld) Freeze(frozen bool) {
	if game, ok := h.world.(*world.Game); ok {
		game.Freeze(frozen)
	}
}
