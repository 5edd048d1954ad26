package unit

// EntityID names an entity. Ids start at 1.
type EntityID uint64

// Seat names a player's place in a room, from 0.
type Seat int32

// NoSeat stands for a watcher.
const NoSeat Seat = -1

// Avatar returns the id of the entity that a seat's player steers: the first ids are the seats'. It is 0 for NoSeat.
func (s Seat) Avatar() EntityID { return EntityID(s + 1) }
