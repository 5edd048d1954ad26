package model

// EventMode says how a client tells an event from its repeats.
type EventMode uint8

// The identities. With all but the first, the game's hook hears the repeats too.
const (
	// Deduplicated events are heard once at most: a snapshot drops those that are on their way.
	Deduplicated EventMode = iota
	// Repeating events spare the bits of a number.
	Repeating
	// CreatesProjectile announces a subject: a thing that then goes its way unsynced, as a bullet does. Snapshots list those that last.
	CreatesProjectile
	// UpdatesProjectile is news of a subject.
	UpdatesProjectile
)

// ProjectileID names what an event has opened. Ids rise from 1.
type ProjectileID uint64
