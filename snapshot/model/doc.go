// Package model has the plain data types that the engine and a game's rules share:
// ticks, points, entities, seats and scenarios. It imports only the standard library,
// so a game's rules can use it without depending on any networking.
package model
