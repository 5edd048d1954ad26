package shooter

import (
	"math"

	"ghostfire/internal/engine/protocol"
	"ghostfire/internal/text"
	"ghostfire/snapshot/wire"
	"ghostfire/world"
)

// maxTick is decades.
const maxTick world.Tick = 1 << 37

// codeRound codes the round against the last one on the stream. Nearly all news is a score, so the rest takes a flag.
func codeRound(c *wire.Coder, r, before *world.Round) {
	for seat := range world.Seats {
		wire.Near(c, &r.Scores[seat], before.Scores[seat], 4)
	}
	scored := *before
	scored.Scores = r.Scores
	codeIfChanged(c, r, &scored, func(c *wire.Coder, r *world.Round) {
		codeProgress(c, r, before)
		for seat := range world.Seats {
			codeIfChanged(c, &r.Players[seat], &before.Players[seat], codePlayer)
			codeIfChanged(c, &r.Seats[seat], &before.Seats[seat], codeSeatState)
		}
		codeIfChanged(c, &r.Result, &before.Result, codeResult)
	})
}

func codeIfChanged[T comparable](c *wire.Coder, value, before *T, code func(*wire.Coder, *T)) {
	if c.Flag(*value != *before) {
		code(c, value)
	} else {
		*value = *before
	}
}

func codeProgress(c *wire.Coder, r, before *world.Round) {
	wire.Range(c, "the round's state", &r.State, 0, world.StateCount-1)
	wire.Range(c, "the difficulty", &r.Difficulty, 0, world.DifficultyCount-1)
	wire.Range(c, "who paused", &r.PausedBy, world.NoSeat, world.Seats-1)
	wire.Uint(c, &r.Deadline, 0, maxTick)
	wire.Near(c, &r.Number, before.Number, 0)
	wire.Near(c, &r.Sector, before.Sector, 0)
	wire.Near(c, &r.Stage, before.Stage, 0)
	wire.Near(c, &r.Wave, before.Wave, 0)
	wire.Near(c, &r.SpareLives, before.SpareLives, 0)
	wire.Near(c, &r.Best, before.Best, 0)
}

func codePlayer(c *wire.Coder, pilot *world.Player) {
	c.Text(&pilot.Name, protocol.MaxName)
	wire.Enum(c, &pilot.Presence, world.Away+1)
	c.Name("a pilot's name or presence")
}

func codeSeatState(c *wire.Coder, crew *world.SeatState) {
	crew.Ready = c.Flag(crew.Ready)
	wire.Enum(c, &crew.Callout, world.CalloutCount+1)
	c.Text(&crew.Chat, text.MaxLine)
	codePerks(c, &crew.Perks)
	for i := range crew.Offers {
		wire.Enum(c, &crew.Offers[i], world.PerkCount)
	}
	wire.Enum(c, &crew.Picked, world.PerkCount)
	c.Name("a call, a line or a perk")
}

func codeResult(c *wire.Coder, result *world.Result) {
	result.Won = c.Flag(result.Won)
	wire.Uint(c, &result.Time, 0, maxTick)
	for seat := range world.Seats {
		wire.Uint(c, &result.Kills[seat], 0, math.MaxInt32)
		wire.Uint(c, &result.Revivals[seat], 0, math.MaxInt32)
	}
	wire.Enum(c, &result.Cause.Kind, world.KindCount)
	result.Cause.Collision = c.Flag(result.Cause.Collision)
	c.Name("the result")
}
