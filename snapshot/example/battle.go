package main

import (
	"math/rand/v2"
	"slices"

	"ghostfire/snapshot"
	"ghostfire/snapshot/model"
)

const (
	fullHealth, shellDamage = 100, 25
	knockBack               = 8 // pixels per tick
	// These are in ticks.
	reloadTime, shellLifetime, doorPeriod = 30, 150, 240
)

var doorCentre = model.Point{X: (doorColumn + 0.5) * tileSize, Y: (doorRow + doorHeight/2) * tileSize}

// battle is the host's world. What clients need not know stays here, and not in the frame.
type battle struct {
	random     *rand.Rand
	reloadedAt [seats]model.Tick
	expiresAt  map[model.EntityID]model.Tick // for each shell
}

// newBattle creates the world for a new room, and fills in the room's first frame.
func newBattle(room snapshot.Room, frame *Frame) snapshot.World[Stick, Tank, Scores, Arena] {
	b := &battle{random: rand.New(rand.NewPCG(room.Seed, 0))}
	b.startRound(frame)
	return b
}

// startRound clears the scores and the shells, builds a new arena, and respawns every tank.
func (b *battle) startRound(frame *Frame) {
	frame.Round++
	frame.Global = Scores{}
	frame.Level, frame.LevelChanged = newArena(b.random), true
	frame.Entities = frame.Entities[:seats] // the tanks come first
	b.expiresAt = map[model.EntityID]model.Tick{}
	for seat := range model.Seat(seats) {
		frame.Entities[seat].Fields[ownerField] = int32(seat)
		respawn(frame, seat)
	}
}

// Step simulates one tick, after the engine has moved the tanks and the shells.
func (b *battle) Step(frame *Frame, players []snapshot.Player[Stick]) {
	if slices.Max(frame.Global[:]) >= maxScore {
		b.startRound(frame)
	}
	for _, shell := range frame.Entities[seats:] {
		if hitTank(frame, shell) || frame.Tick >= b.expiresAt[shell.ID] || frame.Level.blocked(shell.Pos, shellRadius) {
			frame.Kill(shell.ID)
			delete(b.expiresAt, shell.ID)
		}
	}
	for seat := range model.Seat(seats) {
		if players[seat].Input.Fire && frame.Tick >= b.reloadedAt[seat] {
			b.fire(frame, seat)
		}
		for chat := range snapshot.MessagesOf[Chat](players[seat].Messages) {
			_ = frame.Broadcast(Chat{seat, chat.Text}) // text that has arrived also fits on the way back
		}
	}
	// The door opens and closes by itself, unless a tank is in the way.
	inDoorway := func(t Tank) bool { return t.pos().Sub(doorCentre).Len() < doorHeight*tileSize }
	blocked := frame.Level.DoorOpen && slices.ContainsFunc(frame.Avatars, inDoorway)
	if frame.Tick%doorPeriod == 0 && !blocked {
		frame.Level.DoorOpen, frame.LevelChanged = !frame.Level.DoorOpen, true
	}
}

// fire spawns a shell from a seat's tank. Its step function moves it from then on.
func (b *battle) fire(frame *Frame, seat model.Seat) {
	tank := frame.Avatars[seat]
	shell := frame.Spawn(model.Entity{Pos: tank.pos(), Angle: tank.Heading, Fields: model.Fields{kindField: shellKind, ownerField: int32(seat)}})
	b.expiresAt[shell.ID] = frame.Tick + shellLifetime
	b.reloadedAt[seat] = frame.Tick + reloadTime
}

// hitTank reports whether a shell touches another player's tank. If so, it knocks the tank back or destroys it.
func hitTank(frame *Frame, shell model.Entity) bool {
	owner := model.Seat(shell.Fields[ownerField])
	for seat := range model.Seat(seats) {
		tank, entity := frame.Avatars[seat], &frame.Entities[seat]
		if seat == owner || tank.pos().Sub(shell.Pos).Len() > tankRadius+shellRadius {
			continue
		}
		frame.EmitFrom(*entity, Hit{seat})
		entity.Health -= shellDamage
		if entity.Health <= 0 {
			frame.Global[owner]++
			respawn(frame, seat)
		} else {
			push := direction(shell.Angle).Scale(knockBack)
			tank.SpeedX, tank.SpeedY = float32(push.X), float32(push.Y)
			frame.Push(seat, tank)
		}
		return true
	}
	return false
}

// respawn teleports a seat's tank to its own corner, with full health.
func respawn(frame *Frame, seat model.Seat) {
	frame.Avatars[seat] = Tank{
		X:        tileSize + float32(seat%2)*(columns-2)*tileSize,
		Y:        tileSize + float32(seat/2)*(rows-2)*tileSize,
		Respawns: (frame.Avatars[seat].Respawns + 1) % respawnWrap,
	}
	frame.Entities[seat].Health = fullHealth
}
