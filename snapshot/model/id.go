package model

// EntityID names an entity. Ids start at 1.
type EntityID uint64

// Seat names a player's place in a room, from 0.
type Seat int32

// NoSeat stands for a watcher.
const NoSeat Seat = -1
