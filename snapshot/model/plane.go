package model

import "math"

// Point is a position or a step, in pixels.
type Point struct{ X, Y float64 }

// Add returns p + q.
func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

// Sub returns p - q.
func (p Point) Sub(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

// Scale returns p times k.
func (p Point) Scale(k float64) Point { return Point{p.X * k, p.Y * k} }

// Lerp returns the point that lies the given share of the way from p to q.
func (p Point) Lerp(q Point, share float64) Point { return p.Add(q.Sub(p).Scale(share)) }

// Dot returns the dot product.
func (p Point) Dot(q Point) float64 { return p.X*q.X + p.Y*q.Y }

// Len returns the length of p.
func (p Point) Len() float64 { return math.Sqrt(p.Dot(p)) }

// Angle is a direction in 65,536ths of a turn: 0 points along x, and a quarter turn along y.
type Angle uint16

// HalfTurn is 180 degrees.
const HalfTurn Angle = 1 << 15

// Coarse rounds the angle to the 8 bits that the wire carries.
func (a Angle) Coarse() uint8 { return uint8((a + 128) >> 8) }

// Radians converts the angle for a picture.
func (a Angle) Radians() float64 { return float64(a) * (math.Pi / float64(HalfTurn)) }
