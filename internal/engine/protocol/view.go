package protocol

import (
	"cmp"
	"slices"

	"ghostfire/snapshot/model"
)

// View is what a client can draw. Whoever fills it reuses its memory.
type View struct {
	Time    model.FracTick // where the player's avatar stands
	Seat    model.Seat     // NoSeat for a watcher
	Sprites []model.Sprite // by rising id. The player's own is where prediction has it
	Own     model.EntityID // the player's own, or 0
	Global  any
	Avatar  any         // the player's own, as predicted; nil for a watcher
	Input   any         // the input that the player holds
	Events  []GameEvent // that arrived since the previous frame, unless the game has an Event hook
	Scene   any         // what [Hooks.View] has put there
}

// Sprite returns the one with an id, or nil.
func (v *View) Sprite(id model.EntityID) *model.Sprite {
	i, found := slices.BinarySearchFunc(v.Sprites, id, func(s model.Sprite, id model.EntityID) int { return cmp.Compare(s.ID, id) })
	if !found {
		return nil
	}
	return &v.Sprites[i]
}
