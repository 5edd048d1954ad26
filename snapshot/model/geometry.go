package model

import "math"

// Point is a position or a displacement, in pixels. A pixel is the engine's unit of length, whatever the screen size.
type Point struct{ X, Y float64 }

// Add returns p + q.
func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

// Sub returns p - q.
func (p Point) Sub(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

// Scale returns p times k.
func (p Point) Scale(k float64) Point { return Point{p.X * k, p.Y * k} }

// Lerp interpolates linearly. It returns p for a fraction of 0, and q for a fraction of 1.
func (p Point) Lerp(q Point, fraction float64) Point { return p.Add(q.Sub(p).Scale(fraction)) }

// Dot returns the dot product of p and q.
func (p Point) Dot(q Point) float64 { return p.X*q.X + p.Y*q.Y }

// Len returns the length of p as a vector.
func (p Point) Len() float64 { return math.Sqrt(p.Dot(p)) }

// Angle is a direction in 65,536ths of a turn, so sums and differences wrap correctly. 0 points along +X, and a
// quarter turn along +Y.
type Angle uint16

// HalfTurn is 180 degrees.
const HalfTurn Angle = 1 << 15

// CoarseStep is a 256th of a turn, the precision with which an entity's angle is sent.
const CoarseStep Angle = 1 << 8

// Coarse rounds the angle to 256ths of a turn.
func (a Angle) Coarse() uint8 { return uint8((a + CoarseStep/2) / CoarseStep) }

// Radians returns the angle in radians, from 0 up to 2π.
func (a Angle) Radians() float64 { return float64(a) * (math.Pi / float64(HalfTurn)) }
