package snapshot

import (
	"cmp"
	"fmt"
	"slices"

	"ghostfire/internal/engine/protocol"
	"ghostfire/snapshot/model"
)

// World is the rules of one room. It runs only on the host.
//
// A world must be deterministic: it takes random numbers from the room's seed, and depends on no clock and no map order.
type World[I, A, G comparable, L any] interface {
	// Step edits the frame for a new tick. The engine has already advanced the tick, moved each avatar by its player's input,
	// and moved each entity that has a step function.
	// Players has an element for each seat.
	Step(frame *Frame[A, G, L], players []Player[I])
}

// Room describes the room that a world is created for.
type Room struct {
	model.Setup
	Settings  Settings
	Tick      model.Tick // of the first frame
	Number    int        // counts the host's rooms from 1
	SmokeTest bool       // the room is for test bots, not for people
}

// Player is the state of one seat on one tick.
type Player[I comparable] struct {
	Name     string // untrusted text
	Presence model.Presence
	Input    I // an idle input while the player is absent
	// Messages has the messages that the world gets on this tick. They are untrusted. Read them with [MessagesOf].
	Messages []any
}

// Frame is the state of a room on one tick. The engine keeps it from tick to tick, and the world edits it in place.
type Frame[A, G comparable, L any] struct {
	Tick    model.Tick
	Avatars []A // by seat, whether or not the seat is taken
	Global  G
	// Level is sent to each client when it joins. After editing it, set LevelChanged: the engine then sends the
	// difference, and uses the new level from the next tick on.
	Level        L
	LevelChanged bool
	// Entities begins with an entity for each avatar, in seat order, whose position and angle the engine sets.
	// Add entities with Spawn. Remove them with Kill, or delete them from the slice.
	Entities []model.Entity
	// Events and Kills list what happened on this tick. The engine empties both before each step.
	Events []Event
	Kills  []model.EntityID
	// Round changes when the world starts afresh. Every client then gets a full snapshot.
	Round int
	// Unattended is set by the engine while every person in the room is away.
	// Paused is set by the world while it waits for its players. Absent players keep their seats, and step functions do not run.
	Unattended, Paused bool
	// Projectiles is needed only by a game whose events create projectiles.
	Projectiles Projectiles
	// Undelivered is set by the engine to the messages that it has given up on since the last step.
	Undelivered []Undelivered

	schema   *protocol.Schema
	lastID   model.EntityID
	messages []protocol.GameMessage
	pushedAt [protocol.MaxSeats]model.Tick
}

// Spawn adds an entity under a new id. The pointer is valid until the next change to Entities.
func (f *Frame[A, G, L]) Spawn(e model.Entity) *model.Entity {
	f.lastID++
	e.ID = f.lastID
	f.Entities = append(f.Entities, e)
	return &f.Entities[len(f.Entities)-1]
}

// Kill removes an entity at the end of the step, and tells clients that it was destroyed.
func (f *Frame[A, G, L]) Kill(id model.EntityID) { f.Kills = append(f.Kills, id) }

// Emit sends all clients an event. The value's type must be listed in [Game.Events].
func (f *Frame[A, G, L]) Emit(value any) { f.Events = append(f.Events, Event{Value: value}) }

// EmitFrom is like Emit, but sends the event only to the clients that Game.Visible allows to see the given entity.
func (f *Frame[A, G, L]) EmitFrom(source model.Entity, value any) {
	f.Events = append(f.Events, Event{Value: value, source: &source})
}

// Push replaces a seat's avatar, as in a knock-back. The player's client smooths the change, and reports count it as a
// push. The checker takes any other change to an avatar for a bug, unless it is a teleport.
func (f *Frame[A, G, L]) Push(seat model.Seat, avatar A) {
	f.Avatars[seat] = avatar
	f.pushedAt[seat] = f.Tick
}

// erasedWorld runs a typed world for the untyped core.
type erasedWorld[I, A, G comparable, L any] struct {
	game    *Game[I, A, G, L]
	world   World[I, A, G, L]
	frame   Frame[A, G, L]
	players []Player[I]
	erased  protocol.Frame
	frozen  bool
}

// newWorld creates the game's world for a new room, wrapped for the engine's non-generic core. Unless the game sets
// SeatOf, and so manages the avatars' entities itself, the first frame starts with an entity for each seat.
func (g *Game[I, A, G, L]) newWorld(schema *protocol.Schema, room protocol.RoomConfig) protocol.World {
	w := &erasedWorld[I, A, G, L]{game: g, players: make([]Player[I], g.Players)}
	w.frame = Frame[A, G, L]{Tick: room.Tick, Avatars: make([]A, g.Players), schema: schema}
	if g.SeatOf == nil {
		for range g.Players {
			w.frame.Spawn(model.Entity{})
		}
	}
	typedRoom := Room{Setup: room.Setup, Settings: Settings(room.Settings), Tick: room.Tick, Number: room.Number, SmokeTest: room.SmokeTest}
	w.world = g.NewWorld(typedRoom, &w.frame)
	w.erased.World, w.erased.WorldLevel = w.world, &w.frame.Level
	w.frame.LevelChanged = true
	w.publish()
	return w
}

// Frame returns the room's current state in the form that the engine's core reads.
func (w *erasedWorld[I, A, G, L]) Frame() *protocol.Frame { return &w.erased }

// Step simulates one tick. It moves each avatar by its player's input, runs the game's rules unless a test has frozen
// the world, and makes the result available to the engine's core.
func (w *erasedWorld[I, A, G, L]) Step(players []protocol.Player) {
	frame, level := &w.frame, w.erased.Level
	frame.Tick++
	frame.Events, frame.Kills = frame.Events[:0], frame.Kills[:0]
	frame.Unattended = protocol.Unattended(players)
	// Messages accumulate until the world has had a step in which to read them.
	for _, message := range w.erased.Undelivered {
		frame.Undelivered = append(frame.Undelivered, Undelivered{message.To, message.Value})
	}
	for seat, p := range players {
		input := p.Input.(I)
		w.players[seat] = Player[I]{Name: p.Name, Presence: p.Presence, Input: input, Messages: append(w.players[seat].Messages, p.Messages...)}
		frame.Avatars[seat] = w.game.Move(frame.Avatars[seat], frame.Tick, input, typedLevel[L](level.Value()))
	}
	if !w.frozen {
		w.stepEntities(level)
		w.world.Step(frame, w.players)
		frame.Undelivered = nil
		for seat := range w.players {
			w.players[seat].Messages = nil
		}
	}
	w.tidyEntities()
	w.publish()
	// Messages are published only here, so those that NewWorld sent go out with the first tick.
	w.erased.Messages, frame.messages = frame.messages, nil
}

// stepEntities moves each entity whose kind has a step function, unless the game is paused.
func (w *erasedWorld[I, A, G, L]) stepEntities(level *protocol.Level) {
	frame := &w.frame
	if frame.Paused || len(w.game.Steps) == 0 {
		return
	}
	for i := range frame.Entities {
		e := &frame.Entities[i]
		if step := frame.schema.StepOf(&e.Fields); step != nil {
			pose := step.Run(model.EntityPose{Pos: e.Pos, Angle: e.Angle}, &e.Fields, frame.Tick, level)
			e.Pos, e.Angle = pose.Pos, pose.Angle
		}
	}
}

// tidyEntities sorts the entities by id if the game has reordered them, and removes those that were killed on this
// tick. Both steps check first whether there is anything to do, since that is rare.
func (w *erasedWorld[I, A, G, L]) tidyEntities() {
	frame := &w.frame
	byID := func(a, b model.Entity) int { return cmp.Compare(a.ID, b.ID) }
	for i := 1; i < len(frame.Entities); i++ {
		if frame.Entities[i].ID < frame.Entities[i-1].ID {
			slices.SortFunc(frame.Entities, byID)
			break
		}
	}
	stillListed := func(id model.EntityID) bool {
		_, listed := protocol.FindEntity(frame.Entities, id)
		return listed
	}
	if slices.ContainsFunc(frame.Kills, stillListed) {
		slices.Sort(frame.Kills)
		frame.Entities = slices.DeleteFunc(frame.Entities, func(e model.Entity) bool {
			_, found := slices.BinarySearch(frame.Kills, e.ID)
			return found
		})
	}
}

// publish copies the game's typed frame into the frame that the engine's non-generic core reads. Unless the game sets
// SeatOf, and so manages the avatars' entities itself, it first moves each avatar's entity to the avatar's position.
// Those entities come first, with ids from 1.
func (w *erasedWorld[I, A, G, L]) publish() {
	typed, erased := &w.frame, &w.erased
	erased.Avatars = erased.Avatars[:0]
	for seat, avatar := range typed.Avatars {
		erased.Avatars = append(erased.Avatars, avatar)
		if w.game.SeatOf != nil {
			continue
		}
		if seat >= len(typed.Entities) || typed.Entities[seat].ID != model.EntityID(seat+1) {
			panic(fmt.Sprintf("the world has removed the entity of seat %d: an avatar's entity must stay", seat))
		}
		e := &typed.Entities[seat]
		e.Pos, e.Angle = w.game.Pose(avatar)
	}
	erased.Tick, erased.Round = typed.Tick, typed.Round
	erased.Entities, erased.Kills = typed.Entities, typed.Kills
	erased.Paused, erased.PushedAt = typed.Paused, typed.pushedAt
	if typed.LevelChanged && w.game.CodeLevel != nil {
		erased.Level, erased.Err = typed.schema.NextLevel(erased.Level, &typed.Level, typed.Tick)
	}
	typed.LevelChanged = false
	// Storing a value in an interface allocates, so store the global state only when it changes.
	if old, ok := erased.Global.(G); w.game.CodeGlobal != nil && (!ok || old != typed.Global) {
		erased.Global = typed.Global
	}
	erased.Events = appendErased(erased.Events[:0], w.game.Events, typed.Events)
	if typed.Projectiles != nil {
		erased.Projectiles = w
	}
	if w.game.Visible != nil {
		w.publishVisibility()
	}
}

// publishVisibility records which seats each entity, and each event that has a source, is hidden from.
func (w *erasedWorld[I, A, G, L]) publishVisibility() {
	typed, erased := &w.frame, &w.erased
	hiddenFrom := func(e *model.Entity) (viewers protocol.Viewers) {
		for seat := model.NoSeat; int(seat) < w.game.Players; seat++ {
			if !typed.schema.IsAvatar(seat, e.ID, &e.Fields) && !w.game.Visible(typed, seat, e) {
				viewers = viewers.With(seat)
			}
		}
		return viewers
	}
	erased.Hidden = erased.Hidden[:0]
	for i := range typed.Entities {
		erased.Hidden = append(erased.Hidden, hiddenFrom(&typed.Entities[i]))
	}
	for i, event := range typed.Events {
		if event.source != nil {
			erased.Events[i].Hidden = hiddenFrom(event.source)
		}
	}
}

// Live returns an event that creates each projectile now in flight, in the form that the engine's core uses.
func (w *erasedWorld[I, A, G, L]) Live() []protocol.GameEvent {
	return appendErased(nil, w.game.Events, w.frame.Projectiles.Live())
}

// NewestID returns the highest projectile id that the game has used.
func (w *erasedWorld[I, A, G, L]) NewestID() model.ProjectileID {
	return w.frame.Projectiles.NewestID()
}

// Checksum returns the game's checksum of its projectiles.
func (w *erasedWorld[I, A, G, L]) Checksum() uint16 { return w.frame.Projectiles.Checksum() }

// Freeze stops or resumes the game's rules, as a test fault. A world that has its own Freeze method handles this
// itself. Otherwise its steps are skipped, unless the game has precomputed paths: clients already know those paths, so
// the entities must keep following them.
func (w *erasedWorld[I, A, G, L]) Freeze(frozen bool) {
	if own, ok := w.world.(protocol.Freezer); ok {
		own.Freeze(frozen)
	} else {
		w.frozen = frozen && w.game.Precomputed == nil
	}
}
