// Package world holds the rules of Ghostfire.
//
// A [Game] turns one [Input] per seat into the next [Frame], the truth of one
// tick. All of its state is integer and its only randomness is seeded, so the
// same seed and inputs give the same frames on every CPU.
//
// A [View] is the picture of a frame as one player has it: in pixels, and
// between ticks. Screens and bots read views and answer with an [Intent].
//
// The host and a client share three pure pieces, which is what lets a client
// draw ahead of the network: [Ship.Step] moves a ship, [Volley.Bullet] places a
// bullet, and [ChainLaser] picks a laser's targets.
//
// Enemy kinds, bullet patterns, boss phases and scenarios are rows in tables.
package world
