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
type World[I, A, G comparable] interface {
	// Step edits the frame for a new tick. The engine has already advanced the tick and moved each avatar by its player's input.
	// Players has an element for each seat.
	Step(frame *Frame[A, G], players []Player[I])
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
	Input    I      // an idle input while the player is absent
	Chat     string // untrusted text: a line from [Client.Say] that arrived since the last tick
}

// Frame is the state of a room on one tick. The engine keeps it from tick to tick, and the world edits it in place.
type Frame[A, G comparable] struct {
	Tick    model.Tick
	Avatars []A // by seat, whether or not the seat is taken
	Global  G
	// Entities begins with an entity for each avatar, in seat order, whose position and angle the engine sets.
	// Add entities with Spawn. Remove them with Kill, or delete them from the slice.
	Entities []model.Entity
	// Events and Kills list what happened on this tick. The engine empties both before each step.
	Events []Event
	Kills  []model.EntityID
	// Round changes when the world starts afresh. Every client then gets a full snapshot.
	Round int
	// Unattended is set by the engine while every person in the room is away.
	// Paused is set by the world while it waits for its players, so that absent players keep their seats.
	Unattended, Paused bool
	// Projectiles is needed only by a game whose events create projectiles.
	Projectiles Projectiles

	lastID model.EntityID
}

// Spawn adds an entity under a new id. The pointer is valid until the next change to Entities.
func (f *Frame[A, G]) Spawn(e model.Entity) *model.Entity {
	f.lastID++
	e.ID = f.lastID
	f.Entities = append(f.Entities, e)
	return &f.Entities[len(f.Entities)-1]
}

// Kill removes an entity at the end of the step, and tells clients that it was destroyed.
func (f *Frame[A, G]) Kill(id model.EntityID) { f.Kills = append(f.Kills, id) }

// Emit sends all clients an event. The value's type must be listed in [Game.Events].
func (f *Frame[A, G]) Emit(value any) { f.Events = append(f.Events, Event{Value: value}) }

// erasedWorld runs a typed world for the untyped core.
type erasedWorld[I, A, G comparable] struct {
	game    *Game[I, A, G]
	world   World[I, A, G]
	frame   Frame[A, G]
	players []Player[I]
	erased  protocol.Frame
	frozen  bool
}

// newWorld creates the game's world for a new room, wrapped for the engine's non-generic core. Unless the game sets
// SeatOf, and so manages the avatars' entities itself, the first frame starts with an entity for each seat.
func (g *Game[I, A, G]) newWorld(room protocol.RoomConfig) protocol.World {
	w := &erasedWorld[I, A, G]{game: g, players: make([]Player[I], g.Players)}
	w.frame = Frame[A, G]{Tick: room.Tick, Avatars: make([]A, g.Players)}
	if g.SeatOf == nil {
		for range g.Players {
			w.frame.Spawn(model.Entity{})
		}
	}
	typedRoom := Room{Setup: room.Setup, Settings: Settings(room.Settings), Tick: room.Tick, Number: room.Number, SmokeTest: room.SmokeTest}
	w.world = g.NewWorld(typedRoom, &w.frame)
	w.erased.World = w.world
	w.publish()
	return w
}

// Frame returns the room's current state in the form that the engine's core reads.
func (w *erasedWorld[I, A, G]) Frame() *protocol.Frame { return &w.erased }

// Step simulates one tick. It moves each avatar by its player's input, runs the game's rules unless a test has frozen
// the world, and makes the result available to the engine's core.
func (w *erasedWorld[I, A, G]) Step(players []protocol.Player) {
	frame := &w.frame
	frame.Tick++
	frame.Events, frame.Kills = frame.Events[:0], frame.Kills[:0]
	frame.Unattended = protocol.Unattended(players)
	for seat, p := range players {
		input := p.Input.(I)
		w.players[seat] = Player[I]{Name: p.Name, Presence: p.Presence, Input: input, Chat: p.Chat}
		frame.Avatars[seat] = w.game.Move(frame.Avatars[seat], frame.Tick, input)
	}
	if !w.frozen {
		w.world.Step(frame, w.players)
	}
	w.tidyEntities()
	w.publish()
}

// tidyEntities sorts the entities by id if the game has reordered them, and removes those that were killed on this
// tick. Both steps check first whether there is anything to do, since that is rare.
func (w *erasedWorld[I, A, G]) tidyEntities() {
	frame := &w.frame
	byID := func(a, b model.Entity) int { return cmp.Compare(a.ID, b.ID) }
	for i := 1; i < len(frame.Entities); i++ {
		if frame.Entities[i].ID < frame.Entities[i-1].ID {
			slices.SortFunc(frame.Entities, byID)
			break
		}
	}
	stillListed := func(id model.EntityID) bool {
		_, listed := slices.BinarySearchFunc(frame.Entities, model.Entity{ID: id}, byID)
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
func (w *erasedWorld[I, A, G]) publish() {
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
	erased.Paused = typed.Paused
	// Storing a value in an interface allocates, so store the global state only when it changes.
	if old, ok := erased.Global.(G); w.game.CodeGlobal != nil && (!ok || old != typed.Global) {
		erased.Global = typed.Global
	}
	erased.Events = appendErased(erased.Events[:0], w.game.Events, typed.Events)
	if typed.Projectiles != nil {
		erased.Projectiles = w
	}
}

// Live returns an event that creates each projectile now in flight, in the form that the engine's core uses.
func (w *erasedWorld[I, A, G]) Live() []protocol.GameEvent {
	return appendErased(nil, w.game.Events, w.frame.Projectiles.Live())
}

// NewestID returns the highest projectile id that the game has used.
func (w *erasedWorld[I, A, G]) NewestID() model.ProjectileID { return w.frame.Projectiles.NewestID() }

// Checksum returns the game's checksum of its projectiles.
func (w *erasedWorld[I, A, G]) Checksum() uint16 { return w.frame.Projectiles.Checksum() }

// Freeze stops or resumes the game's rules, as a test fault. A world that has its own Freeze method handles this
// itself. Otherwise its steps are skipped, unless the game has precomputed paths: clients already know those paths, so
// the entities must keep following them.
func (w *erasedWorld[I, A, G]) Freeze(frozen bool) {
	if own, ok := w.world.(protocol.Freezer); ok {
		own.Freeze(frozen)
	} else {
		w.frozen = frozen && w.game.Precomputed == nil
	}
}
